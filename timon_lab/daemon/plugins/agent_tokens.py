"""The tokens of plugins' agents that run elsewhere. The vault keeps the hash of each, with who granted it."""

import hashlib
import json
import secrets
from dataclasses import replace

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.token_text import PREFIX
from timon_lab.model.system import McpAccess

from .rules.call import Realm

START = f"{PREFIX}agent."


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class AgentTokens(Belongings):
    def __init__(self, realm: Realm) -> None:
        self._realm, self._around, self._agents = realm, realm.around, realm.around.agents
        self._around.tokens.resolvers.append(self._resolve)
        self._agents.belongings.append(self)

    @operation("agent.token.grant", right="agents:manage", writes=True, callers="plugins")
    async def grant(self, caller: Principal, agent: str) -> McpAccess:
        """Make the token by which a plugin's agent that runs elsewhere calls Timon. Its last one ends."""
        holder = self._agents.named(agent)
        token = f"{START}{holder.id}.{secrets.token_urlsafe(32)}"
        kept = json.dumps([_digest(token), caller.account, caller.in_job])
        await self._around.vault.keep(f"agent-token/{holder.id}", kept)
        return McpAccess(id=holder.id, url=f"{self._around.public_url}timon/mcp/timon", token=token)

    @operation("agent.token.revoke", right="agents:manage", writes=True, callers="plugins")
    async def revoke(self, caller: Principal, agent: str) -> None:
        """End the token of a plugin's agent."""
        await self.purge(self._agents.named(agent).id)

    async def purge(self, agent_id: str) -> None:
        if self._around.vault.kept(f"agent-token/{agent_id}"):
            await self._around.vault.keep(f"agent-token/{agent_id}", None)

    async def revoke_all(self, plugin: str) -> None:
        """Also of its agents in the trash, which may come back."""
        its_own = "SELECT id FROM store.agents WHERE (settings ->> 'plugin') = ?"
        for row in await self._around.store.rows(its_own, [plugin]):
            await self.purge(row["id"])

    def _resolve(self, token: str) -> Principal | None:
        """It holds only while the plugin runs."""
        agent_id = token.removeprefix(START).partition(".")[0]
        if self._agents.name_of(agent_id) is None or not (
            kept := self._around.vault.kept(f"agent-token/{agent_id}")
        ):
            return None
        agent = self._agents.with_id(agent_id)
        digest, account, in_job = json.loads(kept)
        line = self._realm.lines.get(agent.plugin or "")
        if not secrets.compare_digest(digest, _digest(token)) or line is None or line.closed or agent.main:
            return None
        caller = self._around.accounts.principal(account).as_agent(agent.name, agent.id, "")
        return replace(
            caller, mission_id=None, highest_mode=agent.permission_mode, plugin=agent.plugin, in_job=in_job
        )
