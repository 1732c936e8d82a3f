"""A task with all that the pipeline must remember of it across a restart."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.model.agents import PermissionMode
from timon_lab.model.missions import Stage
from timon_lab.model.stages import ColumnPlace
from timon_lab.model.tasks import ENDED, Hold, Task, Verdict

ROUNDS = 3
NEW_BRIEF: dict[str, Any] = {"brief": None, "ending": None, "reminded": False, "restarts": 0}
NEW_MISSION: dict[str, Any] = {**NEW_BRIEF, "mission_id": None, "told_at": None}
NEW_ROUND: dict[str, Any] = {
    **NEW_BRIEF,
    "approved": None,
    "signed_off": False,
    "check_waived": False,
    "setbacks": 0,
    "visited": [],
}
NEEDS_REVIEW: dict[str, Any] = {
    "approved": None,
    "signed_off": False,
    "check_waived": False,
    "check_passed": None,
    "flow": "full",
    "reviewed_anyway": True,
}
UNBLOCKED: dict[str, Any] = {"blocked_reason": None, "hold": None}
# An older home has only the length.
StoredChain = Annotated[Chain, BeforeValidator(lambda it: Chain(it) if isinstance(it, int) else it)]


class Blocked(Exception):
    """The task cannot go on without someone. `quiet` if that someone stopped it."""

    def __init__(self, reason: str, hold: Hold | None = None, *, quiet: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.hold, self.quiet = reason, hold, quiet


class Ending(BaseModel):
    """How an agent ended its part."""

    kind: Literal["closed", "blocked"] = "closed"
    text: str = ""
    verdict: Verdict | None = None
    picked: str | None = None
    audited: bool = False
    """No auditor has it still to judge."""
    posted: bool = False
    """Its text is in the thread."""


class Work(Task):
    assignee_id: str | None = None
    creator_id: str | None = None
    origin_mission: str | None = None
    """The mission of the agent that added it."""
    highest_mode: PermissionMode | None = None
    sandboxed: bool = False
    """A sandboxed agent added or steered it, so its missions are sandboxed too."""
    chain: StoredChain = NO_CHAIN
    automation_id: str | None = None
    """The routine or trigger that added it."""
    marked: dict[str, str] = {}
    """What an agent reads in place of a title or body that holds outside text. An edit ends that."""
    planned: bool = False
    """A person accepted it as part of an agent's plan."""
    unreported: bool = False
    """It came to rest, and no recap has said so yet."""

    folder: str | None = None
    """The project's, when the task started."""
    in_git: bool = False
    upstream: str | None = None
    """The commit that stands for the base branch, where merging happens on a remote."""
    bases: list[str] = []
    """The commits of the base branch that its own branch was built on."""
    untidy: bool = False
    """A check or a reviewer is in its worktree, and what they leave uncommitted is not its work."""
    audited_head: str | None = None
    """While that is an auditor, the commit that it judges."""
    last_round: int = ROUNDS
    feedback: str | None = None
    """Why the work went back to its agent."""
    reviewed: str | None = None
    """For a review, the commit that it judges."""
    person: str | None = None
    """For a review that a person made, their account."""
    approved: str | None = None
    """The commit that may be merged."""
    signed_off: bool = False
    """A person approved that commit."""
    check_waived: bool = False
    setbacks: int = 0
    """Conflicts and late commits since the last code round."""
    members: list[str] = []
    """For a group's merge, the tasks that it brings in."""
    merged_by: str | None = None
    """For a group's task, that merge, while it is under way."""
    choosing: bool = False
    """It is the review that picks among attempts."""
    resolving: list[str] | None = None
    """For a merge that is with its agent, the files in conflict."""
    merged_onto: str | None = None
    candidate: str | None = None
    """The merge commit that the base branch is about to move to."""
    landed: bool = False
    """Those that depend on it may start."""

    column_place: ColumnPlace | None = None
    column_agent_ids: dict[str, str] = {}
    column_head: str | None = None
    """Its commit before a column's agent had the worktree, until what changed since is accounted for."""
    visited: list[str] = []
    """The columns that have passed this round's work, or sent it back."""
    sent_back_by: str | None = None
    """The column that last requested changes, to which it returns."""
    reviewed_anyway: bool = False
    """Its work changed in a column or an unfinished merge, so it is reviewed whatever its type."""
    objections: int = 0
    """How often in a row the auditor has sent its agent back."""
    objection: str | None = None

    brief: str | None = None
    """What its agent is asked now."""
    preface: str = ""
    due_turn: int = 0
    """The turn of the mission that carries `preface` and `brief`."""
    told_at: datetime | None = None
    """Its mission knows the comments until then."""
    briefed_at: datetime | None = None
    """`brief` has the comments until then."""
    mentions: dict[str, int] = {}
    """For each mission whose answer to a mention is still to be posted, its place in the chain, from 1."""
    queued: bool = False
    """Its agent has as many tasks as it may."""
    reminded: bool = False
    restarts: int = 0
    ending: Ending | None = None
    spent: dict[str, float] = {}
    """By mission. Its keys are all its missions that reported a cost."""

    @property
    def ended(self) -> bool:
        return self.status in ENDED

    @property
    def stage(self) -> Stage:
        if self.type == "todo":
            return "mention"
        return "pick" if self.choosing else self.on_stage or self.type

    @property
    def actor(self) -> str:
        """Who has it, to begin a sentence."""
        return f"The auditor of {self.assignee}" if self.type == "audit" else self.assignee or ""

    @property
    def is_attempt(self) -> bool:
        return self.type == "code" and self.parent_id is not None

    @property
    def in_group(self) -> bool:
        return self.type == "code" and self.flow == "code-group"

    @property
    def parked(self) -> bool:
        """It has closed, and waits for its group's merge."""
        return self.status == "running" and self.step == "group"

    @property
    def rests_in_column(self) -> bool:
        return self.status == "backlog" and self.column is not None and self.type != "todo"

    @property
    def project_key(self) -> str:
        return (self.project or "").lower()

    @property
    def base_ref(self) -> str:
        return self.upstream or self.base or ""

    @property
    def label(self) -> str:
        return f"“{self.title}” ({self.id})"

    @property
    def told_title(self) -> str:
        return self.marked.get(self.title, self.title)

    @property
    def told_label(self) -> str:
        return f"“{self.told_title}” ({self.id})"
