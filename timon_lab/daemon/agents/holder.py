"""Who holds the main seat, and what may not be done to the holder."""

from timon_lab.daemon.store.database import Store
from timon_lab.daemon.store.settings import keep_setting, read_setting
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import CHAT

from .chart import inherited_rule
from .stages import is_valid_for

MOVE_FIRST = "A person can first give the seat to another orchestrator, with `timon agent main set`."


def seat_faults(agent: Agent) -> list[str]:
    """The conditions of the main seat that it does not meet. Each follows "must"."""
    met = {
        "have the orchestrator role": inherited_rule(agent) == "orchestrator role",
        "belong to no project": not agent.project,
        "not be temporary": not agent.temporary,
        "be valid for the stage chat": is_valid_for(agent, CHAT),
    }
    return [condition for condition, holds in met.items() if not holds]


def require_keeps_seat(edited: Agent) -> None:
    if edited.main and (faults := seat_faults(edited)):
        raise TimonError(
            "conflict", f"{edited.name} holds the main seat, so it must {' and '.join(faults)}. {MOVE_FIRST}"
        )


def require_no_seat(agent: Agent) -> None:
    if agent.main:
        raise TimonError(
            "conflict", f"{agent.name} holds the main seat, so it cannot be deleted. {MOVE_FIRST}"
        )


class Holder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.holder: str | None = None
        """An agent's ID. None only while a home is first opened."""
        self.follows_backends = False
        """Timon made the holder, and nobody has chosen its backend or model since."""

    async def load(self) -> None:
        if saved := await read_setting(self._store, "main_seat", None):
            self.holder, self.follows_backends = saved["holder"], saved["follows_backends"]

    async def save(self, holder: str, follows_backends: bool) -> None:
        await keep_setting(self._store, "main_seat", {"holder": holder, "follows_backends": follows_backends})
        self.holder, self.follows_backends = holder, follows_backends
