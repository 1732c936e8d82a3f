from datetime import datetime
from html import escape
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from .base import NO_MATH, Record, Records
from .tasks import TaskStatus, TaskType

PipelineStatus = Literal["running", "blocked", "done", "cancelled"]


class PipelineStep(Record):
    model_config = ConfigDict(extra="forbid")

    id: Annotated[str, Field(max_length=64)]
    agent: Annotated[str, Field(max_length=200)] | None = None
    """Without one, the task goes to the project's holder of the role."""
    prompt: Annotated[str, Field(max_length=30_000)]
    """It may hold `{{input.name}}`."""
    type: TaskType = "research"
    deps_on: Annotated[list[str], Field(max_length=100)] = []
    """The steps that it waits for, and whose results it is given."""


class Pipeline(Record):
    """Steps that are opened together as tasks. It is not the route of one code task."""

    headline = ("name", "enabled", "project", "input_keys", "last_status", "last_run_at", "description")

    id: str
    name: str
    description: str = ""
    project: str | None = None
    enabled: bool = True
    steps: list[PipelineStep]
    input_keys: list[str] = []
    last_status: PipelineStatus | None = None
    last_run_at: datetime | None = None
    creator: str
    plugin: str | None = None
    """The plugin that created it."""
    owner: str
    updated_at: datetime


class StepRun(Record):
    headline = ("id", "agent", "status", "task_id", "detail", "result")

    id: str
    deps_on: list[str] = []
    task_id: str
    agent: str | None = None
    status: TaskStatus = "ready"
    detail: str | None = None
    """What holds it up."""
    result: str | None = None


class PipelineRunCard(Record):
    headline = ("id", "pipeline", "status", "started_by", "started_at", "ended_at")

    id: str
    pipeline_id: str
    pipeline: str
    status: PipelineStatus = "running"
    """It is `blocked` when nothing moves until a person acts."""
    owner: str
    started_by: str
    started_at: datetime
    ended_at: datetime | None = None


class PipelineRun(PipelineRunCard):
    input: dict[str, Any] = {}
    steps: list[StepRun] = []

    def step(self, step_id: str) -> StepRun:
        return {each.id: each for each in self.steps}[step_id]

    def _repr_html_(self) -> str:
        title = escape(f"{self.pipeline}, run {self.id}: {self.status}")
        return f"<div {NO_MATH}><strong>{title}</strong></div>{Records(StepRun, self.steps)._repr_html_()}"
