from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store


class Roles:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events

    async def load(self) -> None:
        pass

    def prompt_of(self, role: str | None) -> str | None:
        return None

    async def set_prompt(self, role: str, text: str) -> None:
        raise NotImplementedError
