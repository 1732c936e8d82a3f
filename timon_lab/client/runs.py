"""`lab.pipelines` and `lab.workflows`: the operations, with waits that outlast one request."""

from functools import partial

from timon_lab.api.awaitable import AsyncPipelinesApi, AsyncWorkflowsApi
from timon_lab.api.blocking import PipelinesApi, WorkflowsApi
from timon_lab.model.pipelines import PipelineRun
from timon_lab.model.workflows import WorkflowRun

from .waits import until, until_async


def _rests(run: PipelineRun | WorkflowRun) -> bool:
    return run.status != "running"


class Pipelines(PipelinesApi):
    def wait(self, run_id: str, *, timeout: float | None = None) -> PipelineRun:
        """Wait until a run ends or is blocked, or the timeout passes, and return it as it is."""
        return until(_rests, partial(super().wait, run_id), timeout)


class AsyncPipelines(AsyncPipelinesApi):
    async def wait(self, run_id: str, *, timeout: float | None = None) -> PipelineRun:
        """Wait until a run ends or is blocked, or the timeout passes, and return it as it is."""
        return await until_async(_rests, partial(super().wait, run_id), timeout)


class Workflows(WorkflowsApi):
    def wait(self, run_id: str, *, timeout: float | None = None) -> WorkflowRun:
        """Wait until a run ends or waits for a person, or the timeout passes, and return it as it is."""
        return until(_rests, partial(super().wait, run_id), timeout)


class AsyncWorkflows(AsyncWorkflowsApi):
    async def wait(self, run_id: str, *, timeout: float | None = None) -> WorkflowRun:
        """Wait until a run ends or waits for a person, or the timeout passes, and return it as it is."""
        return await until_async(_rests, partial(super().wait, run_id), timeout)
