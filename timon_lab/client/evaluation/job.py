"""Running an evaluation's missions, some at a time."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial

from timon_lab.model.budgets import Budget
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission
from timon_lab.model.reads import TrialPlan
from timon_lab.text import printable

from ..foreground import Foreground, in_thread
from ..progress import Progress
from ..replies import TurnInterrupted, cause_of, ends_the_batch, is_over, reply_of
from ..transport import Route
from ..turns import api_for
from ..waits import until
from ..watchers import map_view_for_here, origin_here
from .cases import Cases, Descriptions, cases_of, descriptions_of
from .result import Evaluation, Run, announcement

MOST_MISSIONS = 10_000
MOST_AT_ONCE = 64


class Job:
    def __init__(
        self,
        route: Route,
        skill: str,
        agent: str,
        cases: Cases,
        descriptions: Descriptions,
        runs: int,
        *,
        concurrency: int = 4,
        budget: Budget | None = None,
        model: str | None = None,
        thinking: str | None = None,
        quiet: bool = False,
    ) -> None:
        self._cases, self._descriptions = cases_of(cases), descriptions_of(descriptions)
        for name, number, most in (("runs", runs, 1000), ("concurrency", concurrency, MOST_AT_ONCE)):
            if not isinstance(number, int) or not 1 <= number <= most:
                raise TimonError("invalid", f"{name} is a whole number from 1 to {most}.")
        if (missions := runs * len(self._cases) * len(self._descriptions)) > MOST_MISSIONS:
            raise TimonError(
                "quota", f"That is {missions:,} missions, and an evaluation has {MOST_MISSIONS:,} at most."
            )
        self._route, self._skill, self._agent, self._repeats = route, skill, agent, runs
        self._concurrency, self._budget, self._quiet = concurrency, budget, quiet
        self._model, self._thinking = model, thinking
        self._view, self._counting = map_view_for_here(route, quiet), threading.Lock()
        self._aside = sys.stdout if origin_here() == "cell" else sys.stderr
        self.foreground, self.progress = Foreground(), Progress(missions, unit="run", again=None)

    def plan(self) -> TrialPlan:
        return api_for(self._route).client.plan_trials(
            self._skill,
            self._agent,
            prompts=[case.prompt for case in self._cases],
            descriptions=[text or "" for text in self._descriptions.values()],
            runs=self._repeats,
            model=self._model,
        )

    def work(self) -> Evaluation:
        plan = self.plan()
        if not self._quiet:
            self.foreground.call(partial(print, printable(announcement(plan)), file=self._aside, flush=True))
        # Descriptions take turns, so that a run which ends early has tried each as often.
        runs = [
            Run(label, *case, number + 1)
            for number in range(self._repeats)
            for case in self._cases
            for label in self._descriptions
        ]
        self._api = api_for(self._route.for_a_turn())
        batch_id = self._api.client.open_batch(plan.agent, budget=self._budget).id
        close = partial(self._api.client.close_batch, batch_id)
        start = partial(
            self._api.client.start_trial,
            plan.skill,
            plan.agent,
            batch_id=batch_id,
            model=self._model,
            thinking=self._thinking,
        )
        self.foreground.at_the_end(partial(self._view.end, self.progress))
        with self.foreground.stopped_by(close):
            self.foreground.call(self._view.show, self.progress)
            take = partial(self._take_runs, deque(runs), start, close)
            for worker in wait([in_thread(take) for _ in range(self._concurrency)]).done:
                worker.result()
        with suppress(TimonError):
            close()
        for run in runs:
            if run.read is None and run.error is None:
                run.error = f"Not run. {self.progress.stopped}"
        return Evaluation(plan, self._descriptions, runs)

    def _take_runs(
        self, waiting: deque[Run], start: Callable[..., Mission], close: Callable[[], None]
    ) -> None:
        with self.foreground.stopped_by(close):
            while self.progress.stopped is None and not self.foreground.interrupted:
                try:
                    run = waiting.popleft()
                except IndexError:
                    return
                try:
                    self._perform(run, start)
                except TimonError as error:
                    self._failed(run, error)
                self.foreground.post(self._view.show, self.progress)

    def _perform(self, run: Run, start: Callable[..., Mission]) -> None:
        run.mission_id = start(run.prompt, description=self._descriptions[run.description]).id
        result = until(is_over, partial(self._api.missions.wait, run.mission_id), None)
        outcome = self._api.client.end_trial(self._skill.strip(), run.mission_id)
        with self._counting:
            self.progress.spend(result)
            # Raises for a turn that was interrupted. Keeping those that had read would flatter the rate.
            reply_of(result)
            run.read = outcome.read
            self.progress.done += 1

    def _failed(self, run: Run, error: TimonError) -> None:
        run.error = cause_of(error)
        with self._counting:
            if self.foreground.interrupted:
                return
            if ends_the_batch(error):
                detail = error.reply.detail if isinstance(error, TurnInterrupted) else None
                self.progress.stopped = self.progress.stopped or detail or error.message
            else:
                self.progress.failed += 1
