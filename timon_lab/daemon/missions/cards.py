"""One mission's cards: what is open, and who is waiting for each answer."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.waiting import set_within
from timon_lab.model.errors import TimonError
from timon_lab.model.requests import Request
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import Part, RequestPart

from .clipping import CARD_CHARACTERS, clipped
from .journal import Journal
from .policy import Reach


@dataclass
class Card:
    part: RequestPart
    call: ToolCall | None = None
    """Whole, unlike the one in the part."""
    reach: Reach | None = None
    listeners: int = 0
    heard_in: int | None = None
    """The turn in which the listeners began to wait."""
    settled: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def request(self) -> Request:
        return self.part.request

    async def wait(self, timeout: float | None) -> bool:
        self.listeners += 1
        try:
            await set_within(timeout, self.settled)
        finally:
            self.listeners -= 1
        # An answer given at the very end of the wait counts on being heard.
        return self.request.status != "open"


class Cards:
    def __init__(self, journal: Journal, stored: Iterable[Part], changed: Callable[[], None]) -> None:
        self._journal, self._changed = journal, changed
        self.open = {part.request.id: Card(part) for part in stored if isinstance(part, RequestPart)}

    def add(self, turn: int, call: ToolCall | None = None, reach: Reach | None = None, **fields: Any) -> Card:
        mission, place = self._journal.mission, self._journal.next_place(turn)
        shown = call and clipped(call, CARD_CHARACTERS)
        request = Request(
            id=f"{mission.id}-{place['seq']}",
            mission_id=mission.id,
            agent=mission.agent,
            owner=mission.owner,
            batch_id=mission.batch_id if mission.turn == 1 else None,
            asked_at=place["at"],
            call=shown,
            **fields,
        )
        card = Card(RequestPart(**place, request=request), call, reach)
        self._journal.put(card.part, call if shown != masker.within(call) else None)
        if request.status == "open":
            self.open[request.id] = card
            self._changed()
        return card

    def find(self, request_id: str) -> Card:
        if request_id not in self.open:
            raise TimonError(
                "conflict", f"The card {request_id} is no longer open: it was answered, or its turn ended."
            )
        return self.open[request_id]

    def close(self, card: Card, **fields: Any) -> None:
        """Record the outcome. The waiting agent hears of it when `card.settled` is set."""
        if meant := [each for each in card.request.answers if masker.text(each) == fields.get("answer")]:
            # The person saw the choice masked.
            fields["answer"] = meant[0] if len(meant) == 1 else fields["answer"]
        request = card.request.model_copy(update={**fields, "answered_at": now()})
        card.part = card.part.model_copy(update={"request": request})
        del self.open[request.id]
        self._journal.put(card.part)
        self._changed()

    def expire(self, unwanted: Callable[[Request], bool]) -> None:
        for card in [card for card in self.open.values() if unwanted(card.request)]:
            self.close(card, status="expired")
            card.settled.set()
