"""Who started a run. It goes on with their rights, long after their call has returned."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from timon_lab.daemon.accounts.directory import Accounts
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.chains import NO_CHAIN
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.kanban.work import StoredChain
from timon_lab.model.agents import PermissionMode
from timon_lab.model.errors import TimonError


class Sponsor(BaseModel):
    kind: Literal["user", "agent", "plugin", "system"]
    name: str
    account: str
    agent_id: str | None = None
    mission_id: str | None = None
    stage: str | None = None
    highest_mode: PermissionMode | None = None
    chain: StoredChain = NO_CHAIN
    plugin: str | None = None
    in_job: bool = False

    @classmethod
    def of(cls, caller: Principal, agents: Agents) -> "Sponsor":
        return cls(
            kind=caller.kind,
            name=caller.name,
            account=caller.account,
            agent_id=caller.agent_id,
            mission_id=caller.mission_id or None,
            stage=caller.stage,
            highest_mode=agents.mode_of(caller) if caller.kind == "agent" else None,
            chain=agents.chain_of(caller),
            plugin=caller.plugin,
            in_job=caller.in_job,
        )

    def shown(self, agents: Agents) -> str:
        return agents.name_of(self.agent_id) or self.name

    def principal(self, agents: Agents, accounts: Accounts) -> Principal:
        """An agent has the lower of its mode now and its mode then."""
        (account := accounts.principal(self.account)).require("workflows:run", "Going on with the run")
        person = replace(account, kind=self.kind, name=self.name, chain=self.chain)
        if self.plugin:
            return person.as_plugin(self.plugin, in_job=self.in_job)
        if self.agent_id is None:
            return person
        if (name := agents.name_of(self.agent_id)) is None:
            raise TimonError("not_found", f"{self.name}, which started this run, was deleted. Run it anew.")
        mode = capped(agents.with_id(self.agent_id).permission_mode, self.highest_mode)
        agent = person.as_agent(name, self.agent_id, "", self.stage)
        return replace(agent, mission_id=self.mission_id, highest_mode=mode, chain=self.chain)

    def require_is(self, caller: Principal, what: str) -> None:
        """People pass."""
        if caller.kind == "agent" and caller.agent_id != self.agent_id:
            raise TimonError("forbidden", f"{caller.name} may not {what}. Ask the user.")
