"""With whose rights an automation runs, and what others than its owner may see and do of it."""

from collections.abc import Callable
from dataclasses import replace

from timon_lab.daemon.accounts.directory import Accounts
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.ownership import require_steers, steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.own_stage import stage_of
from timon_lab.daemon.workflows.denials import require_not_denied
from timon_lab.model.automations import Action
from timon_lab.model.errors import TimonError

from .definitions import Actor, Definition

UNATTENDED = "automation"
"""Who adds a task when no one asked for the run. No agent can have the name."""


class Rights:
    def __init__(self, agents: Agents, accounts: Accounts) -> None:
        self._agents, self._accounts = agents, accounts
        self.is_installed: Callable[[str], bool] = lambda _: False
        """Of a plugin."""
        self.manifest_cap: Callable[[Principal, Action], None] = lambda *_: None
        """Raises unless an installed plugin may have the action."""

    def actor(self, caller: Principal) -> Actor:
        mode = self._agents.mode_of(caller) if caller.kind == "agent" else None
        return Actor(
            kind=caller.kind,
            name=caller.name,
            account=caller.account,
            agent_id=caller.agent_id,
            stage=stage_of(caller),
            highest_mode=mode,
            plugin=caller.plugin,
            in_job=caller.in_job,
        )

    def name_of(self, actor: Actor) -> str:
        return self._agents.name_of(actor.agent_id) or actor.name

    def is_gone(self, actor: Actor) -> bool:
        if actor.plugin:
            return not self.is_installed(actor.plugin)
        return actor.kind == "agent" and self._agents.name_of(actor.agent_id) is None

    def principal(self, actor: Actor, chain: Chain = NO_CHAIN) -> Principal:
        if self.is_gone(actor):
            fate = "was removed. Install it again" if actor.plugin else "was deleted. Restore it"
            raise TimonError(
                "not_found", f"{actor.name}, which set this up, {fate}, or edit this to make it yours."
            )
        account = self._accounts.principal(actor.account)
        if actor.plugin:
            return replace(account.as_plugin(actor.plugin, in_job=actor.in_job), chain=chain)
        if actor.agent_id is None:
            return replace(account, kind=actor.kind, name=actor.name, chain=chain)
        agent = account.as_agent(self.name_of(actor), actor.agent_id, "", actor.stage)
        return replace(agent, mission_id=None, chain=chain, highest_mode=actor.highest_mode)

    def runner(self, definition: Definition, caller: Principal | None) -> Actor:
        """A run that someone asks for is theirs, yet what an agent wrote never runs above that agent."""
        creator = definition.creator
        if creator.plugin and (caller is None or caller.kind != "agent"):
            # Whoever runs it, the manifest caps it.
            account = caller.account if caller and not caller.in_job else creator.account
            return creator.model_copy(update={"account": account})
        if caller is None:
            return creator if creator.agent_id else creator.model_copy(update={"name": UNATTENDED})
        if creator.agent_id and caller.kind != "agent":
            return creator.model_copy(update={"account": caller.account})
        asking = self.actor(caller)
        mode = asking.highest_mode and capped(asking.highest_mode, creator.highest_mode)
        return asking.model_copy(update={"highest_mode": mode})

    def keeper(self, caller: Principal, before: Definition | None) -> Actor:
        """Whose it is after the caller's edit. A person's edit does not lift an agent's limits."""
        if before is None or self.is_gone(before.creator):
            return self.actor(caller)
        if caller.kind == "plugin":
            return before.creator.model_copy(update={"in_job": True}) if caller.in_job else self.actor(caller)
        return self.runner(before, caller) if caller.kind == "agent" else before.creator

    def may_see(self, caller: Principal, definition: Definition) -> bool:
        if self.is_own(caller, definition) or (actor := self._agents.actor(caller)) is None:
            return True
        return actor.leads_everyone or caller.agent_id in definition.agent_ids.values()

    def is_own(self, caller: Principal, definition: Definition) -> bool:
        if caller.kind == "plugin":
            return definition.creator.plugin == caller.plugin
        its_agent = caller.kind != "agent" or definition.creator.agent_id == caller.agent_id
        return its_agent and steers(caller, definition.creator.account)

    def require_sees(self, caller: Principal, definition: Definition) -> Definition:
        if not self.may_see(caller, definition):
            raise TimonError(
                "forbidden",
                f"{caller.name} may not see {definition.label}: an agent sees those that it set up, or "
                "that give it work. Ask the user.",
            )
        return definition

    def require_own(self, caller: Principal, definition: Definition, doing: str) -> Definition:
        if not self.is_own(caller, definition):
            if caller.kind != "plugin":
                require_steers(
                    caller, definition.creator.account, definition.label[:1].upper() + definition.label[1:]
                )
            raise TimonError(
                "forbidden",
                f"{caller.name} may not {doing} {definition.label}: {self.name_of(definition.creator)} set "
                "it up, and an agent handles only its own. Ask the user.",
            )
        return definition

    def require_may_rewrite(self, caller: Principal, runs_as: Principal, definition: Definition) -> None:
        """Whoever words an automation acts through it, with its owner's rights."""
        if caller.kind == "user" and (lacking := sorted(runs_as.rights - caller.rights)):
            if runs_as.account != caller.account:
                caller.require(lacking[0], f"Rewriting {definition.label}, which runs as {runs_as.account},")
            if any(each.type == "script" for each in definition.actions):
                caller.require("agents:privileged-config", "A script action")

    def require_may_act(self, actor: Principal, action: Action) -> None:
        """Asked when an action is saved, and again whenever it runs."""
        if actor.plugin:
            self.manifest_cap(actor, action)
        if action.type == "script" and actor.kind != "user":
            raise TimonError(
                "forbidden",
                f"Only a person creates a script action, and this trigger runs as {actor.name}. "
                "A person can put it in a trigger of their own.",
            )
        if action.type in ("notify", "webhook"):
            actor.require("triggers:manage", f"A {action.type} action")
        require_not_denied(self._agents, actor, action.type, f"have a {action.type} action")
