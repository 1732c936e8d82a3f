"""Holds a mission to its budgets, and to the limits on silence and on model turns."""

import asyncio
from collections.abc import Callable

from timon_lab.daemon.agents.stages import turn_limit
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.budgets.gauges import MEASURES, SPENDING, Gauge, Measure, Spent
from timon_lab.daemon.budgets.places import Place

from .journal import Journal
from .surroundings import Surroundings
from .turn_limit import TurnCount


class Guard:
    def __init__(
        self,
        around: Surroundings,
        journal: Journal,
        runs: int,
        warn: Callable[[str], None],
        interrupt: Callable[[Interrupted], None],
    ) -> None:
        self._around, self._journal, self._warn, self._interrupt = around, journal, warn, interrupt
        self._runs, self._turns = runs, TurnCount()
        self._charged = Spent.of(journal.mission)
        self._warned: set[tuple[str, str]] = set()
        self._loop = asyncio.get_running_loop()
        self._last_sign = 0.0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def spent(self) -> Spent:
        return self._around.ledger.spent_by(self._journal.mission, self._runs)

    def start_turn(self, place: Place) -> None:
        """Raises `Interrupted` if a budget has no room for it."""
        if overrun := self.unmeasured(self._journal.mission.backend) or self.overrun(MEASURES):
            raise overrun
        self._runs += 1
        mission = self._journal.mission
        counted = self._around.backends.get(mission.backend).describe().capabilities.counts_turns
        limit = turn_limit(self._around.agents.with_id(mission.agent_id), mission.stage)
        self._turns = TurnCount(None if counted else limit)
        self._around.ledger.charge(self._journal.mission, Spent(runs=1))
        self._warn_if_near()
        self.heard()
        self._watch(place)

    def end_turn(self, unpriced: bool) -> None:
        if self._timer is None:
            return
        self._timer.cancel()
        self._timer = None
        if unpriced and self._charged.tokens:
            for gauge in filter(lambda gauge: gauge.counts_only_money, self._gauges()):
                self._warn_once(
                    gauge, "unpriced", f"No cost was reported, so {gauge.title} misses this turn."
                )

    def unmeasured(self, backend_name: str) -> Interrupted | None:
        backend = self._around.backends.get(backend_name).describe()
        blind = backend.capabilities.has_model and not backend.capabilities.cost
        for gauge in self._gauges():
            if blind and gauge.counts_only_money:
                why = f"{backend.title} reports no cost, so {gauge.title} cannot hold it."
                return Interrupted("budget", f"{why} Give that budget a limit in tokens too.")
        return None

    def overrun(self, measures: tuple[Measure, ...] = SPENDING) -> Interrupted | None:
        refusals = filter(None, (gauge.refusal(measures) for gauge in self._gauges()))
        return next((Interrupted("budget", refusal) for refusal in refusals), None)

    def heard(self) -> None:
        self._last_sign = self._loop.time()

    def between_steps(self) -> None:
        """Only here is a turn stopped: a model call under way is paid for, and may be the last."""
        if overrun := self.overrun():
            self._interrupt(overrun)

    def call_changed(self, call_id: str, running: bool) -> None:
        if reached := self._turns.hear(call_id, running):
            self._interrupt(reached)

    def usage_changed(self) -> None:
        before, self._charged = self._charged, Spent.of(self._journal.mission)
        self._around.ledger.charge(self._journal.mission, self._charged - before)
        self._warn_if_near()

    def _gauges(self) -> list[Gauge]:
        return self._around.ledger.gauges(self._journal.mission, self._runs)

    def _warn_if_near(self) -> None:
        for gauge in self._gauges():
            if warning := gauge.warning():
                self._warn_once(gauge, gauge.state, warning)

    def _warn_once(self, gauge: Gauge, topic: str, warning: str) -> None:
        if (said := (f"{gauge.title} {gauge.budget}", topic)) not in self._warned:
            self._warned.add(said)
            self._warn(warning)

    def _watch(self, place: Place) -> None:
        if not place.held:
            self.heard()
        limit = self._around.places.limits.silence_seconds
        left = self._last_sign + limit - self._loop.time()
        # Within seconds, so that a lowered limit holds for running turns too.
        self._timer = self._loop.call_later(min(max(left, 0.1), 5), self._watch, place)
        if left <= 0:
            fix = "Send a message to go on, or allow longer with `timon limit set --silence-seconds`."
            self._interrupt(Interrupted("stalled", f"The agent gave no sign for {limit:g} s. {fix}"))
