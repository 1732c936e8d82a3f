"""Puts the daemon together."""

import asyncio
from dataclasses import dataclass

from timon_lab.home import Home

from .agents.directory import Agents
from .agents.operations import AgentOperations, DocOperations
from .backends.operations import BackendOperations
from .backends.registry import Backends
from .budgets.ledger import Ledger
from .budgets.places import Places
from .core.dispatch import Dispatcher
from .core.events import EventStream
from .core.operations import Operation, operations_of
from .core.tokens import Tokens
from .health import HealthOperations, Hosting
from .missions.budget_operations import BudgetOperations
from .missions.card_operations import CardOperations
from .missions.client_operations import ClientOperations
from .missions.export_operations import ExportOperations
from .missions.function_operations import FunctionOperations
from .missions.idle import IdleProcesses
from .missions.judge import OwnToolJudge
from .missions.permissions import Permissions
from .missions.read_operations import ReadOperations
from .missions.run_operations import RunOperations
from .missions.supervisor import Missions
from .missions.surroundings import Surroundings
from .missions.uploads import Uploads
from .multichats.operations import MultichatOperations
from .notebooks.operations import NotebookOperations
from .notebooks.page_operations import PageOperations
from .notebooks.workshop import Notebooks
from .store.database import Store
from .store.history import HistoryOperations, QueryLimits

GROUPS = (
    AgentOperations,
    DocOperations,
    BackendOperations,
    RunOperations,
    ReadOperations,
    ExportOperations,
    CardOperations,
    FunctionOperations,
    ClientOperations,
    BudgetOperations,
    MultichatOperations,
    NotebookOperations,
    PageOperations,
    HistoryOperations,
    HealthOperations,
)
OPERATIONS: tuple[Operation, ...] = tuple(each for group in GROUPS for each in operations_of(group))
TOOL_NAMES = {
    "tool_search",
    "tool_describe",
    "tool_read",
    "tool_write",
    *(each.tool_name for each in OPERATIONS),
}


@dataclass(frozen=True)
class Daemon:
    dispatcher: Dispatcher
    missions: Missions
    notebooks: Notebooks
    tokens: Tokens

    @classmethod
    async def open(cls, home: Home, hosting: Hosting, idle_seconds: float, limits: QueryLimits) -> "Daemon":
        """The caller holds the home's lock."""
        events, tokens = EventStream(), Tokens(home)
        store = await asyncio.to_thread(Store, home.database)
        try:
            backends = Backends(home, store, events)
            agents, permissions = Agents(home, store, events, backends), Permissions(store, events)
            idle, uploads = IdleProcesses(idle_seconds), Uploads(home)
            ledger, places = Ledger(store, events, agents), Places(store)
            missions = Missions(
                Surroundings(
                    home,
                    hosting.url,
                    store,
                    events,
                    tokens,
                    backends,
                    agents,
                    permissions,
                    idle,
                    ledger,
                    places,
                    uploads,
                )
            )
            await asyncio.gather(
                backends.load(), agents.load(), permissions.load(), ledger.load(), places.load()
            )
            await asyncio.to_thread(uploads.clear)
            await missions.recover()
        except BaseException:
            await store.close()
            raise
        notebooks = Notebooks(missions)
        groups = [
            AgentOperations(agents, missions.retire),
            DocOperations(agents),
            BackendOperations(backends),
            RunOperations(missions, TOOL_NAMES),
            ReadOperations(missions),
            ExportOperations(missions),
            CardOperations(missions),
            FunctionOperations(missions),
            ClientOperations(missions),
            BudgetOperations(missions),
            MultichatOperations(missions),
            NotebookOperations(notebooks),
            PageOperations(notebooks),
            HistoryOperations(store, limits),
            HealthOperations(missions, hosting),
        ]
        return cls(Dispatcher(groups, OwnToolJudge(missions)), missions, notebooks, tokens)

    async def close(self) -> None:
        try:
            await self.missions.shut_down()
        finally:
            await self.notebooks.close()
            await self.missions.around.backends.close()
            await self.missions.around.store.close()
