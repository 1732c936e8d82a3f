"""Pipelines: steps that are opened together as tasks."""

from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label, Seconds
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import require_steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.kanban.intake import plain_text
from timon_lab.model.pipelines import Pipeline, PipelineRun, PipelineRunCard, PipelineStep

from .pipelines import Pipelines, StoredPipeline, StoredPipelineRun
from .run_operations import at_rest
from .sponsor import Sponsor
from .steps import checked_steps, input_keys

Description = Annotated[str, Field(max_length=1000)]


class PipelineOperations:
    def __init__(self, pipelines: Pipelines) -> None:
        self._pipelines, self._agents, self._missions = pipelines, pipelines.agents, pipelines.kanban.missions
        self._missions.prechecks["pipeline.run"] = lambda caller, given: pipelines.tasks_for(
            caller, pipelines.runnable(given["name"]), given.get("input") or {}
        )

    @operation("pipeline.list", right="kanban:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Pipeline]:
        """List the pipelines: saved sets of steps, each of which a run opens as a task."""
        last = await self._pipelines.last_runs()
        return [self.shown(each, last) for each in self._pipelines.all()]

    @operation("pipeline.get", right="kanban:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Pipeline:
        """Show a pipeline, with its steps and the input that they need."""
        return self.shown(self._pipelines.named(name), await self._pipelines.last_runs())

    @operation("pipeline.create", right="kanban:write", writes=True, callers="all")
    async def create(
        self,
        caller: Principal,
        name: Label,
        *,
        steps: list[PipelineStep],
        project: Label | None = None,
        description: Description = "",
    ) -> Pipeline:
        """Save up to 25 steps, each with an `id`, `agent`, `prompt`, task `type` and `deps_on`.

        A prompt may hold `{{input.name}}`. An agent names only agents that it orchestrates.
        """
        async with self._pipelines.changing:
            own = {"id": new_id(), "name": self._pipelines.free_name(name), "updated_at": now()}
            blank = StoredPipeline(**own, creator=Sponsor.of(caller, self._agents), steps=[])
            return await self._keep(caller, blank, steps, project, description)

    @operation("pipeline.update", right="kanban:write", writes=True, callers="all")
    async def update(
        self,
        caller: Principal,
        name: Label,
        *,
        steps: list[PipelineStep] | None = None,
        project: Label | None = None,
        description: Description | None = None,
    ) -> Pipeline:
        """Change what is given of a pipeline. An empty `project` clears it.

        Runs in progress keep their tasks. An agent changes only those that it created.
        """
        async with self._pipelines.changing:
            old = self._own(caller, name)
            return await self._keep(
                caller,
                old,
                self._pipelines.steps_of(old) if steps is None else steps,
                old.project if project is None else project,
                old.description if description is None else description,
            )

    @operation("pipeline.enable", right="kanban:write", writes=True)
    async def enable(self, caller: Principal, name: Label) -> Pipeline:
        """Let a pipeline be run again."""
        return await self._switch(caller, name, True)

    @operation("pipeline.disable", right="kanban:write", writes=True)
    async def disable(self, caller: Principal, name: Label) -> Pipeline:
        """Refuse new runs of a pipeline. Those in progress go on."""
        return await self._switch(caller, name, False)

    @operation("pipeline.delete", right="kanban:write", writes=True, callers="all")
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a pipeline and the records of its runs. Their tasks stay, and go on."""
        async with self._pipelines.changing:
            await self._pipelines.delete(self._own(caller, name))

    @operation("pipeline.run", right="kanban:write", writes=True, callers="all")
    async def run(self, caller: Principal, name: Label, input: dict[str, Any] | None = None) -> PipelineRun:
        """Open one task for each step, and return at once. If any step is refused, no task opens.

        The `input` has 64 KiB at most. A step is given the results of those that it depends on.
        """
        return await self._pipelines.start(caller, name, input or {})

    @operation("pipeline.run_status", right="kanban:read", callers="all", aliases=("pipeline status",))
    async def run_status(self, caller: Principal, run_id: Label) -> PipelineRun:
        """Show a run, with each step's task, status and result. An agent sees the runs that it started."""
        return self._pipelines.whole(await self._read(caller, run_id))

    @operation("pipeline.wait", right="kanban:read", callers="all")
    async def wait(self, caller: Principal, run_id: Label, *, timeout: Seconds = 45) -> PipelineRun:
        """Wait until a run ends or is blocked, or the timeout passes, and return it as it is."""
        return await at_rest(
            self._pipelines.kanban, caller, "pipelines", lambda: self.run_status(caller, run_id), timeout
        )

    @operation("pipeline.runs", right="kanban:read", callers="all")
    async def list_runs(
        self, caller: Principal, name: Label | None = None, *, limit: Count = 50
    ) -> list[PipelineRunCard]:
        """List the runs of a pipeline, or of all, the newest first."""
        rows = await self._pipelines.run_rows(name, caller.agent_id, limit)
        return [self._pipelines.card(StoredPipelineRun.model_validate_json(row["data"])) for row in rows]

    @operation("pipeline.cancel", right="kanban:write", writes=True, callers="all")
    async def cancel(self, caller: Principal, run_id: Label) -> PipelineRun:
        """Cancel the open tasks of a run."""
        run = await self._read(caller, run_id)
        require_steers(caller, run.sponsor.account, f"The run {run.id}")
        await self._pipelines.cancel(caller, run)
        return await self.run_status(caller, run_id)

    def _own(self, caller: Principal, name: str) -> StoredPipeline:
        """A person runs theirs with their own rights, so no agent puts words in it."""
        pipeline = self._pipelines.named(name)
        pipeline.creator.require_is(caller, "change a pipeline that it did not create")
        if caller.kind != "plugin":
            require_steers(caller, pipeline.creator.account, f"The pipeline {pipeline.name}")
        return pipeline

    async def _read(self, caller: Principal, run_id: str) -> StoredPipelineRun:
        run = await self._pipelines.read(run_id)
        run.sponsor.require_is(caller, "see or stop a run that it did not start")
        return run

    async def _keep(
        self,
        caller: Principal,
        old: StoredPipeline,
        steps: list[PipelineStep],
        project: str | None,
        description: str,
    ) -> Pipeline:
        steps = checked_steps(steps)
        changes = {
            "steps": steps,
            "agents": {each.agent: self._agents.named(each.agent).id for each in steps if each.agent},
            "project": self._agents.projects.named(project).name if project else None,
            "description": plain_text(description),
            "updated_at": now(),
        }
        self._pipelines.tasks_for(caller, pipeline := old.model_copy(update=changes), None)
        return await self.get(caller, (await self._pipelines.keep(pipeline)).id)

    async def _switch(self, caller: Principal, name: str, enabled: bool) -> Pipeline:
        async with self._pipelines.changing:
            changes = {"enabled": enabled, "updated_at": now()}
            pipeline = await self._pipelines.keep(self._own(caller, name).model_copy(update=changes))
            return await self.get(caller, pipeline.id)

    def shown(self, pipeline: StoredPipeline, last_runs: dict[str, dict[str, Any]]) -> Pipeline:
        return Pipeline(
            **pipeline.model_dump(include={"id", "name", "description", "project", "enabled", "updated_at"}),
            **last_runs.get(pipeline.id, {}),
            steps=self._pipelines.steps_of(pipeline),
            input_keys=input_keys(pipeline.steps),
            creator=pipeline.creator.shown(self._agents),
            owner=pipeline.creator.account,
            plugin=pipeline.creator.plugin,
        )
