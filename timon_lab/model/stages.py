"""A stage is the situation that an agent runs in: a chat, a step of the pipeline, or a board's column."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from .base import Record
from .servers import ServerGrant
from .skills import AttachmentMode

CHAT, AUDITOR = "chat", "auditor"
PIPELINE_STAGES = ("code", "research", "review", "merge", "doc")
BUILT_IN_STAGES = (CHAT, "mention", *PIPELINE_STAGES)
MOST_TURNS = 10_000
ColumnPlace = Literal["before", "after"]


def auditor_of(stage: str | None) -> str:
    """The name under which a stage's auditor has its settings. With no stage, the auditor's defaults."""
    return f"{AUDITOR}.{stage}" if stage else AUDITOR


def is_auditor(stage: str | None) -> bool:
    return (stage or "").partition(".")[0] == AUDITOR


def audited_by(stage: str) -> str:
    """The stage itself, or the one that an auditor judges. Empty for the auditor's defaults."""
    return stage.partition(".")[2] if is_auditor(stage) else stage


def kind_of(stage: str | None) -> str | None:
    """`column`, `auditor`, or else the stage itself."""
    if stage in (None, "pick", *BUILT_IN_STAGES):
        return stage
    return AUDITOR if is_auditor(stage) else "column"


def layers_of(stage: str | None) -> tuple[str, ...]:
    """Whose settings apply to a mission at this stage, the widest first."""
    if stage and is_auditor(stage):
        return tuple(dict.fromkeys((AUDITOR, stage)))
    return ("review" if stage == "pick" else stage or CHAT,)


def prompt_file(stage: str) -> str:
    return f"prompts/{stage}.md"


class Column(Record):
    """One that a project has added to its board."""

    headline = ("name", "stage", "place", "runs_agent", "agent", "automatic")

    name: str
    stage: str
    """What agents' settings and tasks call it. It stays when the column is renamed."""
    place: ColumnPlace = "after"
    """`before` the work, between Backlog and Ready, or `after` it, ahead of Done."""
    runs_agent: bool = False
    agent: str | None = None
    """The one that it runs, unless a task names another."""
    instructions: str = ""
    """What that agent is asked to do with each task."""
    automatic: bool = False
    """Every task that passes its review enters it before the merge."""


class StageSettings(Record):
    model_config = ConfigDict(extra="forbid")

    max_turns: Annotated[int, Field(ge=1, le=MOST_TURNS)] | None = None
    system_skills_off: list[str] = []
    audited: bool = False
    backend: str | None = None
    """Only an auditor has a backend and a model of its own."""
    model: str | None = None


class StageInfo(Record):
    headline = ("stage", "title", "kind", "projects")

    stage: str
    title: str
    kind: Literal["chat", "mention", "pipeline", "column", "auditor"]
    projects: list[str] = []
    """Those whose board has the column."""


class AgentStage(StageInfo):
    """What one agent has on one stage. `auditor` and `auditor.STAGE` are those of its auditor."""

    headline = ("stage", "valid", "turn_limit", "prompt", "summary", "orphaned")  # type: ignore[assignment]

    valid: bool
    """The agent can run there."""
    orphaned: str | None = None
    """Why what it has there is no longer used."""
    settings: StageSettings
    turn_limit: int | None
    """The model turns that it gets there for a message, set or by default."""
    prompt: str | None = None
    """The doc that takes the general prompt's place."""
    prompt_missing: bool = False
    """That file has gone from the disk, so no run can start."""
    skills: dict[str, AttachmentMode] = {}
    """Attached on this stage alone."""
    servers: list[ServerGrant] = []
    """In place of its general grants of these servers. One with no tools withholds the server."""
    summary: str = ""
