from typing import Literal

from .base import Record

InjectionKind = Literal[
    "preamble", "backend", "instructions", "doc", "role", "skill", "digest", "rule", "pitfall", "folder_file"
]
SkillScope = Literal["all", "project", "role", "agent", "stage", "mission", "system"]


class Injection(Record):
    """One item of a prompt."""

    headline = ("name", "kind", "tokens", "source")

    name: str
    kind: InjectionKind
    text: str
    """Exactly what the prompt holds for it."""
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
