"""`lab.skills`: the operations, and evaluation."""

import asyncio

from timon_lab.api.awaitable import AsyncSkillsApi
from timon_lab.api.blocking import SkillsApi
from timon_lab.api.wire import AsyncCall, Call
from timon_lab.model.reads import TrialPlan

from .errands import AnyBudget, budget_of
from .evaluation.cases import Cases, Descriptions
from .evaluation.job import Job
from .evaluation.result import Evaluation
from .foreground import interrupted_as
from .transport import Route


class Skills(SkillsApi):
    def __init__(self, call: Call, route: Route) -> None:
        super().__init__(call)
        self._route = route

    def evaluate(
        self,
        id: str,
        *,
        agent: str,
        cases: Cases,
        descriptions: Descriptions = None,
        runs: int = 3,
        concurrency: int = 4,
        budget: AnyBudget = None,
        model: str | None = None,
        thinking: str | None = None,
        quiet: bool = False,
    ) -> Evaluation:
        """Measure how often an agent reads a skill when it should, and when it should not.

        `cases` are such as {"Plot sales by month": True, "Fix this import": False}. Each runs `runs` times
        under each of `descriptions` (None is the skill's own), in a read-only mission. What that will spend
        is printed first, and `budget` caps it. The skill's file is left alone.
        """
        job = Job(
            self._route,
            id,
            agent,
            cases,
            descriptions,
            runs,
            concurrency=concurrency,
            budget=budget_of(budget),
            model=model,
            thinking=thinking,
            quiet=quiet,
        )
        with interrupted_as(lambda: f"The evaluation was stopped: {job.progress.headline}."):
            return job.foreground.run(job.work)

    def estimate(
        self,
        id: str,
        *,
        agent: str,
        cases: Cases,
        descriptions: Descriptions = None,
        runs: int = 3,
        model: str | None = None,
    ) -> TrialPlan:
        """What `evaluate` would spend. Nothing is started."""
        job = Job(self._route, id, agent, cases, descriptions, runs, model=model, quiet=True)
        return job.plan()


class AsyncSkills(AsyncSkillsApi):
    def __init__(self, call: AsyncCall, route: Route) -> None:
        super().__init__(call)
        self._route = route

    async def evaluate(
        self,
        id: str,
        *,
        agent: str,
        cases: Cases,
        descriptions: Descriptions = None,
        runs: int = 3,
        concurrency: int = 4,
        budget: AnyBudget = None,
        model: str | None = None,
        thinking: str | None = None,
        quiet: bool = False,
    ) -> Evaluation:
        """Measure how often an agent reads a skill when it should, and when it should not.

        `cases` are such as {"Plot sales by month": True, "Fix this import": False}. Each runs `runs` times
        under each of `descriptions` (None is the skill's own), in a read-only mission. What that will spend
        is printed first, and `budget` caps it. The skill's file is left alone.
        """
        job = Job(
            self._route,
            id,
            agent,
            cases,
            descriptions,
            runs,
            concurrency=concurrency,
            budget=budget_of(budget),
            model=model,
            thinking=thinking,
            quiet=quiet,
        )
        return await job.foreground.run_async(job.work)

    async def estimate(
        self,
        id: str,
        *,
        agent: str,
        cases: Cases,
        descriptions: Descriptions = None,
        runs: int = 3,
        model: str | None = None,
    ) -> TrialPlan:
        """What `evaluate` would spend. Nothing is started."""
        job = Job(self._route, id, agent, cases, descriptions, runs, model=model, quiet=True)
        return await asyncio.to_thread(job.plan)
