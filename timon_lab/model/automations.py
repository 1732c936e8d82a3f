from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from .agents import Agent, PermissionMode
from .base import Record
from .inbox import NotificationLevel
from .tasks import TaskStatus

TriggerSource = Literal["schedule", "webhook", "event"]
WebhookAuth = Literal["standard", "github", "bearer", "none"]
EventName = Literal[
    "task.created",
    "task.done",
    "task.blocked",
    "task.cancelled",
    "mission.waiting",
    "mission.finished",
    "mission.interrupted",
    "notification.sent",
    "workflow.done",
    "workflow.failed",
    "pipeline.done",
]
AgentTaskType = Literal["code", "research", "review", "doc"]
ActionType = Literal["task", "todo", "notify", "workflow", "webhook", "script"]
AutomationStatus = Literal["running", "done", "failed", "skipped", "cut"]
Cause = Literal["schedule", "webhook", "event", "manual"]
Line = Annotated[str, Field(max_length=200)]
Text = Annotated[str, Field(max_length=50_000)]


class Given(Record):
    """A record that people write by hand, in which a misspelt field must not pass unseen."""

    model_config = ConfigDict(extra="forbid")


class TriggerFilter(Given):
    field: Line
    """A path in the payload, such as order.status."""
    op: Literal["equals", "contains", "regex"] = "equals"
    value: Annotated[str, Field(max_length=500)] | bool | int | float


class AddTask(Given):
    type: Literal["task"] = "task"
    title: Line
    body: Text = ""
    agent: Line | None = None
    """Without one, it goes to the project's holder of the role."""
    project: Line | None = None
    task_type: AgentTaskType | None = None
    """Without one, it follows the agent's role, and is research where there is no project."""
    priority: Annotated[int, Field(ge=-1000, le=1000)] = 0
    backlog: bool = False
    """It waits until someone starts it."""


class AddTodo(Given):
    type: Literal["todo"] = "todo"
    title: Line
    body: Text = ""
    project: Line | None = None


class Notify(Given):
    type: Literal["notify"] = "notify"
    title: Line
    body: Text = ""
    level: NotificationLevel = "info"


class RunWorkflow(Given):
    type: Literal["workflow"] = "workflow"
    workflow: Line
    input: dict[str, Any] = {}
    """A value that is one placeholder and nothing else keeps its type."""


class CallWebhook(Given):
    type: Literal["webhook"] = "webhook"
    url: Annotated[str, Field(max_length=2000)]
    """Or ${NAME}, for a URL that is kept in the vault."""
    payload: dict[str, Any] | None = None
    """Without one, the trigger's own is passed on."""


class RunScript(Given):
    type: Literal["script"] = "script"
    command: Text
    """It takes no placeholders. The payload is JSON on its standard input."""
    cwd: Annotated[str, Field(max_length=1000)] | None = None
    timeout: Annotated[float, Field(gt=0, le=3600)] = 300


Action = Annotated[
    AddTask | AddTodo | Notify | RunWorkflow | CallWebhook | RunScript, Field(discriminator="type")
]


class Schedule(Record):
    cron: str
    timezone: str
    words: str
    next_runs: list[datetime]


class Automation(Record):
    """What routines and triggers share."""

    id: str
    name: str
    enabled: bool
    when: str
    """In words."""
    next_run: datetime | None = None
    last_run_at: datetime | None = None
    last_status: AutomationStatus | None = None
    owner: str
    creator: str
    """The account, agent or plugin that set it up."""
    plugin: str | None = None
    """The plugin that created it."""
    highest_mode: PermissionMode | None = None
    """If an agent set it up, nothing that it starts runs above this."""
    created_at: datetime
    updated_at: datetime


class Routine(Automation):
    """Opens a task for an agent on a schedule."""

    headline = ("name", "enabled", "agent", "when", "next_run", "last_status")

    agent: str
    prompt: str
    cron: str
    timezone: str
    project: str | None = None
    task_type: AgentTaskType | None = None
    system: bool = False
    """Timon's own, such as the nightly backup. It has no agent, and only a superadmin sees it."""


class Trigger(Automation):
    """Runs its actions when its source gives a payload that passes all its filters."""

    headline = ("name", "enabled", "when", "next_run", "last_run_at", "last_status")

    source: TriggerSource
    cron: str | None = None
    timezone: str | None = None
    event: EventName | None = None
    slug: str | None = None
    auth: WebhookAuth | None = None
    url: str | None = None
    """Where a webhook's deliveries go."""
    last_refusal: str | None = None
    """Why a delivery was turned away, if none has been taken since."""
    filters: list[TriggerFilter] = []
    actions: list[Action]


class SavedTrigger(Trigger):
    """With the secrets that have just been made, which are never shown again."""

    secret: str | None = None
    """What the sender signs with, or sends as its bearer token."""
    signing_secret: str | None = None
    """What the receivers of its webhook actions verify with."""


class EventKind(Record):
    headline = ("name", "when")

    name: EventName
    when: str
    example: dict[str, Any]


class FilterOutcome(Record):
    filter: TriggerFilter
    passed: bool
    found: str | None
    """The start of the payload's value. None if it has none."""


class Rehearsal(Record):
    """What a trigger would do with a payload."""

    matched: bool
    filters: list[FilterOutcome]
    actions: list[dict[str, Any]]
    """With their placeholders filled."""
    missing: list[str]
    """The placeholders for which the payload has nothing."""
    problems: list[str]
    """Why actions would fail."""
    payload: dict[str, Any]


class ActionOutcome(Record):
    type: ActionType
    status: Literal["pending", "running", "done", "failed"] = "pending"
    detail: str = ""
    """What it made, or why it failed."""
    task_id: str | None = None
    task_status: TaskStatus | None = None
    """As it is now."""
    workflow_run_id: str | None = None
    output: str | None = None
    """A script's."""


class AutomationRun(Record):
    """One run of a routine or a trigger. It is done once its actions are: a task that it opened goes on."""

    headline = ("id", "started_at", "cause", "status", "detail", "task_id")

    id: str
    kind: Literal["routine", "trigger"]
    automation_id: str
    name: str
    cause: Cause
    status: AutomationStatus = "running"
    detail: str = ""
    task_id: str | None = None
    """The first task that it opened."""
    actions: list[ActionOutcome] = []
    payload: dict[str, Any] | None = None
    """None if it was too large to keep."""
    chain: int = 1
    """Its place among the runs that led to one another, from 1."""
    owner: str
    started_by: str
    started_at: datetime
    ended_at: datetime | None = None


class RenamedAgent(Agent):
    triggers_to_check: list[str] = []
    """Those with a pattern that may match the old or the new name, which was left as it is."""

    def __eq__(self, other: object) -> bool:
        """It is the same agent as one that is read afterwards."""
        fields = set(Agent.model_fields)
        return isinstance(other, Agent) and self.model_dump(include=fields) == other.model_dump(
            include=fields
        )
