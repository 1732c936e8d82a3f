"""The limits on missions, and the places that let only so many work at once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from timon_lab.daemon.core.policy import ruled_out
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.store.settings import keep_setting, read_setting
from timon_lab.model.budgets import Limits

PLACE_SECONDS = 3.0


class Places:
    def __init__(self, store: Store, most: int | None = None) -> None:
        """`most` is the operator's limit on missions at once."""
        self._most = most
        self._choose(Limits())
        self.held: set[Place] = set()
        self._store = store
        self._line: deque[Place] = deque()

    async def load(self) -> None:
        self._choose(Limits(**await read_setting(self._store, "limits", {})))

    async def change(self, **limits: float) -> None:
        if self._most and limits.get("concurrent_missions", 0) > self._most:
            raise ruled_out(f"lets at most {self._most} missions work at once")
        self._choose(self._chosen.model_copy(update=limits))
        await keep_setting(self._store, "limits", self._chosen.model_dump(exclude_unset=True))
        self._admit()

    def join(self, place: "Place", *, front: bool) -> None:
        (self._line.appendleft if front else self._line.append)(place)
        self._admit()

    def leave(self, place: "Place") -> None:
        if place.in_line:
            self._line.remove(place)
        self.held.discard(place)
        self._admit()

    def squeeze_in(self, place: "Place") -> None:
        """Past the limit. Nothing else starts until there is room again."""
        if place.in_line:
            self._line.remove(place)
            self.held.add(place)
            place.let_go_on()

    def _choose(self, chosen: Limits) -> None:
        at_once = min(chosen.concurrent_missions, self._most or chosen.concurrent_missions)
        self._chosen, self.limits = chosen, chosen.model_copy(update={"concurrent_missions": at_once})

    def _admit(self) -> None:
        while self._line and len(self.held) < self.limits.concurrent_missions:
            self.held.add(place := self._line.popleft())
            place.let_go_on()


class Place:
    """One turn's. It is given up while the turn waits on anything, so that waiting never blocks work."""

    def __init__(self, places: Places, changed: Callable[[], None]) -> None:
        self._places, self._changed = places, changed
        self._may_go_on = asyncio.Event()
        self._may_go_on.set()
        self._waits = 0
        self._ended = False

    @property
    def in_line(self) -> bool:
        return not self._may_go_on.is_set()

    @property
    def held(self) -> bool:
        return self in self._places.held

    def request(self, *, front: bool = False) -> None:
        self._may_go_on.clear()
        self._places.join(self, front=front)
        if self.in_line:
            self._changed()

    def let_go_on(self) -> None:
        self._may_go_on.set()
        self._changed()

    async def granted(self) -> None:
        await self._may_go_on.wait()

    def end(self) -> None:
        self._ended = True
        self._give_up()

    @asynccontextmanager
    async def waiting(self, patience: float | None = None) -> AsyncIterator[None]:
        """`patience` is how long a tool call may take, the wait for a place afterwards included.

        If none is free by then, or the call is cancelled, the turn takes one past the limit: it works on.
        """
        deadline = None if patience is None else asyncio.get_running_loop().time() + patience + PLACE_SECONDS
        cancelled = False
        self._waits += 1
        self._give_up()
        try:
            yield
        except asyncio.CancelledError:
            cancelled = True
            raise
        finally:
            self._waits -= 1
            if not self._waits and not self._ended:
                # Ahead of turns that have not started, since this one holds a process.
                self.request(front=True)
            try:
                if not cancelled:
                    with suppress(TimeoutError):
                        async with asyncio.timeout_at(deadline):
                            await self.granted()
            finally:
                self._places.squeeze_in(self)

    def _give_up(self) -> None:
        self._places.leave(self)
        if self.in_line:
            self.let_go_on()
