"""Puts the daemon together."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from timon_lab.daemon.accounts.audit import Audit
from timon_lab.daemon.accounts.directory import Accounts
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.library import AgentLibrary
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.agents.seat import MainSeat
from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.backups.opening import prepare
from timon_lab.daemon.budgets.ledger import Ledger
from timon_lab.daemon.budgets.places import Places
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.dispatch import Dispatcher
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.operations import Operation, operations_of
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.processes import end_processes
from timon_lab.daemon.core.tokens import Tokens
from timon_lab.daemon.health import Hosting
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.launchers.registry import Launchers
from timon_lab.daemon.memory.bank import Memory
from timon_lab.daemon.missions.idle import IdleProcesses
from timon_lab.daemon.missions.judge import OwnToolJudge
from timon_lab.daemon.missions.permissions import Permissions
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.missions.uploads import Uploads
from timon_lab.daemon.notebooks.workshop import Notebooks
from timon_lab.daemon.plugins.access import PluginAccess
from timon_lab.daemon.plugins.host import Plugins
from timon_lab.daemon.profiles.registry import Profiles
from timon_lab.daemon.prompt.builder import Prompts
from timon_lab.daemon.skills.library import Skills
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.toolservers.registry import ToolServers
from timon_lab.daemon.upkeep import Upkeep
from timon_lab.daemon.vault.safe import Vault
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.home import Home

from . import (
    accounts,
    agents,
    automations,
    inbox,
    kanban,
    memory,
    missions,
    organisation,
    plugins,
    preferences,
    prompt,
    reads,
    skills,
    toolservers,
    upkeep,
    vault,
    workflows,
)
from .parts import Groups, Parts

GROUPS: Groups = {
    group: make
    for noun in (
        agents,
        organisation,
        preferences,
        prompt,
        skills,
        reads,
        memory,
        toolservers,
        vault,
        missions,
        inbox,
        kanban,
        workflows,
        automations,
        upkeep,
        accounts,
        plugins,
    )
    for group, make in noun.GROUPS.items()
}
OPERATIONS: tuple[Operation, ...] = tuple(each for group in GROUPS for each in operations_of(group))
TOOL_NAMES = frozenset(
    {"tool_search", "tool_describe", "tool_read", "tool_write", *(each.tool_name for each in OPERATIONS)}
)


def _surroundings(
    home: Home, url: str, policy: TimonPolicy, store: Store, idle_seconds: float
) -> Surroundings:
    events = EventStream()
    accounts = Accounts(store, events, policy)
    backends = Backends(home, store, events, policy)
    agents, roles = Agents(home, store, events, backends), Roles(store, events)
    vault = Vault(home, events, agents)
    profiles = Profiles(home, store, events, backends, agents, vault)
    skills, memory = Skills(home, store, events, agents, vault), Memory(store, events, agents, vault)
    tool_servers = ToolServers(home, store, events, agents, vault)
    agents.belongings += [skills, memory, tool_servers, vault]
    return Surroundings(
        home=home,
        url=url,
        policy=policy,
        store=store,
        events=events,
        accounts=accounts,
        audit=Audit(store),
        tokens=Tokens(home, accounts.principal),
        backends=backends,
        agents=agents,
        roles=roles,
        vault=vault,
        profiles=profiles,
        skills=skills,
        memory=memory,
        tool_servers=tool_servers,
        prompts=Prompts(home, roles, skills, memory, vault),
        permissions=Permissions(store, events),
        idle=IdleProcesses(idle_seconds),
        ledger=Ledger(store, events, agents, policy),
        places=Places(store, policy.max_concurrent_missions),
        uploads=Uploads(home),
        launchers=Launchers(home, policy, url, lambda: skills.shelf.by_folder),
    )


@dataclass(frozen=True)
class Daemon:
    dispatcher: Dispatcher
    missions: Missions
    notebooks: Notebooks
    kanban: Kanban
    workflows: Workflows
    automations: Automations
    plugin_access: PluginAccess
    plugins: Plugins
    tokens: Tokens
    upkeep: Upkeep

    @classmethod
    async def open(
        cls,
        home: Home,
        hosting: Hosting,
        idle_seconds: float,
        limits: QueryLimits,
        clock: Callable[[], datetime] = now,
        policy: TimonPolicy | None = None,
    ) -> "Daemon":
        """The caller holds the home's lock. Schedules go by the `clock`."""
        # Before anything that can fail: an earlier daemon's agents must not work on off the record.
        await end_processes(home)
        await asyncio.to_thread(prepare, home)
        store = await asyncio.to_thread(Store, home.database)

        async def dispatch(caller: Principal, name: str, arguments: Mapping[str, Any]) -> Any:
            """For the parts that are made before the dispatcher, which is made of them."""
            return await dispatcher.dispatch(caller, name, arguments)

        try:
            around = _surroundings(home, hosting.url, policy or TimonPolicy(), store, idle_seconds)
            await asyncio.gather(around.backends.load(), around.agents.load(), around.vault.load())
            await asyncio.gather(
                around.accounts.load(),
                around.roles.load(),
                around.profiles.load(),
                around.skills.load(),
                around.tool_servers.load(),
                around.permissions.load(),
                around.ledger.load(),
                around.places.load(),
            )
            await asyncio.to_thread(around.uploads.clear)
            missions = Missions(around)
            post = Post(missions)
            kanban = Kanban(missions, post)
            flows = Workflows(kanban, post, dispatch)
            standing = Automations(flows, post, dispatch, clock)
            access = PluginAccess(standing, flows, post, dispatch)
            await asyncio.gather(missions.recover(), kanban.load(), flows.load(), standing.load())
            care = Upkeep(kanban, standing)
            await care.usage.load()
            installed = Plugins(standing, post, access)
            await installed.load()
            await MainSeat(around.agents).open(hosting.root_dir)
            await AgentLibrary(around.agents, around.roles).open(hosting.root_dir)
        except BaseException:
            await store.close()
            raise
        parts = Parts(
            around,
            missions,
            Notebooks(missions),
            post,
            kanban,
            flows,
            standing,
            access,
            installed,
            care,
            hosting,
            limits,
            TOOL_NAMES,
            dispatch,
        )
        groups = [make(parts) for make in GROUPS.values()]
        dispatcher: Dispatcher = Dispatcher(groups, OwnToolJudge(missions), around.audit, access.gate)
        care.metrics.start()
        standing.start()
        kanban.dispatcher.start()
        kanban.mentions.resume()
        flows.resume()
        installed.start(dispatcher)
        return cls(
            dispatcher,
            missions,
            parts.notebooks,
            kanban,
            flows,
            standing,
            access,
            installed,
            around.tokens,
            care,
        )

    @property
    def busy(self) -> bool:
        """Leaving now would cut something off."""
        under_way = self.missions.running_turns or self.kanban.dispatcher.drivers
        return bool(under_way) or self.workflows.busy or self.automations.busy

    @property
    def accounts(self) -> Accounts:
        return self.missions.around.accounts

    async def close(self) -> None:
        around = self.missions.around
        try:
            await self.plugins.stop()
            await self.automations.stop()
            # First, so that no task takes the end of its mission for a failure.
            await self.workflows.close()
            await self.kanban.dispatcher.close()
            await asyncio.gather(self.missions.shut_down(), self.kanban.board.commit())
            await self.automations.happenings.settle()
        finally:
            await self.notebooks.close()
            await around.tool_servers.close()
            await around.backends.close()
            await self.dispatcher.settle()
            await self.automations.happenings.settle()
            await around.audit.settle()
            await around.ledger.close()
            await self.upkeep.close()
            await around.store.close()
