from datetime import datetime
from typing import Literal

from .base import Record
from .confinement import PermissionMode as PermissionMode
from .stages import StageSettings

MemoryScope = Literal["none", "session", "agent", "global"]
SkillDelivery = Literal["auto", "inline", "native"]
LargeReads = Literal["off", "suggest", "enforce"]

OrchestrationRule = Literal["hand-set list", "orchestrator role", "reporting lines"]


class Agent(Record):
    """A saved definition. Nothing runs until a mission starts."""

    headline = ("name", "backend", "model", "permission_mode", "cwd", "description")

    id: str
    name: str
    description: str = ""
    role: str | None = None
    project: str | None = None
    cwd: str
    backend: str
    model: str | None = None
    thinking: str | None = None
    profile: str | None = None
    """The model profile that it follows, in place of its own backend, model and thinking."""
    fallback_profile: str | None = None
    """The profile to go on with at a usage limit."""
    large_reads: LargeReads = "off"
    """Whether it can have a cheaper model read a big file for it, and whether it must."""
    large_read_kb: int = 40
    """A file over this size is large."""
    reader_backend: str | None = None
    """The reader runs on this backend's default profile. With none, it shares the agent's backend and key."""
    reader_model: str | None = None
    skill_delivery: SkillDelivery = "auto"
    permission_mode: PermissionMode = "ask"
    launcher: str | None = None
    """What wraps its process: `sandbox`, or one of the operator's."""
    allowed_tools: list[str] = []
    denied_tools: list[str] = []
    memory_scope: MemoryScope = "agent"
    reports_to: str | None = None
    orchestrates: list[str] | None = None
    """The list set by hand. None if its role or the reporting lines decide."""
    temporary: bool = False
    needs_repository: bool = False
    stages: list[str] = []
    """Those that it is valid for. With none listed, all."""
    stage_settings: dict[str, StageSettings] = {}
    """By stage, as `agent.stage.set` and `agent.auditor.set` saved them."""
    list_open_tasks: bool = False
    concurrent_tasks: int = 0
    """How many tasks it works on at once. 0 is no limit of its own."""
    global_instructions: bool = True
    picture: str | None = None
    """The version of the picture that it shows: its own, or else its project's."""
    own_picture: bool = False
    main: bool = False
    """It holds the main seat."""
    library: bool = False
    """It is the operator's, and read-only but for its working folder, profiles and MCP servers."""
    folder: str
    """Where its Markdown docs are."""
    owner: str
    plugin: str | None = None
    """The plugin that created it."""
    created_at: datetime


class NameCheck(Record):
    """Whether a name is free and well formed."""

    ok: bool
    problem: str | None = None
    suggestion: str | None = None


class DocInfo(Record):
    name: str
    size: int
    modified_at: datetime


class Doc(DocInfo):
    text: str
    masked: bool = False
    """The file holds a vault value, which `text` shows as `***`."""


class FileMatch(Record):
    path: str
    """Relative to the agent's working folder."""


class Portrait(Record):
    """The picture of an agent or a project."""

    version: str
    media_type: str
    data: str
    """Base64."""


class Orchestration(Record):
    """Whom an agent may hand work to, besides itself."""

    agent: str
    rule: OrchestrationRule
    inherited: bool
    """No list was set by hand."""
    agents: list[str]
    inherited_agents: list[str]
    """Those it would have without a list."""
    reports: list[str]
    """Those who report to it, at any depth."""
    orchestrated_by: list[str] = []
    """Those who may hand work to it."""
    teams: list[str] = []
    teammates: list[str] = []
    """Those that it shares a team with. That gives no right to hand them work."""


class References(Record):
    """What names an agent, and would be touched by deleting it."""

    templates: list[str]
    reports: list[str]
    """Those who report directly to it."""
    listed_by: list[str]
    """Those whose hand-set list has it."""
    pinned_in: list[str]
    """The projects in which it holds a role."""
    columns: list[str] = []
    """The board columns that run it, each as PROJECT: NAME."""
    pipelines: list[str] = []
    workflows: list[str] = []
    """Those whose draft or published version has it."""
    automations: list[str] = []
    """The routines and triggers that give it work, or that it set up."""
    tasks: int = 0
    """The open ones that are assigned to it."""
    missions: int
    """Those that you may see."""
    running_missions: int
    """Every account's, since deleting it ends them all."""
    trash_days: int


class TrashedAgent(Record):
    headline = ("id", "name", "deleted_at", "deleted_by", "expires_at")

    id: str
    name: str
    description: str
    role: str | None
    project: str | None
    deleted_at: datetime
    deleted_by: str | None
    expires_at: datetime
    name_taken: bool
    """Another agent has its name now, so restoring it takes a new one."""


class TrashSettings(Record):
    days: int


class AgentExport(Record):
    file_name: str
    agents: list[str]
    text: str
    """The JSON document."""
    notes: list[str] = []
    """What it had to leave out."""


class ImportedAgent(Record):
    name: str
    replaced: bool
    notes: list[str]
