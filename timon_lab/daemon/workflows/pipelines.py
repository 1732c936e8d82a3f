"""Pipelines and their runs. A run opens all its tasks at once, and from then on only watches the board."""

import asyncio
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.waiting import set_within
from timon_lab.daemon.kanban.intake import Draft
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.kanban.work import Work
from timon_lab.daemon.store.database import Connection
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import Event, TaskEvent
from timon_lab.model.pipelines import PipelineRun, PipelineRunCard, PipelineStatus, PipelineStep, StepRun
from timon_lab.model.tasks import ENDED

from . import templates
from .agent_nodes import cancel_task, held_up, require_fits_a_task
from .denials import require_not_denied
from .shelf import Shelf, Shelved
from .sponsor import Sponsor
from .steps import in_order, status_of
from .values import INPUT_BYTES, require_small

RETRY_SECONDS = 2.0
GATHER_SECONDS = 0.05


class StoredPipeline(Shelved):
    description: str = ""
    project: str | None = None
    steps: list[PipelineStep]
    agents: dict[str, str] = {}
    """IDs, by the names in the steps."""


class StoredPipelineRun(BaseModel):
    id: str
    pipeline_id: str
    sponsor: Sponsor
    status: PipelineStatus = "running"
    input: dict[str, Any] = {}
    steps: list[StepRun]
    """As they were last seen, without their results."""
    started_at: datetime
    ended_at: datetime | None = None


