"""The typed face of a plugin's `ctx`. It decides nothing: the rules are applied at the gate."""

from timon_lab.daemon.plugins.line import Line

from .agents import AgentsFacade, BackendsFacade, McpFacade, MessagesFacade
from .automations import PipelinesFacade, RoutinesFacade, TriggersFacade, WorkflowsFacade
from .events import EventsFacade
from .tools import McpServersFacade, SkillsFacade


class Facades:
    def __init__(self, line: Line) -> None:
        self.agents = AgentsFacade(line)
        self.messages = MessagesFacade(line)
        self.skills = SkillsFacade(line)
        self.mcp_servers = McpServersFacade(line)
        self.mcp = McpFacade(line)
        self.backends = BackendsFacade(line)
        self.routines = RoutinesFacade(line)
        self.triggers = TriggersFacade(line)
        self.pipelines = PipelinesFacade(line)
        self.workflows = WorkflowsFacade(line)
        self.events = EventsFacade(line)
