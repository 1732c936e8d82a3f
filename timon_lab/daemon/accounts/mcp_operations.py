"""The tokens by which outside MCP clients act as a person."""

from collections.abc import Callable

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.tokens import Tokens
from timon_lab.model.system import McpAccess, McpToken


class McpTokenOperations:
    def __init__(self, tokens: Tokens, public_url: Callable[[], str]) -> None:
        self._tokens, self._public_url = tokens, public_url

    @operation("mcp.token", right="agents:privileged-config", writes=True)
    async def issue_token(self, caller: Principal, *, label: Label = "") -> McpAccess:
        """Make a bearer token that lets an outside MCP client act as you. It is shown once."""
        record, token = await self._tokens.issue_saved(caller.account, label, caller)
        return McpAccess(id=record.id, url=f"{self._public_url()}timon/mcp/timon", token=token)

    @operation("mcp.list", right="agents:privileged-config")
    async def list_tokens(self, caller: Principal) -> list[McpToken]:
        """List your MCP tokens."""
        return self._tokens.saved(caller.account)

    @operation("mcp.revoke", right="agents:privileged-config", writes=True)
    async def revoke_token(self, caller: Principal, token_id: str) -> None:
        """End an MCP token."""
        await self._tokens.revoke_saved(caller.account, token_id)
