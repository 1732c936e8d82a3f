"""The JSON document that carries agents from one home to another."""

import json
from collections import Counter
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from timon_lab.daemon.core.arguments import FolderPath, Label
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.agents import LargeReads, MemoryScope, PermissionMode, SkillDelivery
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Role
from timon_lab.model.stages import StageSettings

from .settings import Kilobytes

FORMAT = "timon-agents"
VERSION = 1
MOST_CHARACTERS = 64 * 1024 * 1024
MOST_AGENTS = 1000


class Entry(BaseModel):
    """One agent. Its other keys belong to the nouns above, such as `skills`."""

    model_config = ConfigDict(extra="allow")

    name: str
    docs: dict[str, str]
    cwd: FolderPath | None = None
    backend: Label | None = None
    description: Annotated[str, Field(max_length=2000)] = ""
    role: Label | None = None
    project: Label | None = None
    model: Label | None = None
    thinking: Label | None = None
    profile: Label | None = None
    fallback_profile: Label | None = None
    large_reads: LargeReads = "off"
    large_read_kb: Kilobytes = 40
    reader_backend: Label | None = None
    reader_model: Label | None = None
    skill_delivery: SkillDelivery = "auto"
    permission_mode: PermissionMode = "ask"
    launcher: Label | None = None
    allowed_tools: list[str] = []
    denied_tools: list[str] = []
    memory_scope: MemoryScope = "agent"
    reports_to: str | None = None
    orchestrates: list[str] | None = None
    temporary: bool = False
    needs_repository: bool = False
    stages: list[Label] = []
    stage_settings: dict[Label, StageSettings] = {}
    list_open_tasks: bool = False
    concurrent_tasks: Annotated[int, Field(ge=0, le=1000)] = 0
    global_instructions: bool = True
    picture: str | None = None
    """Base64."""


class Document(BaseModel):
    agents: Annotated[list[Entry], Field(min_length=1, max_length=MOST_AGENTS)]
    roles: list[Role] = []
    """Those of its agents that are not built in."""


def render(agents: list[dict[str, Any]], roles: list[dict[str, Any]]) -> str:
    document = {"format": FORMAT, "version": VERSION, "agents": agents, "roles": roles}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} comes twice")
    return record


def parse(source: str, text: str) -> Document:
    try:
        found = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_unique)
        json.dumps(found, ensure_ascii=False).encode()  # An escape can spell what no file can hold.
    except (ValueError, RecursionError) as error:
        raise TimonError(
            "invalid", f"{source} is not valid JSON: {error}. Mend it, or export again."
        ) from None
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        raise TimonError(
            "invalid",
            f'{source} is not an export of agents: it lacks "format": "{FORMAT}". '
            "`timon agents export` writes one.",
        )
    if (version := found.get("version", VERSION)) not in (VERSION, str(VERSION)):
        raise TimonError(
            "invalid",
            f"{source} has version {one_line(str(version), 20)}, and this release reads {VERSION}. "
            "Upgrade Timon Lab.",
        )
    try:
        return Document.model_validate(found)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise TimonError(
            "invalid", f"{source}, at {where}: {problem['msg']}. Mend it, or export again."
        ) from None
