from datetime import datetime
from typing import Any, Literal

from .agents import PermissionMode
from .base import Record

MissionState = Literal["queued", "working", "waiting", "turn_done", "interrupted", "closed"]
BUSY: tuple[MissionState, ...] = ("queued", "working", "waiting")
TurnState = Literal["queued", "working", "done", "interrupted"]
Reason = Literal[
    "stopped",
    "crashed",
    "restart",
    "stalled",
    "not_signed_in",
    "usage_limit",
    "budget",
    "turn_limit",
    "model_error",
]
Origin = Literal["chat", "cell", "cli", "api", "map", "agent", "evaluation", "task", "reader", "workflow"]
Stage = str
"""code, research, review, pick, merge, doc, mention, a column's, or auditor.STAGE."""
Caching = Literal["off", "use", "refresh"]


class Attachment(Record):
    """Something sent with a message: `text` is pasted into it; `data` or an `upload` is saved as a file."""

    name: str
    media_type: str = "text/plain"
    text: str | None = None
    data: str | None = None
    """Base64."""
    upload: str | None = None
    """The ID that `client.upload` gave."""
    note: str | None = None
    """What the agent is told about the file."""


class Usage(Record):
    """Tokens and money. None means that the backend did not say, which is not zero."""

    input_tokens: int | None = None
    """Everything the model read, cached or not."""
    cached_tokens: int | None = None
    """The share of `input_tokens` that was read from the provider's cache."""
    output_tokens: int | None = None
    """Everything the model wrote, thinking included."""
    cost_usd: float | None = None


class QueuedMessage(Record):
    turn: int
    text: str
    """The start of the message."""


class WithdrawnMessage(Record):
    text: str
    """As the agent would have read it: with attached text, and the paths of attached files."""


class Mission(Usage):
    """One conversation with an agent."""

    headline = ("id", "agent", "state", "reason", "title", "cost_usd")

    id: str
    agent: str
    agent_id: str
    project: str | None = None
    title: str
    state: MissionState = "queued"
    reason: Reason | None = None
    detail: str | None = None
    """Why it was interrupted, and what to do."""
    backend: str
    model: str | None = None
    thinking: str | None = None
    profile: str | None = None
    cwd: str
    permission_mode: PermissionMode
    highest_mode: PermissionMode | None = None
    """It never runs above this, whatever its agent's mode: that of the agent that started it, for one."""
    launcher: str | None = None
    """What wraps its process. Once that is the sandbox, it stays so, also for the work that it hands on."""
    skill_tools: list[str] = []
    """What the skills that it started with pre-approve."""
    owner: str
    started_by: str
    origin: Origin
    parent_id: str | None = None
    previous_id: str | None = None
    """The mission whose history it carries."""
    depth: int = 0
    """How many missions are above it."""
    chain: int = 0
    """How many triggers in a row led to it."""
    chain_trail: str = ""
    """The IDs of the first of their runs and of each of them, with dots between."""
    batch_id: str | None = None
    """The map that it is a row of."""
    task_id: str | None = None
    stage: Stage | None = None
    """What it does for that task."""
    workspace: str | None = None
    """The folder in which it may do what its project lets the pipeline's agents do."""
    started_at: datetime
    updated_at: datetime
    turn: int = 0
    """The number of the last message accepted, from 1."""
    context_used: int | None = None
    context_size: int | None = None
    queued: list[QueuedMessage] = []
    open_requests: int = 0
    cached: bool = False
    """In answer to a message: nothing was sent, because `turn` has the reply already."""


class Turn(Usage):
    """One message, and all that the agent did about it."""

    mission_id: str
    turn: int
    state: TurnState = "queued"
    reason: Reason | None = None
    detail: str | None = None
    model: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


class TurnResult(Turn):
    text: str
    """What the agent has said in this turn."""
    value: Any = None
    """The result that it handed in, if one was asked for."""
    value_problem: str | None = None
    """Why `value` does not fit what was asked for."""


class Prompt(Record):
    text: str
    variant: str = ""


class RecordedTurn(TurnResult):
    position: int
    """Which of the prompts it answers, from 0."""
