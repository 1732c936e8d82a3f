"""`agent.map`: a mission for each row, some at a time."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy
import pandas

from timon_lab.model.budgets import Budget
from timon_lab.model.errors import TimonError
from timon_lab.model.transcript import NoticePart, Part, RequestPart

from .errands import Errand
from .following import OnRequest, Watcher
from .foreground import in_thread
from .progress import Progress
from .replies import InvalidResult, Reply, TurnInterrupted
from .summaries import warning_line
from .templates import prompts_for
from .transport import Route
from .turns import Start, Turns
from .watchers import map_view_for_here

OWN_COLUMNS = ("mission_id", "error")
MOST_ROWS = 100_000
MOST_AT_ONCE = 64
Row = dict[str, Any]


def _ends_the_map(error: TimonError) -> bool:
    """Whether the other rows would only fail the same way."""
    if isinstance(error, TurnInterrupted):
        # A row that started and then met a budget may have met only its own.
        refused = error.reason == "budget" and error.reply.started_at is None
        return refused or error.reason in ("not_signed_in", "usage_limit", "restart")
    return error.code in ("not_found", "forbidden", "unavailable")


def _cause(error: TimonError) -> str:
    """Without the mission's ID in front, which is all that pandas would show."""
    if isinstance(error, TurnInterrupted):
        return f"{(error.reason or '').replace('_', ' ').capitalize()}: {error.reply.detail}"
    if isinstance(error, InvalidResult):
        return f"No result that fits: {error.reply.value_problem}\nWhat came: {error.came}"
    return error.message


def _typed(values: list[Any]) -> "pandas.Series[Any]":
    """Gaps would turn whole numbers into floats, and truth values into objects."""
    kinds = {type(value) for value in values}
    if kinds == {bool, type(None)} or (
        kinds == {int, type(None)} and all(abs(each or 0) < 2**63 for each in values)
    ):
        return pandas.Series(values, dtype="boolean" if bool in kinds else "Int64")
    return pandas.Series(numpy.fromiter(values, dtype=object, count=len(values))).infer_objects()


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
        **settings: str | None,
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
        self._fields = errand.output.fields if errand.output else None
        if taken := [name for name in self._fields or () if name in OWN_COLUMNS]:
            raise TimonError(
                "invalid", f"map adds a column {taken[0]!r} itself. Rename that field of the output."
            )
        self._columns = self._fields or ["value" if errand.output else "text"]
        self._agent, self._index, self._errand, self._settings = agent, frame.index, errand, settings
        self._pace = pace
        self._waiting = deque(enumerate(self._with_variants(prompts_for(frame, template))))
        self._rows: dict[int, Row] = {}
        self._counting = threading.Lock()
        self._view = map_view_for_here(route, quiet)
        self._turns = Turns(route, errand, on_request, self._view)
        self.progress, self.foreground = Progress(len(frame)), self._turns.foreground

    def work(self) -> pandas.DataFrame:
        api, following = self._turns.api, self._turns.following
        batch_id = api.client.open_batch(self._agent, budget=self._pace.budget).id
        close = partial(following.client.close_batch, batch_id)
        self.foreground.at_the_end(partial(self._view.end, self.progress))
        with self.foreground.stopped_by(close), self._errand.uploaded(api) as arguments:
            self.foreground.call(self._view.show, self.progress)
            # Finished rows are always recorded, so that another run can pick up where this one ends.
            reuse = self._errand.cache == "use" or (self._errand.cache == "off" and self._pace.resume)
            settings = {**self._errand.lineage, **self._settings, "origin": "map", "batch_id": batch_id}
            start = partial(following.missions.spawn, self._agent, **arguments, **settings)
            start = partial(start, cache="use" if reuse else "refresh")
            workers = [
                in_thread(partial(self._take_rows, start, close)) for _ in range(self._pace.concurrency)
            ]
            wait(workers)
            for worker in workers:
                worker.result()
        with suppress(TimonError):
            close()
        if self.progress.done == self.progress.rows and self._errand.cache == "off":
            following.cache.clear(mission_ids=[row["mission_id"] for row in self._rows.values()])
        return self._frame()

    def _with_variants(self, prompts: list[str]) -> list[tuple[str, str]]:
        """Rows with the same prompt each get a mission, and a map that is not cached shares no reply."""
        seen, kept = Counter[str](), "" if self._errand.cache != "off" else "unfinished map "
        variants = []
        for prompt in prompts:
            variants.append((prompt, f"{kept}{seen[prompt] or ''}"))
            seen[prompt] += 1
        return variants

    def _take_rows(self, start: Start, close: "partial[None]") -> None:
        with self.foreground.stopped_by(close):
            while self.progress.stopped is None:
                try:
                    number, (prompt, variant) = self._waiting.popleft()
                except IndexError:
                    return
                watcher = _RowWatcher(partial(self.foreground.post, self._show))
                try:
                    outcome: Reply | TimonError = self._turns.one(
                        partial(start, prompt, variant=variant), watcher
                    )
                except TimonError as error:
                    outcome = error
                with self._counting:
                    self._rows[number] = (
                        self._failed(outcome) if isinstance(outcome, TimonError) else self._done(outcome)
                    )
                self.foreground.post(self._view.show, self.progress)

    def _show(self, part: Part) -> None:
        if line := warning_line(part):
            self.progress.note(line)
        self._view.part(part)

    def _done(self, reply: Reply) -> Row:
        self.progress.done += 1
        self.progress.recorded += reply.cached
        if not reply.cached:
            self.progress.spend(reply)
        value = reply.value if self._errand.output else reply.text
        read = value.get if isinstance(value, Mapping) else partial(getattr, value)
        cells = {name: read(name) for name in self._fields} if self._fields else {self._columns[0]: value}
        return {**cells, "mission_id": reply.mission_id}

    def _failed(self, error: TimonError) -> Row:
        reply = error.reply if isinstance(error, TurnInterrupted | InvalidResult) else None
        if reply is not None:
            self.progress.spend(reply)
        if _ends_the_map(error):
            self.progress.stopped = self.progress.stopped or (reply and reply.detail) or error.message
        else:
            self.progress.failed += 1
        return {"mission_id": reply and reply.mission_id, "error": _cause(error)}

    def _frame(self) -> pandas.DataFrame:
        not_run = {"error": f"Not run. {self.progress.stopped}"}
        rows = [self._rows.get(number, not_run) for number in range(len(self._index))]
        columns = {name: _typed([row.get(name) for row in rows]) for name in self._columns}
        columns |= {
            name: pandas.Series([row.get(name) for row in rows], dtype=object) for name in OWN_COLUMNS
        }
        return pandas.DataFrame(columns).set_axis(self._index)
