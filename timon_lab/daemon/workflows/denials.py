"""A tool that is denied to an agent stays denied when an automation would do the same for it."""

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.principals import Principal, Right
from timon_lab.daemon.missions.judge import is_denied
from timon_lab.model.errors import TimonError

WEB = "WebFetch"
TOOL_OF = {
    "agent": "mission_spawn",
    "task": "task_add",
    "todo": "task_add",
    "notify": "notification_send",
    "workflow": "workflow_run",
    "webhook": WEB,
}
"""By the kind of a node or the type of an action."""
RIGHT_OF: dict[str, Right] = {
    "agent": "missions:run",
    "task": "kanban:write",
    "todo": "kanban:write",
    "script": "agents:privileged-config",
}


def require_not_denied(agents: Agents, caller: Principal, kind: str, doing: str) -> None:
    """People need only the right."""
    if right := RIGHT_OF.get(kind):
        caller.require(right, f"A step of the kind `{kind}`")
    if caller.kind != "agent" or (tool := TOOL_OF.get(kind)) is None:
        return
    agent = agents.with_id(caller.agent_id)
    by_rule = any(rule.lower().startswith(WEB.lower()) for rule in agent.denied_tools)
    if by_rule if tool == WEB else is_denied(agent, "timon", tool):
        raise TimonError(
            "forbidden", f"{agent.name} may not {doing}: {tool} is among its denied tools. Ask the user."
        )