class Pipelines(Shelf[StoredPipeline]):
    def __init__(self, kanban: Kanban) -> None:
        self.kanban, self._board, self.agents = kanban, kanban.board, kanban.missions.around.agents
        super().__init__(self.agents, "pipeline", StoredPipeline)
        self._open: dict[str, StoredPipelineRun] = {}
        self._run_ids: set[str] = set()
        self._touched: set[str] = set()
        """Runs that may have ended, and one of whose tasks may have been reopened since."""
        self._watcher: asyncio.Future[None] | None = None
        self.on_start: list[Callable[[PipelineRun, Sponsor], None]] = []
        self.on_end: list[Callable[[PipelineRun, Sponsor], None]] = []

    async def load(self) -> None:
        await super().load()
        for row in await self._store.rows("FROM store.pipeline_runs WHERE status IN ('running', 'blocked')"):
            self._open[row["id"]] = StoredPipelineRun.model_validate_json(row["data"])
        self._run_ids = {row["id"] for row in await self._store.rows("SELECT id FROM store.pipeline_runs")}

    def resume(self) -> None:
        self._touched |= self._run_ids & {task.batch_id for task in self._board.open.values()}
        self.agents.events.on_event.append(self._hear)
        self._watcher = in_background(self._watch())

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])

    def steps_of(self, pipeline: StoredPipeline) -> list[PipelineStep]:
        """With the names that their agents have now."""
        names = {old: self.name_of(key) or old for old, key in pipeline.agents.items()}
        return [step.model_copy(update={"agent": names.get(step.agent or "")}) for step in pipeline.steps]

    async def follow_rename(self, agent: Agent, old_name: str) -> None:
        async with self.changing:
            for pipeline in self.all():
                if (agents := self.passed_to(agent, old_name, pipeline.agents)) != pipeline.agents:
                    await self.keep(pipeline.model_copy(update={"agents": agents}))

    def tasks_for(
        self, caller: Principal, pipeline: StoredPipeline, given: Mapping[str, Any] | None
    ) -> dict[str, Work]:
        """By step. Saves nothing. Without input, it only checks that the caller could add them."""
        require_not_denied(self.agents, caller, "task", "add tasks through a pipeline")
        steps = {each.id: each for each in self.steps_of(pipeline)}
        # A null is no input, as for a workflow.
        scope = {templates.INPUT: {name: it for name, it in (given or {}).items() if it is not None}}
        if given is not None:
            require_small(given, "The input", INPUT_BYTES)
            if lacking := templates.missing([each.prompt for each in steps.values()], scope):
                names = ", ".join(path.partition(".")[2] for path in lacking[:10])
                raise TimonError("invalid", f"{pipeline.name} needs more input. Give: {names}.")
        tasks: dict[str, Work] = {}
        for step in (steps[key] for key in in_order(pipeline.steps)):
            try:
                draft = Draft(
                    title=f"{pipeline.name}: {step.id}",
                    body=require_fits_a_task(templates.as_prompt(step.prompt, scope, "the pipeline's input")),
                    project=pipeline.project,
                    type=step.type,
                    assignee=step.agent,
                    after=[tasks[each].id for each in step.deps_on],
                )
                tasks[step.id] = self.kanban.intake.prepare(caller, draft, {t.id: t for t in tasks.values()})
            except TimonError as error:
                raise TimonError(error.code, f"Step {step.id}: {error.message}") from None
        return tasks

    async def start(self, caller: Principal, name: str, given: dict[str, Any]) -> PipelineRun:
        async with self.changing:
            tasks = self.tasks_for(caller, pipeline := self.runnable(name), given)
            run = StoredPipelineRun(
                id=new_id(),
                pipeline_id=pipeline.id,
                sponsor=Sponsor.of(caller, self.agents),
                input=masker.within(given),
                steps=[StepRun(id=s.id, deps_on=s.deps_on, task_id=tasks[s.id].id) for s in pipeline.steps],
                started_at=now(),
            )
            for task in tasks.values():
                task.batch_id = run.id
            # In one commit, so that a crash leaves all of a run's tasks or none.
            await self._save(run, [[each.id, each.model_dump_json()] for each in tasks.values()])
            for task in tasks.values():
                self.kanban.intake.admit(task)
            self._open[run.id] = run
            self._run_ids.add(run.id)
            started = self.whole(self._seen_now(run))
            for listener in self.on_start:
                listener(started, run.sponsor)
            return started

    async def read(self, run_id: str) -> StoredPipelineRun:
        await self._follow()
        saved = StoredPipelineRun.model_validate_json((await self.run_row(run_id))["data"])
        if saved.ended_at and not self._seen_now(saved).ended_at:
            # Someone has reopened one of its tasks.
            self._touched.add(saved.id)
            await self._follow()
        return self._open.get(saved.id, saved)

    async def cancel(self, caller: Principal, run: StoredPipelineRun) -> None:
        if run.ended_at:
            raise TimonError("conflict", f"The run {run.id} has ended already.")
        # Those that wait go first, so that the end of one starts no other.
        for step in sorted(run.steps, key=lambda each: each.status == "running"):
            await cancel_task(self.kanban, caller, step.task_id)

    async def delete(self, pipeline: StoredPipeline) -> None:
        await self.remove(pipeline, "pipeline_runs")
        self._open = {key: run for key, run in self._open.items() if run.pipeline_id != pipeline.id}

    def card(self, run: StoredPipelineRun) -> PipelineRunCard:
        return PipelineRunCard(
            **run.model_dump(include=set(PipelineRunCard.model_fields)),
            pipeline=self.named(run.pipeline_id).name,
            owner=run.sponsor.account,
            started_by=run.sponsor.shown(self.agents),
        )

    def whole(self, run: StoredPipelineRun) -> PipelineRun:
        def shown(step: StepRun) -> StepRun:
            task = self._board.tasks.get(step.task_id)
            return step.model_copy(update={"agent": task.assignee, "result": task.result} if task else {})

        return PipelineRun(**dict(self.card(run)), input=run.input, steps=list(map(shown, run.steps)))

    def _seen_now(self, run: StoredPipelineRun) -> StoredPipelineRun:
        def seen(step: StepRun) -> StepRun:
            if (task := self._board.tasks.get(step.task_id)) is None:
                status = step.status if step.status in ENDED else "cancelled"
                return step.model_copy(update={"status": status, "detail": "Its task was deleted."})
            detail = self._held_up(task)
            if (step.status, step.detail, step.agent) == (task.status, detail, task.assignee):
                return step
            return step.model_copy(update={"status": task.status, "detail": detail, "agent": task.assignee})

        status = status_of(steps := list(map(seen, run.steps)))
        ended_at = (run.ended_at or now()) if status in ENDED else None
        return run.model_copy(update={"steps": steps, "status": status, "ended_at": ended_at})

    def _held_up(self, task: Work) -> str | None:
        before = [self._board.tasks[each] for each in task.after] if task.status == "ready" else []
        if lost := next((each for each in before if each.status == "cancelled"), None):
            return f"It waits for “{lost.title}”, which was cancelled. Reopen that, or cancel the run."
        if task.ended or any(each.status != "done" for each in before):
            return None
        return held_up(task, self._board.at_work(task))

    async def _save(self, run: StoredPipelineRun, tasks: list[list[str]]) -> None:
        row = [run.id, run.pipeline_id, run.status, run.started_at, run.model_dump_json()]

        def write(connection: Connection) -> None:
            connection.execute("INSERT OR REPLACE INTO store.pipeline_runs VALUES (?, ?, ?, ?, ?)", row)
            if tasks:
                connection.executemany("INSERT OR IGNORE INTO store.tasks VALUES (?, ?)", tasks)
                self.drop_old_runs(connection, run.pipeline_id)

        await self._store.write(write)
        self.announce()

    def _hear(self, event: Event) -> None:
        task = self._board.tasks.get(event.task_id) if isinstance(event, TaskEvent) else None
        if task and task.batch_id in self._run_ids:
            self._touched.add(task.batch_id)
            self._board.stir()

    async def _reopen(self, run_id: str) -> None:
        for row in await self._store.rows("SELECT data FROM store.pipeline_runs WHERE id = ?", [run_id]):
            saved = StoredPipelineRun.model_validate_json(row["data"])
            if self._seen_now(saved).status != saved.status:
                self._open[run_id] = saved.model_copy(update={"ended_at": None})

    async def _follow(self) -> None:
        async with self.changing:
            for run_id in list(self._touched):
                if run_id not in self._open:
                    await self._reopen(run_id)
                self._touched.remove(run_id)
            for before in list(self._open.values()):
                if (run := self._seen_now(before)) == before:
                    continue
                await self._board.commit()
                await self._save(run, [])
                self._open[run.id] = run
                if run.ended_at:
                    del self._open[run.id]
                    for listener in self.on_end:
                        listener(self.whole(run), run.sponsor)

    async def _watch(self) -> None:
        while True:
            stirred, patience = self._board.stirred, None
            try:
                await self._follow()
            except TimonError:
                patience = RETRY_SECONDS
            await set_within(patience, stirred)
            if self._open:
                await asyncio.sleep(GATHER_SECONDS)
