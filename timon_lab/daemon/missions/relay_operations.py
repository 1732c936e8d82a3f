"""An agent's use of an attached MCP server. CLIs pre-approve these tools, so every call is judged here."""

from typing import Any

from timon_lab.daemon.backends.tool_calls import mcp_call
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.toolservers.catalogue import Server
from timon_lab.daemon.toolservers.grants import Grant
from timon_lab.daemon.toolservers.targets import Unreachable
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import RelayedResult, RelayedTools, ToolGroup
from timon_lab.model.stages import is_auditor, layers_of

from .judge import is_denied
from .supervisor import Missions

# Not `outputSchema`: a client would reject a result that masking has changed.
PASSED_ON = ("name", "title", "description", "inputSchema", "annotations")


def _as_offered(tool: dict[str, Any], group: ToolGroup) -> dict[str, Any]:
    offered = {key: tool[key] for key in PASSED_ON if key in tool}
    return offered | {"annotations": tool.get("annotations", {}) | {"readOnlyHint": group == "read"}}


def _out_of_reach(server: Server, error: Unreachable, more: str = "") -> TimonError:
    """Without the cause, which may quote the server's address or output."""
    state = "needs the user to sign in" if error.state == "needs_sign_in" else "is down"
    return TimonError(
        "unavailable",
        f"The MCP server {server.name} {state}.{more} The user sees why on the MCP Servers page.",
    )


class RelayOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._servers = missions, missions.around.tool_servers

    @operation("server.relay.list", right="missions:run", callers="agents")
    async def list_tools(self, caller: Principal, server: str) -> RelayedTools:
        """List the tools that you have of an attached MCP server."""
        agent, found = self._servers.agents.with_id(caller.agent_id), self._servers.catalogue.find(server)
        if found is None:
            return RelayedTools(tools=[])
        tools = await self._servers.relay.offer(caller.mission_id or "", found)
        usable = [each for each in tools if not is_denied(agent, found.name, each["name"])]
        return RelayedTools(tools=[_as_offered(each, found.group_of(each)) for each in usable])

    @operation("server.relay.call", right="missions:run", writes=True, callers="agents", judged=False)
    async def call(
        self, caller: Principal, server: str, tool: str, *, arguments: dict[str, Any] | None = None
    ) -> RelayedResult:
        """Call a tool of an attached MCP server."""
        mission_id, relay = caller.mission_id or "", self._servers.relay
        found = self._servers.catalogue.named(server)
        self._grant(caller, found)
        try:
            tools = {each["name"]: each for each in await relay.tools(mission_id, found)}
        except Unreachable as error:
            raise _out_of_reach(found, error) from None
        group = self._require_granted(caller, found, tool, tools)
        if group != "read":
            conversation = await self._missions.conversation(mission_id)
            call = mcp_call(f"mcp__{found.name}__{tool}", found.name, tool, arguments or {})
            await conversation.asking.permit_own_tool(call)
            # The grant may have been taken away while the card was open.
            self._require_granted(caller, found, tool, tools)
        try:
            return RelayedResult(
                result=await relay.call(mission_id, found, tool, arguments or {}, group == "read")
            )
        except Unreachable as error:
            unsure = " The call may or may not have taken effect, so check before you repeat it."
            raise _out_of_reach(
                found, error, unsure if group != "read" and error.state == "down" else ""
            ) from None

    def _flag(self, caller: Principal, server: Server) -> str:
        """For the command that mends a refusal, where the stage has a grant of its own."""
        stage = layers_of(caller.stage)[-1]
        own = is_auditor(stage) or server.id in self._servers.attachments.of(caller.agent_id or "", stage)
        return f" --stage {stage}" if own else ""

    def _grant(self, caller: Principal, server: Server) -> tuple[Agent, Grant]:
        agent = self._servers.agents.with_id(caller.agent_id)
        if (grant := self._servers.attachments.in_effect(agent.id, caller.stage).get(server.id)) is None:
            raise TimonError(
                "forbidden",
                f"The MCP server {server.name} is not attached to {agent.name}. "
                "A person can attach it: "
                f"`timon server attach {server.name} {agent.name}{self._flag(caller, server)}`.",
            )
        return agent, grant

    def _require_granted(
        self, caller: Principal, server: Server, tool: str, tools: dict[str, dict[str, Any]]
    ) -> ToolGroup:
        agent, grant = self._grant(caller, server)
        if tool not in tools:
            hint = did_you_mean(tool, grant.among(server.groups or {}))
            raise TimonError("not_found", f"The MCP server {server.name} has no tool {tool!r}.{hint}")
        group = server.group_of(tools[tool])
        if not grant.covers(tool, group):
            raise TimonError(
                "forbidden",
                f"The tool {tool} of the MCP server {server.name} is not granted to {agent.name}. "
                "A person can grant it: "
                f"`timon server grant {server.name} {agent.name} {tool}{self._flag(caller, server)}`.",
            )
        if is_denied(agent, server.name, tool):
            raise TimonError(
                "forbidden",
                f"mcp__{server.name}__{tool} is among the denied tools of {agent.name}. Do without it.",
            )
        return group
