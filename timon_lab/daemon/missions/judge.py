"""Holds an agent's use of Timon's own tools to its permission settings."""

from pathlib import Path
from typing import Any

from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.prompt.large_reads import hindering_rule
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.tools import ToolCall

from .matching import denying_rule
from .supervisor import Missions

# By operation: the argument that names an agent, and what is done to it.
AIMED_AT = {
    "mission.spawn": ("agent", "start a mission for"),
    "agent.doc.put": ("agent", "change the docs of"),
    "agent.doc.rm": ("agent", "change the docs of"),
    "agent.doc.version.restore": ("agent", "change the docs of"),
    "agent.update": ("name", "change"),
    "agent.rename": ("name", "rename"),
    "agent.duplicate": ("name", "duplicate"),
    "agent.delete": ("name", "delete"),
}
# Their runs have no mission above them from which to take the sandbox.
OUTLASTING = ("routine.", "trigger.", "workflow.", "pipeline.")
ENDING = (".cancel", ".disable")


def _as_call(server: str, name: str, arguments: dict[str, Any] | None = None) -> ToolCall:
    tool = f"mcp__{server}__{name}"
    return ToolCall(id=tool, tool=tool, kind="mcp", title=f"Timon: {name}", arguments=arguments)


def is_denied(agent: Agent, server: str, name: str) -> bool:
    rules = [ToolRule.parse(rule) for rule in agent.denied_tools]
    call = _as_call(server, name)
    spellings = (call, call.model_copy(update={"tool": name}))
    return any(denying_rule(each, rules, Path(agent.cwd)) for each in spellings)


class OwnToolJudge:
    def __init__(self, missions: Missions) -> None:
        self._missions = missions

    def denies(self, caller: Principal, operation: Operation) -> bool:
        agent = self._missions.around.agents.with_id(caller.agent_id)
        return is_denied(agent, operation.tool_server, operation.tool_name)

    def lacks(self, caller: Principal, operation: Operation) -> str | None:
        sets_off = (
            operation.writes and operation.name.startswith(OUTLASTING) and not operation.name.endswith(ENDING)
        )
        if sets_off and self._missions.around.agents.is_sandboxed(caller):
            return f"{caller.name} is sandboxed, and {operation.name} sets off work outside it. Ask the user."
        if operation.name != "file.ask":
            return None
        agent = self._missions.around.agents.with_id(caller.agent_id)
        if agent.large_reads == "off" or hindering_rule(agent):
            return f"Large reads are off for {agent.name}. Read the file yourself, if you may."
        return None

    async def approve(self, caller: Principal, operation: Operation, arguments: dict[str, Any]) -> None:
        if not caller.mission_id:
            raise TimonError("forbidden", f"Nobody is there to approve {operation.tool_name}. Ask the user.")
        if operation.name in AIMED_AT:
            # The operation checks this too, but only after a person would have been asked in vain.
            agents, (argument, doing) = self._missions.around.agents, AIMED_AT[operation.name]
            agents.require_orchestrates(caller, agents.named(arguments[argument]), doing)
        if precheck := self._missions.prechecks.get(operation.name):
            precheck(caller, arguments)
        conversation = await self._missions.conversation(caller.mission_id or "")
        await conversation.asking.permit_own_tool(
            _as_call(operation.tool_server, operation.tool_name, arguments)
        )
