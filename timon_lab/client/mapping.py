"""`agent.map`: a mission for each row, some at a time."""

import hashlib
import json
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import pandas

from timon_lab.model.budgets import Budget
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Prompt, RecordedTurn
from timon_lab.model.transcript import NoticePart, Part, RequestPart

from .errands import Errand
from .following import OnRequest, Watcher
from .foreground import in_thread
from .map_results import MapResults
from .progress import Progress
from .replies import InvalidResult, Reply, TurnInterrupted, ends_the_batch, reply_of
from .summaries import warning_line
from .templates import prompts_for
from .transport import Route
from .turns import Start, Turns
from .watchers import map_view_for_here

MOST_ROWS = 100_000
MOST_AT_ONCE = 64
RESUMABLE = timedelta(days=30)
"""Or a map with one row that always fails would give the same answers for ever."""
LOOKUP_ROWS = 1000
LOOKUP_CHARACTERS = 3_000_000


def _with_variants(texts: list[str], cached: bool) -> list[Prompt]:
    """Rows with the same prompt each get a mission, and a map that is not cached shares none with another."""
    seen, prompts = Counter[str](), []
    this_map = "" if cached else hashlib.sha256(json.dumps(texts).encode()).hexdigest()
    for text in texts:
        prompts.append(Prompt(text=text, variant=f"{this_map}{seen[text] or ''}"))
        seen[text] += 1
    return prompts


def _in_pieces(prompts: list[Prompt]) -> Iterator[tuple[int, list[Prompt]]]:
    """Each small enough for a request, with the number of its first row."""
    first = size = 0
    for end, prompt in enumerate(prompts, 1):
        size += len(prompt.text)
        if end - first == LOOKUP_ROWS or size > LOOKUP_CHARACTERS or end == len(prompts):
            yield first, prompts[first:end]
            first, size = end, 0


@dataclass(frozen=True)
class Pace:
    concurrency: int
    budget: Budget | None
    resume: bool

    def __post_init__(self) -> None:
        if not isinstance(self.concurrency, int) or not 1 <= self.concurrency <= MOST_AT_ONCE:
            raise TimonError("invalid", f"concurrency is a whole number from 1 to {MOST_AT_ONCE}.")


class _RowWatcher(Watcher):
    def __init__(self, show: Callable[[Part], None]) -> None:
        self._show = show

    def part(self, part: Part) -> None:
        if isinstance(part, NoticePart | RequestPart):
            self._show(part)


class Map:
    def __init__(
        self,
        route: Route,
        agent: str,
        rows: Any,
        template: str,
        errand: Errand,
        pace: Pace,
        on_request: OnRequest,
        quiet: bool,
        **settings: Any,
    ) -> None:
        frame = (
            rows.to_frame("value" if rows.name is None else rows.name)
            if isinstance(rows, pandas.Series)
            else rows
        )
        if not isinstance(frame, pandas.DataFrame):
            raise TimonError(
                "invalid", f"map takes a DataFrame or a Series first, not a {type(rows).__name__}."
            )
        if len(frame) > MOST_ROWS:
            raise TimonError("quota", f"A map has {MOST_ROWS:,} rows at most. Split the DataFrame.")
        self._results = MapResults(frame.index, errand.output)
        self._agent, self._errand, self._pace, self._settings = agent, errand, pace, settings
        self._prompts = _with_variants(prompts_for(frame, template), cached=errand.cache != "off")
        self._waiting: deque[int] = deque()
        self._counting = threading.Lock()
        self._view = map_view_for_here(route, quiet)
        self._turns = Turns(route, errand, on_request, self._view)
        self.progress, self.foreground = Progress(len(frame), errand.cache != "off"), self._turns.foreground
        self._reuses = errand.cache == "use" or (errand.cache == "off" and pace.resume)
        if not self._reuses:
            setting = "cache" if errand.cache == "refresh" else "resume"
            self.progress.again = f"Run it again, with {setting}=True,"

    def work(self) -> pandas.DataFrame:
        api, following = self._turns.api, self._turns.following
        batch_id = api.client.open_batch(self._agent, budget=self._pace.budget).id
        close = partial(following.client.close_batch, batch_id)
        self.foreground.at_the_end(partial(self._view.end, self.progress))
        with self.foreground.stopped_by(close), self._errand.uploaded(api) as arguments:
            self.foreground.call(self._view.show, self.progress)
            if self._reuses:
                self._take_recorded(arguments)
            self._waiting.extend(
                number for number in range(len(self._prompts)) if number not in self._results
            )
            settings = {**self._errand.lineage, **self._settings, "origin": "map", "batch_id": batch_id}
            # Finished rows are always recorded, so that another run can pick up where this one ends.
            start = partial(following.missions.spawn, self._agent, **arguments, **settings, cache="refresh")
            workers = [
                in_thread(partial(self._take_rows, start, close)) for _ in range(self._pace.concurrency)
            ]
            wait(workers)
            for worker in workers:
                worker.result()
        with suppress(TimonError):
            close()
            if self.progress.done == self.progress.rows and self._errand.cache == "off":
                following.cache.clear(mission_ids=self._results.mission_ids)
        return self._results.frame(self.progress.stopped)

    def _take_recorded(self, arguments: dict[str, Any]) -> None:
        """First, so that a run which stops early still returns every row that was paid for."""

        def keep(first: int, turns: list[RecordedTurn]) -> None:
            for turn in filter(self._still_counts, turns):
                with suppress(InvalidResult):
                    self._results.put(first + turn.position, reply_of(turn, self._errand.output))
                    self.progress.done += 1
                    self.progress.recorded += 1
            self._view.show(self.progress)

        look_up = partial(
            self._turns.following.client.recorded, self._agent, offer=self._errand.servant.offer
        )
        for first, prompts in _in_pieces(self._prompts):
            self.foreground.call(keep, first, look_up(prompts, **arguments, **self._settings))

    def _still_counts(self, turn: RecordedTurn) -> bool:
        return (
            self._errand.cache == "use" or not turn.ended_at or datetime.now(UTC) - turn.ended_at < RESUMABLE
        )

    def _take_rows(self, start: Start, close: "partial[None]") -> None:
        watcher = _RowWatcher(partial(self.foreground.post, self._show))
        with self.foreground.stopped_by(close):
            while self.progress.stopped is None:
                try:
                    prompt = self._prompts[number := self._waiting.popleft()]
                except IndexError:
                    return
                try:
                    self._done(
                        number, self._turns.one(partial(start, prompt.text, variant=prompt.variant), watcher)
                    )
                except TimonError as error:
                    self._failed(number, error)
                self.foreground.post(self._view.show, self.progress)

    def _show(self, part: Part) -> None:
        if line := warning_line(part):
            self.progress.note(line)
        self._view.part(part)

    def _done(self, number: int, reply: Reply) -> None:
        with self._counting:
            self._results.put(number, reply)
            self.progress.done += 1
            self.progress.spend(reply)

    def _failed(self, number: int, error: TimonError) -> None:
        reply = error.reply if isinstance(error, TurnInterrupted | InvalidResult) else None
        with self._counting:
            self._results.fail(number, error, reply)
            if reply is not None:
                self.progress.spend(reply)
            if self.foreground.interrupted:
                return
            if ends_the_batch(error):
                self.progress.stopped = self.progress.stopped or (reply and reply.detail) or error.message
            else:
                self.progress.failed += 1
