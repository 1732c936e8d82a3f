from dataclasses import dataclass

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.budgets.ledger import Ledger
from timon_lab.daemon.budgets.places import Places
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.tokens import Tokens
from timon_lab.daemon.store.database import Store
from timon_lab.home import Home

from .idle import IdleProcesses
from .permissions import Permissions
from .uploads import Uploads


@dataclass(frozen=True)
class Surroundings:
    """The parts of the daemon that every mission uses."""

    home: Home
    url: str
    store: Store
    events: EventStream
    tokens: Tokens
    backends: Backends
    agents: Agents
    permissions: Permissions
    idle: IdleProcesses
    ledger: Ledger
    places: Places
    uploads: Uploads
