from typing import Literal

from .base import Record

InjectionKind = Literal[
    "preamble",
    "backend",
    "instructions",
    "doc",
    "role",
    "skill",
    "digest",
    "rule",
    "pitfall",
    "tasks",
    "large_reads",
    "folder_file",
    "whole",
]
EditableKind = Literal["instructions", "doc", "role", "skill", "rule"]
SkillScope = Literal["all", "project", "role", "agent", "stage", "mission", "system"]


class Injection(Record):
    """One item of a prompt."""

    headline = ("number", "name", "kind", "tokens", "mode", "scope", "reads", "source")

    number: int | None = None
    """Its place in the prompt, from 1. A file of the working folder has none: Timon does not inject it."""
    name: str
    kind: InjectionKind
    text: str
    """Exactly what the prompt holds for it, with `***` for a vault value."""
    hash: str = ""
    """The SHA-256 of `text`."""
    tokens: int = 0
    """An estimate, made offline."""
    key: str | None = None
    """What it is among those of its kind: a doc's or role's name, or a skill's or rule's ID."""
    source: str | None = None
    """The file that it comes from, or else where to change it."""
    note: str | None = None
    """For people, such as why a system skill is there. The agent is not told."""
    mode: Literal["catalogue", "import"] | None = None
    scope: SkillScope | None = None
    """Of the attachment that brought the skill."""
    read_tokens: int | None = None
    """What reading a catalogue skill adds."""
    allowed_tools: list[str] = []
    """What the skill pre-approves."""
    secret: Literal["clear", "masked"] | None = None
    """How the agent gets the vault value in it, if there is one."""
    editable: bool = False
    """Whether `prompt.source` gives a text to edit."""
    measured: bool | None = None
    """Whether reads of a catalogue skill can be seen on this backend."""
    reads: int | None = None
    """How often the agent was seen to read the skill in the last 30 days. A minimum."""
    missions_read: int | None = None
    missions_offered: int | None = None


class InjectionSource(Record):
    """All of what an item is made from. For a skill that is its SKILL.md, header included."""

    name: str
    source: str
    text: str
    revision: str
    """To pass to `prompt.save`."""


class InjectionChange(Record):
    """An item in two prompts."""

    headline = ("name", "kind", "change", "tokens_before", "tokens_after")

    name: str
    kind: InjectionKind
    change: Literal["same", "changed", "added", "removed"]
    tokens_before: int | None = None
    tokens_after: int | None = None
    before: str | None = None
    after: str | None = None


class PromptStatus(Record):
    """Whether a conversation still has the prompt that a new mission of its agent would get."""

    outdated: bool
    changed: list[str] = []
    """The names of the items that differ."""
    renewed_as: str | None = None
    """The latest mission that goes on from this one."""


class Instructions(Record):
    """What every agent is told, unless its `global_instructions` is off."""

    path: str
    text: str
