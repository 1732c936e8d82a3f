"""Following one turn: what is new, which cards need an answer, and when it is over."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from timon_lab.model.errors import TimonError
from timon_lab.model.events import DeltaEvent, EventBatch, MissionEvent, PartEvent
from timon_lab.model.missions import Mission
from timon_lab.model.requests import PlannedTask, Request
from timon_lab.model.transcript import EndPart, Part, RequestPart, TextPart, Transcript

Answer = str | tuple[str, str] | list[PlannedTask] | None
"""An answer, an answer and a note, the tasks to accept of a plan, or None to leave it to another client."""
OnRequest = Callable[[Request], Any] | Literal["wait", "deny"] | None


class Watcher:
    """Shows a turn. This one shows nothing, and has nobody to ask."""

    attended = False
    wants_transcript = False
    shows_replays = False

    def begin(self, mission: Mission) -> None: ...

    def text(self, text: str) -> None: ...

    def part(self, part: Part) -> None:
        """A part that is new or has changed. For text, only its start."""

    def ask(self, request: Request) -> Answer:
        return None

    def finish(self, transcript: Transcript | None) -> None: ...

    def replay(self, transcript: Transcript) -> None:
        """In place of all the above, for a turn from the cache."""


@dataclass(frozen=True)
class CardPolicy:
    unattended: bool
    ask: Callable[[Request], Any]

    @classmethod
    def of(cls, on_request: OnRequest, watcher: Watcher) -> "CardPolicy":
        if callable(on_request):
            return cls(False, on_request)
        if on_request is None:
            return cls(not watcher.attended, watcher.ask)
        if on_request not in ("wait", "deny"):
            raise TimonError("invalid", "on_request takes a function, 'wait' or 'deny'.")
        return cls(on_request == "deny", lambda _: None)


def answer_arguments(request: Request, answer: Answer | bool) -> dict[str, Any] | None:
    if isinstance(answer, bool):
        yes, no = ("accept", "reject") if request.plan else ("allow", "deny")
        answer = yes if answer else no
    if isinstance(answer, list):
        return {"request_id": request.id, "answer": "accept", "tasks": answer}
    if answer is None:
        return None
    text, note = answer if isinstance(answer, tuple) else (answer, None)
    return {"request_id": request.id, "answer": text, "note": note}


@contextmanager
def unless_answered_elsewhere() -> Iterator[None]:
    try:
        yield
    except TimonError as error:
        if error.code != "conflict":
            raise


class Follower:
    """Does no I/O: a client hands it a transcript while `cursor` is None, and events otherwise."""

    def __init__(self, turn: int, watcher: Watcher) -> None:
        self.cursor: int | None = None
        self.over = False
        self._turn, self._watcher = turn, watcher
        self._seen: dict[int, Part] = {}
        self._position: dict[int, int] = {}
        self._characters: dict[int, int] = {}
        self._offered: set[str] = set()

    def take(self, news: Transcript | EventBatch) -> None:
        if isinstance(news, Transcript):
            self.cursor = news.cursor
            for part in news.parts:
                self._see(part)
            self._notice_withdrawal(news.mission)
            return
        self.cursor = None if news.reset else news.cursor
        for event in news.events:
            if isinstance(event, PartEvent) and event.part.turn == self._turn:
                self._see(event.part)
            elif isinstance(event, DeltaEvent):
                self._add_text(event.part_seq, event.text)
            elif isinstance(event, MissionEvent):
                self._notice_withdrawal(event.mission)

    def new_requests(self) -> list[Request]:
        requests = [part.request for part in self._seen.values() if isinstance(part, RequestPart)]
        fresh = [each for each in requests if each.status == "open" and each.id not in self._offered]
        self._offered.update(each.id for each in fresh)
        return fresh

    def _see(self, part: Part) -> None:
        self.over |= isinstance(part, EndPart)
        if not isinstance(part, TextPart):
            if self._seen.get(part.seq) != part:
                self._watcher.part(part)
        elif part.kind == "text":
            if part.seq not in self._seen:
                self._watcher.part(part)
            self._position[part.seq] = 0
            self._add_text(part.seq, part.text)
        self._seen[part.seq] = part

    def _add_text(self, seq: int, text: str) -> None:
        """Events may repeat what a transcript held, so only text beyond what was shown is passed on."""
        if seq in self._position:
            start, shown = self._position[seq], self._characters.get(seq, 0)
            self._position[seq] = start + len(text)
            self._characters[seq] = max(shown, start + len(text))
            if fresh := text[max(shown - start, 0) :]:
                self._watcher.text(fresh)

    def _notice_withdrawal(self, mission: Mission) -> None:
        """A message that was withdrawn from the queue leaves no part."""
        queued = any(each.turn == self._turn for each in mission.queued)
        self.over |= not self._seen and not queued and mission.turn >= self._turn
