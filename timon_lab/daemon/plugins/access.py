"""What the host needs to give a plugin its `ctx`: who is installed, and a line for each that runs."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.model.plugin_errors import PluginCallerError

from .agent_tokens import AgentTokens
from .changes import Changes
from .gate import Gate
from .line import Asker, Hear, Line
from .permissions import with_included
from .rules import agents, automations
from .rules.call import Realm, Standing


class PluginAccess:
    """All of it is used on the daemon's loop."""

    def __init__(self, standing: Automations, flows: Workflows, post: Post, dispatch: Dispatch) -> None:
        around, self._dispatch = standing.missions.around, dispatch
        self._realm = realm = Realm(around, standing, flows, post)
        self.gate, self.tokens, self._changes = Gate(realm), AgentTokens(realm), Changes(realm)
        around.agents.limits.append(partial(agents.require_within, realm))
        standing.rights.is_installed = realm.installed.__contains__
        standing.rights.manifest_cap = partial(automations.require_may_act, realm)

    def admit(self, plugin: str, permissions: Iterable[str], account: str) -> None:
        """For each installed plugin, enabled or not, before automations start. `account` installed it."""
        self._realm.installed[plugin] = Standing(with_included(permissions), account)

    async def dismiss(self, plugin: str) -> None:
        """It has been removed. What it created stays."""
        self._realm.installed.pop(plugin, None)
        await self.tokens.revoke_all(plugin)

    def connect(self, plugin: str, loop: asyncio.AbstractEventLoop, hear: Hear) -> Line:
        """For an admitted plugin that starts on `loop`. `Facades(line)` is its `ctx`. Close it at the end."""
        permissions = self._realm.installed[plugin].permissions
        self._realm.lines[plugin] = Line(plugin, permissions, partial(self._call, plugin), loop, hear)
        if "events:subscribe" in permissions:
            self._changes.watch()
        return self._realm.lines[plugin]

    async def _call(self, plugin: str, asker: Asker, operation: str, arguments: dict[str, Any]) -> Any:
        return await self._dispatch(self._caller(plugin, asker), operation, arguments)

    def _caller(self, plugin: str, asker: Asker) -> Principal:
        accounts = self._realm.around.accounts
        if asker == "anonymous":
            raise PluginCallerError("forbidden", f"Nobody is signed in, so {plugin} can do nothing. Sign in.")
        if asker == "job":
            return accounts.principal(self._realm.standing(plugin).account).as_plugin(plugin, in_job=True)
        # An agent that calls one of the plugin's tools must not reach through it what its person can.
        caller = accounts.principal(asker.account).as_plugin(plugin, in_job=asker.kind != "user")
        return replace(
            caller,
            rights=caller.rights & asker.rights,
            superadmin=caller.superadmin and asker.superadmin,
            chain=self._realm.around.agents.chain_of(asker),
            origin=asker.origin,
        )
