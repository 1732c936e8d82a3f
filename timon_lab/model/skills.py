from typing import Literal

from .base import Record
from .prompt import SkillScope

SkillMode = Literal["catalogue", "import"]
AttachmentMode = Literal["catalogue", "import", "exclude"]
AttachmentScope = Literal["all", "project", "role", "agent", "stage"]
SkillSource = Literal["home", "system", "plugin", "library"]
Route = Literal["tool", "path", "native", "pasted"]


class Skill(Record):
    """A folder with a SKILL.md. Its token counts are estimates, made offline."""

    headline = ("id", "description", "source", "read_tokens", "problem")

    id: str
    description: str = ""
    source: SkillSource = "home"
    """One that ships with Timon (`system`) or a plugin, or is in the operator's `library`, is read-only."""
    path: str
    """Of its SKILL.md."""
    plugin: str | None = None
    """The plugin that created it."""
    allowed_tools: list[str] = []
    """What it pre-approves for the agents that receive it."""
    catalogue_tokens: int = 0
    import_tokens: int = 0
    read_tokens: int = 0
    """What reading it from the catalogue adds."""
    problem: str | None = None
    """Why no agent can receive it."""
    warnings: list[str] = []
    """What its header asks for in vain."""


class SkillFile(Record):
    id: str
    file: str
    path: str
    files: list[str]
    """The folder's other files."""
    masked: bool = False
    """`***` stands for a vault value in it."""
    revision: str
    text: str


class SkillAttachment(Record):
    skill: str
    scope: AttachmentScope
    target: str | None = None
    """The project, role or agent, or AGENT:STAGE."""
    mode: AttachmentMode


class ResolvedSkill(Record):
    """A skill, and the attachment that decided about it."""

    headline = ("id", "mode", "scope", "target", "note")

    id: str
    mode: AttachmentMode
    scope: SkillScope
    target: str | None = None
    note: str | None = None


class SkillRecipient(Record):
    """An agent, and the attachment that decided about one skill."""

    agent: str
    mode: AttachmentMode
    scope: AttachmentScope
    target: str | None = None


class WeighedSkill(ResolvedSkill):
    tokens: int = 0
    """What it adds to the prompt as it is really delivered."""
    read_tokens: int | None = None
    left_out: list[str] = []
    """Files that are not pasted with it."""


class SkillPlan(Record):
    """What an agent would receive with these settings."""

    route: Route
    """How it gets at a catalogue skill: `skill_get`, the file's path, its CLI's own skills, or pasted."""
    note: str | None = None
    skills: list[WeighedSkill]
    inherited: list[ResolvedSkill]
    """What wider scopes decide, whatever its own attachments say."""
    cancelled: list[str]
    """Chosen skills that an exclusion keeps from it."""
    tokens: int


class SkillFinding(Record):
    skill: str
    level: Literal["error", "warning"]
    """With an error, no agent receives the skill."""
    kind: Literal["unreadable", "standard", "tools", "weak", "overlap"]
    message: str


class OutsideSkill(Record):
    """One of Claude Code's own. Missions do not have it until it is imported."""

    headline = ("id", "kind", "description", "path")

    id: str
    """The ID that importing it suggests."""
    kind: Literal["skill", "command", "plugin"]
    plugin: str | None = None
    description: str = ""
    path: str
    allowed_tools: list[str] = []
    problem: str | None = None
    available: bool = False


class ImportedSkill(Skill):
    left_out: list[str] = []
    """Links, hooks, MCP servers and hidden files."""


class SkillExport(Record):
    name: str
    """A name for the file."""
    text: str
    """One JSON document."""
