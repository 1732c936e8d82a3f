"""`lab.pipelines` and `lab.workflows`: the operations, with waits that outlast one request."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from timon_lab.api.awaitable import AsyncPipelinesApi, AsyncWorkflowsApi
from timon_lab.api.blocking import PipelinesApi, WorkflowsApi
from timon_lab.model.pipelines import PipelineRun
from timon_lab.model.workflows import WorkflowRun

from .replies import waits

R = TypeVar("R", PipelineRun, WorkflowRun)


def _at_rest(wait: Callable[..., R], run_id: str, timeout: float | None) -> R:
    for seconds in waits(timeout):
        if (run := wait(run_id, timeout=seconds)).status != "running":
            break
    return run


async def _once_at_rest(wait: Callable[..., Awaitable[R]], run_id: str, timeout: float | None) -> R:
    for seconds in waits(timeout):
        if (run := await wait(run_id, timeout=seconds)).status != "running":
            break
    return run


class Pipelines(PipelinesApi):
    def wait(self, run_id: str, *, timeout: float | None = None) -> PipelineRun:
        """Wait until a run ends or is blocked, or the timeout passes, and return it as it is."""
        return _at_rest(super().wait, run_id, timeout)


class AsyncPipelines(AsyncPipelinesApi):
    async def wait(self, run_id: str, *, timeout: float | None = None) -> PipelineRun:
        """Wait until a run ends or is blocked, or the timeout passes, and return it as it is."""
        return await _once_at_rest(super().wait, run_id, timeout)


class Workflows(WorkflowsApi):
    def wait(self, run_id: str, *, timeout: float | None = None) -> WorkflowRun:
        """Wait until a run ends or waits for a person, or the timeout passes, and return it as it is."""
        return _at_rest(super().wait, run_id, timeout)


class AsyncWorkflows(AsyncWorkflowsApi):
    async def wait(self, run_id: str, *, timeout: float | None = None) -> WorkflowRun:
        """Wait until a run ends or waits for a person, or the timeout passes, and return it as it is."""
        return await _once_at_rest(super().wait, run_id, timeout)
