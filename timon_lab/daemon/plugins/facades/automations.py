from builtins import list as List
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from timon_lab.model.automations import (
    Action,
    AgentTaskType,
    AutomationRun,
    EventName,
    Rehearsal,
    Routine,
    SavedTrigger,
    Trigger,
    TriggerFilter,
)
from timon_lab.model.pipelines import Pipeline, PipelineRun, PipelineStep
from timon_lab.model.plugin_api import PipelineOutline, TriggerOutline
from timon_lab.model.workflows import WorkflowCard, WorkflowRun

from .base import Facade

Json = Mapping[str, Any]


class RoutineOptions(TypedDict, total=False):
    timezone: str | None
    project: str | None
    task_type: AgentTaskType | None
    enabled: bool | None


class RoutineChanges(RoutineOptions, total=False):
    new_name: str | None
    agent: str | None
    cron: str | None
    prompt: str | None


class TriggerOptions(TypedDict, total=False):
    cron: str | None
    timezone: str | None
    event: EventName | None
    slug: str | None
    auth: Literal["standard", "github", "bearer"] | None
    filters: Sequence[TriggerFilter | Json] | None
    enabled: bool | None


class RoutinesFacade(Facade):
    async def list(self) -> List[Routine]:
        """List the routines, with their next runs."""
        return await self._call(List[Routine], "routine.list")

    async def create(
        self, name: str, *, agent: str, cron: str, prompt: str, **options: Unpack[RoutineOptions]
    ) -> Routine:
        """Have a task opened for an agent on a schedule."""
        given = {"name": name, "agent": agent, "cron": cron, "prompt": prompt}
        return await self._call(Routine, "routine.create", **given, **options)

    async def update(self, name: str, **changes: Unpack[RoutineChanges]) -> Routine:
        """Change what is given of a routine."""
        return await self._call(Routine, "routine.update", name=name, **changes)

    async def delete(self, name: str) -> None:
        """Delete a routine and its history. Its tasks stay."""
        await self._line.call("routine.delete", name=name)


class TriggersFacade(Facade):
    async def list(self) -> List[Trigger | TriggerOutline]:
        """List the triggers. Another's is an outline."""
        return await self._call(List[Trigger | TriggerOutline], "trigger.list")

    async def get(self, name: str) -> Trigger | TriggerOutline:
        """Read a trigger, without its secrets. Another's is an outline."""
        found: Trigger | TriggerOutline = await self._line.call("trigger.get", name=name)
        return found

    async def create(
        self, name: str, *, actions: Sequence[Action | Json], **options: Unpack[TriggerOptions]
    ) -> SavedTrigger:
        """Have actions run on a `cron`, an `event` or a webhook's `slug`. Secrets are returned this once."""
        return await self._call(SavedTrigger, "trigger.create", name=name, actions=actions, **options)

    async def disable(self, name: str) -> Trigger:
        """Switch a trigger off."""
        return await self._call(Trigger, "trigger.disable", name=name)

    async def remove(self, name: str) -> None:
        """Delete a trigger with its history and secrets."""
        await self._line.call("trigger.remove", name=name)

    async def test(self, name: str, payload: Json | None = None) -> Rehearsal:
        """Show which filters a payload passes, and the actions with it filled in. Nothing is run."""
        return await self._call(Rehearsal, "trigger.test", name=name, payload=payload)

    async def execute(self, name: str, payload: Json | None = None, *, force: bool = False) -> AutomationRun:
        """Run a trigger's actions now. Its filters hold, unless you `force` it."""
        return await self._call(AutomationRun, "trigger.execute", name=name, payload=payload, force=force)


class PipelinesFacade(Facade):
    async def list(self) -> List[Pipeline | PipelineOutline]:
        """List the pipelines. Another's is an outline."""
        return await self._call(List[Pipeline | PipelineOutline], "pipeline.list")

    async def get(self, name: str) -> Pipeline | PipelineOutline:
        """Read a pipeline. Another's is an outline."""
        found: Pipeline | PipelineOutline = await self._line.call("pipeline.get", name=name)
        return found

    async def create(
        self,
        name: str,
        *,
        steps: Sequence[PipelineStep | Json],
        project: str | None = None,
        description: str = "",
    ) -> Pipeline:
        """Save up to 25 steps, each with an `id`, `agent`, `prompt`, `type` and `deps_on`, and no more."""
        given = {"name": name, "steps": steps, "project": project, "description": description}
        return await self._call(Pipeline, "pipeline.create", **given)

    async def delete(self, name: str) -> None:
        """Delete a pipeline and the records of its runs. Their tasks stay."""
        await self._line.call("pipeline.delete", name=name)

    async def run(self, name: str, input: Json | None = None) -> PipelineRun:
        """Open one task for each step, and return at once."""
        return await self._call(PipelineRun, "pipeline.run", name=name, input=input)

    async def run_status(self, run_id: str) -> PipelineRun:
        """Read a run that the plugin started: for this account in a request, for itself in a job."""
        return await self._call(PipelineRun, "pipeline.run_status", run_id=run_id)


class WorkflowsFacade(Facade):
    async def list(self) -> List[WorkflowCard]:
        """List the published workflows, each with the input that it takes."""
        return await self._call(List[WorkflowCard], "workflow.list")

    async def get(self, name: str) -> WorkflowCard:
        """Read a published workflow's card."""
        return await self._call(WorkflowCard, "workflow.get", name=name)

    async def run(self, name: str, input: Json | None = None, *, key: str | None = None) -> WorkflowRun:
        """Start a run, and return at once. A second call with the same `key` returns the first one's run."""
        return await self._call(WorkflowRun, "workflow.run", name=name, input=input, key=key)

    async def status(self, run_id: str) -> WorkflowRun:
        """Read one of the calling account's runs."""
        return await self._call(WorkflowRun, "workflow.status", run_id=run_id)

    async def cancel(self, run_id: str) -> WorkflowRun:
        """Stop a run that the plugin started for the calling account."""
        return await self._call(WorkflowRun, "workflow.cancel", run_id=run_id)
