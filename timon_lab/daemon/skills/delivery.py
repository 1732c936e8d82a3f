"""What a prompt says of each skill, which depends on how the backend can get at one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from timon_lab.daemon.core.masking import Mask
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.daemon.core.wording import backticks, one_line
from timon_lab.model.agents import SkillDelivery
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError
from timon_lab.model.prompt import Injection, SkillScope
from timon_lab.model.skills import Route, SkillMode

from .shelf import Entry

LINE_CHARACTERS = 500
PASTED_BYTES = 64 * 1024
CATALOGUE, NATIVE_CATALOGUE = "Skill catalogue", "Skills as files"
_WHEN = "# Skills\n\nWhen one of the skills below fits the work, "
INTRODUCTIONS: dict[Route, str] = {
    "tool": _WHEN + "read it first with the tool `skill_get` on the MCP server `timon`, and follow it.",
    "path": _WHEN + "read its file first, and follow it.",
    "native": _WHEN + "use it first, and follow it. They are installed among your own skills.",
}
MASKED = "A vault value in it is masked for the agent too."


def can_call(backend: Backend, denied_tools: Iterable[str], tool: str) -> bool:
    rules = map(ToolRule.parse, denied_tools)
    denied = any(rule.names(tool) or rule.names(f"mcp__timon__{tool}") for rule in rules)
    return backend.capabilities.tools and not denied


def catalogue_line(skill_id: str, description: str) -> str:
    return f"- {skill_id}: {one_line(description, LINE_CHARACTERS)}"


def whole_text(entry: Entry) -> str:
    """Of the header, only the description is meant for a model."""
    document = entry.content.document
    parts = (f"# Skill: {entry.id}", document.text_of("description"), document.instructions)
    return "\n\n".join(filter(None, parts))


@dataclass(frozen=True)
class Given:
    """A skill that the agent receives."""

    entry: Entry
    mode: SkillMode
    scope: SkillScope
    note: str | None = None
    description: str | None = None
    """In place of its own."""


@dataclass(frozen=True)
class Delivery:
    route: Route
    note: str | None
    bare: bool
    """The backend has neither tools nor files."""

    @classmethod
    def choose(cls, wanted: SkillDelivery, backend: Backend, denied_tools: Iterable[str]) -> "Delivery":
        can = backend.capabilities
        tool = can_call(backend, denied_tools, "skill_get")
        if not tool and not can.files:
            why = f"{backend.title} can neither call `skill_get` nor read files, so every skill is pasted."
            return cls("pasted", why, bare=True)
        if wanted == "inline":
            return cls("pasted", "The agent asks for inline delivery, so every skill is pasted.", bare=False)
        if wanted == "native" and can.native_skills:
            return cls("native", f"{backend.title} gets a copy of each, and lists them itself.", bare=False)
        note = None if tool else "The agent cannot call `skill_get`, so it is told each file's path."
        if wanted == "native":
            instead = "with `skill_get`" if tool else "by their paths"
            note = f"{backend.title} cannot take skills as its own, so they are read {instead}."
        return cls("tool" if tool else "path", note, bare=False)

    def items(self, skills: Iterable[Given], mask: Mask) -> list[tuple[Injection, list[str]]]:
        """Each with the files that were not pasted. Reads the disk."""
        imported, lines = [], []
        for given in skills:
            if given.mode == "import" or self.route == "pasted":
                imported.append(self._whole(given, mask))
            else:
                lines.append(self._line(given, mask))
        if lines:
            text = INTRODUCTIONS[self.route]
            name = NATIVE_CATALOGUE if self.route == "native" else CATALOGUE
            tokens = estimate_tokens(text)
            lines.insert(0, Injection(name=name, kind="skill", text=text, tokens=tokens, note=self.note))
        return [*imported, *((line, []) for line in lines)]

    def _line(self, given: Given, mask: Mask) -> Injection:
        entry = given.entry
        # Masked before it is cut, since half a secret would no longer be recognised.
        line = catalogue_line(entry.id, mask(given.description or entry.content.description))
        if self.route == "path":
            line += f" (file: {entry.path})"
        # The CLI lists a native skill's description itself, which weighs the same.
        text = f"- {entry.id}" if self.route == "native" else line
        return _item(given, "catalogue", text, estimate_tokens(line), given.note, entry.content.tokens)

    def _whole(self, given: Given, mask: Mask) -> tuple[Injection, list[str]]:
        entry, notes = given.entry, [given.note]
        text, others = whole_text(entry), entry.folder.others()
        left_out: list[str] = []
        if self.route == "pasted":
            pasted, left_out = _paste(entry, others)
            text += pasted
            notes.append(self.note if given.mode == "catalogue" else None)
            if left_out:
                text += f"\n\nFiles of this skill that are left out here: {', '.join(left_out)}."
                notes.append(f"Left out, as too large or not text: {', '.join(left_out)}.")
        if not self.bare and (left_out if self.route == "pasted" else others):
            how = " `skill_get` lists and reads them." if self.route == "tool" else ""
            text += f"\n\nThis skill's other files are in {Path(entry.path).parent}.{how}"
        if self.bare and (masked := mask(text)) != text:
            text = masked
            notes.append(MASKED)
        note = " ".join(filter(None, notes)) or None
        return _item(given, "import", text, estimate_tokens(text), note, None), left_out


def _item(
    given: Given, mode: SkillMode, text: str, tokens: int, note: str | None, read_tokens: int | None
) -> Injection:
    entry = given.entry
    return Injection(
        name=entry.id,
        kind="skill",
        key=entry.id,
        source=entry.path,
        text=text,
        tokens=tokens,
        read_tokens=read_tokens,
        mode=mode,
        scope=given.scope,
        note=note,
        allowed_tools=list(entry.content.tools.rules),
    )


def _paste(entry: Entry, names: list[str]) -> tuple[str, list[str]]:
    """As many as fit, so the smallest first."""
    room, texts = PASTED_BYTES, {}
    for size, name in sorted(((entry.folder.path / name).stat().st_size, name) for name in names):
        try:
            if size <= room:
                texts[name] = entry.folder.read(name).rstrip("\n")
                room -= size
        except (TimonError, OSError):
            continue
    blocks = (
        f"\n\n## File of {entry.id}: {name}\n\n{(fence := backticks(text, 3))}\n{text}\n{fence}"
        for name, text in sorted(texts.items())
    )
    return "".join(blocks), [name for name in names if name not in texts]
