from datetime import datetime
from html import escape
from typing import Any, Literal

from .base import NO_MATH, Record, Records

ValueType = Literal["string", "number", "integer", "boolean", "object", "array", "any"]
NodeKind = Literal["agent", "task", "notebook", "sql", "condition", "approval", "notify", "webhook"]
NodeState = Literal["pending", "running", "waiting", "done", "failed", "skipped", "cancelled"]
WorkflowStatus = Literal["running", "waiting", "done", "failed", "cancelled"]
RUN_ENDED: tuple[WorkflowStatus, ...] = ("done", "failed", "cancelled")


class WorkflowField(Record):
    """An input or an output."""

    name: str
    type: ValueType = "any"
    description: str = ""
    required: bool = True
    default: Any = None
    choices: list[Any] = []


class DraftProblem(Record):
    line: int
    message: str


class WorkflowNode(Record):
    id: str
    kind: NodeKind
    line: int
    summary: str
    """Its agent, notebook, host or title."""
    outputs: list[WorkflowField] = []


class WorkflowEdge(Record):
    source: str
    target: str
    label: Literal["yes", "no"] | None = None
    """The answer of a condition or an approval on which `target` runs."""


class WorkflowGraph(Record):
    """What a workflow's YAML says, as far as it can be read."""

    description: str = ""
    input: list[WorkflowField] = []
    outputs: list[WorkflowField] = []
    nodes: list[WorkflowNode] = []
    edges: list[WorkflowEdge] = []
    problems: list[DraftProblem] = []
    """A draft with any cannot be published."""


class WorkflowCard(Record):
    headline = ("name", "version", "enabled", "unpublished", "last_status", "last_run_at", "description")

    id: str
    name: str
    description: str = ""
    enabled: bool = True
    version: int | None = None
    """The published one, which runs use. None until it is first published."""
    unpublished: bool = True
    """The draft differs from that version."""
    input: list[WorkflowField] = []
    """What the published version takes."""
    last_status: WorkflowStatus | None = None
    last_run_at: datetime | None = None
    waiting: int = 0
    """Its runs that wait for a person."""
    owner: str
    updated_at: datetime


class Workflow(WorkflowCard):
    draft: str
    revision: int
    """Counts the draft's changes. Pass it on to be sure that you save over, or publish, what you read."""
    edited_by: str
    folder: str
    """Where its notebooks' paths start from."""
    problems: list[DraftProblem] = []


class WorkflowVersion(Record):
    headline = ("version", "published_by", "published_at")

    workflow: str
    version: int
    text: str
    published_by: str
    published_at: datetime


class Publication(Record):
    workflow: str
    version: int
    secret: str | None = None
    """What signs the workflow's webhook calls. It is given this once."""


class NodeRun(Record):
    headline = ("id", "kind", "state", "detail", "output")

    id: str
    kind: NodeKind
    state: NodeState = "pending"
    detail: str | None = None
    """Why it failed, waits or was skipped."""
    input: dict[str, Any] | None = None
    """Its settings, with the placeholders filled."""
    output: dict[str, Any] | None = None
    agent: str | None = None
    mission_id: str | None = None
    task_id: str | None = None
    notebook: str | None = None
    """The path of the executed copy."""
    started_at: datetime | None = None
    ended_at: datetime | None = None


class WorkflowRunCard(Record):
    headline = ("id", "workflow", "version", "status", "started_by", "started_at", "detail")

    id: str
    workflow_id: str
    workflow: str
    version: int
    status: WorkflowStatus = "running"
    """It is `waiting` when nothing moves until a person acts."""
    detail: str | None = None
    owner: str
    started_by: str
    started_at: datetime
    ended_at: datetime | None = None


class WorkflowRun(WorkflowRunCard):
    input: dict[str, Any] = {}
    outputs: dict[str, Any] = {}
    nodes: list[NodeRun] = []
    edges: list[WorkflowEdge] = []

    def node(self, node_id: str) -> NodeRun:
        return {each.id: each for each in self.nodes}[node_id]

    def _repr_html_(self) -> str:
        title = f"{self.workflow}, version {self.version}, run {self.id}: {self.status}"
        lines = [self.detail, *(f"{name} = {value!r:.200}" for name, value in self.outputs.items())]
        rest = "".join(f"<div>{escape(line)}</div>" for line in lines if line)
        table = Records(NodeRun, self.nodes)._repr_html_()
        return f"<div {NO_MATH}><strong>{escape(title)}</strong>{rest}</div>{table}"


class ExecutedNotebook(Record):
    name: str
    text: str
    """The .ipynb file's JSON."""
