"""Takes a SKILL.md apart as its author meant it.

Many real headers are not valid YAML, and YAML ends a valid description at ` #`. So the header is split
into its top-level fields by line, and only the few that Timon uses are read.
"""

import re
import textwrap
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass

from timon_lab.text import whole_characters

# Groups are atomic, never possessive, which Python gets wrong before 3.11.5.
_COMMENT = r"<!--(?>[\s\S]*?-->)"
_OPENING = re.compile(rf"\s*+((?>(?:{_COMMENT}\s*+)*))-{{3,}}[ \t]*\n")
_CLOSING = re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"""^(["']?)([A-Za-z_][\w-]*|\w[\w .-]{0,40}(?=["']?:\s))\1[ \t]*:(?!//)""", re.MULTILINE)
_QUOTED = re.compile(r"""\s*+("(?>(?:[^"\\]|\\[\s\S])*)"|'(?>(?:[^']|'')*)')[ \t]*+(?:#.*)?$""", re.MULTILINE)
_BLOCK = re.compile(r"\s*[|>][+\-\d]{0,2}[ \t]*(?:#.*)?(?:\n|$)")
_COMMENT_LINE = re.compile(r"^#.*", re.MULTILINE)
_GAP = re.compile(r"\n[ \t]*\n")
_PROSE = re.compile(r"""^(?![\s#\]-]|["']?[A-Za-z_][\w-]*["']?[ \t]*:).""", re.MULTILINE)
_NOT_A_PARAGRAPH = re.compile(r"#{1,6}(?:\s|$)|[-=*_ ]{3,}$|\[?!\[.*\)$")


@dataclass(frozen=True)
class Field:
    key: str
    """In lowercase."""
    raw: str
    """All that follows the colon."""
    source: str

    @property
    def value(self) -> str:
        """Without a block's `>` or `|`, or the comment lines that follow."""
        block = _BLOCK.match(self.raw)
        return _COMMENT_LINE.sub("", " " + self.raw[block.end() if block else 0 :]).strip()

    @property
    def text(self) -> str:
        """As one line."""
        value = self.value
        if not _BLOCK.match(self.raw) and value[:1] in ("'", '"'):
            value = _unquoted(self.raw.strip(), value)
        return "" if value in ("~", "null") else " ".join(value.split())


@dataclass(frozen=True)
class Document:
    header: str | None
    fields: tuple[Field, ...]
    instructions: str
    closed: bool = True
    """If not, the header was taken to end at its first blank line."""
    preface: str = ""
    """Comments above the header, such as a licence."""

    def text_of(self, key: str) -> str:
        return next((field.text for field in reversed(self.fields) if field.key == key), "")

    def without(self, keys: Container[str]) -> str:
        kept = "".join(field.source for field in self.fields if field.key not in keys)
        # An empty header stays, or one at the top of the instructions would take its place.
        return f"{self.preface}---\n{kept}---\n\n{self.instructions}\n"


def split(text: str) -> Document:
    """`text` has been decoded: it has no byte-order mark, and plain line ends."""
    if (opening := _OPENING.match(text)) is None:
        return Document(None, (), _trimmed(text))
    rest = text[opening.end() :]
    closing = _CLOSING.search(rest)
    header = textwrap.dedent(rest[: closing.start()] if closing else rest)
    fields = _fields(header)
    if not fields and _COMMENT_LINE.sub("", header).strip():
        return Document(None, (), _trimmed(text))
    if closing and not any(map(_runs_into_prose, fields)):
        return Document(header, fields, _trimmed(rest[closing.end() :]), preface=opening[1])
    header, *body = _GAP.split(rest, maxsplit=1)
    return Document(header, _fields(header + "\n"), _trimmed("".join(body)), closed=False, preface=opening[1])


def first_paragraph(instructions: str) -> str:
    """On one line. Headings, code, pictures and comments are passed over, unless there is nothing else."""
    lines: list[str] = []
    fenced = commented = False
    for line in map(str.strip, instructions.split("\n")):
        if commented or (line.startswith("<!--") and not fenced):
            commented, line = "-->" not in line, line.partition("-->")[2].strip()
        fence = line.startswith(("```", "~~~"))
        fenced ^= fence
        if line.startswith(("===", "---")) and len(lines) == 1:
            lines.clear()
        elif line and not (fence or fenced or _NOT_A_PARAGRAPH.match(line)):
            lines.append(line.removeprefix("> "))
        elif lines:
            break
    return " ".join((" ".join(lines) or instructions.partition("\n")[0].lstrip("# ")).split())


def _trimmed(text: str) -> str:
    return text.rstrip().lstrip("\n")


def _fields(header: str) -> tuple[Field, ...]:
    fields = []
    key = _KEY.search(header)
    while key is not None:
        # A line of a quoted value may look like the next field.
        quoted = _QUOTED.match(header, key.end())
        following = _KEY.search(header, quoted.end() if quoted else key.end())
        end = following.start() if following else len(header)
        fields.append(Field(key[2].lower(), header[key.end() : end], header[key.start() : end]))
        key = following
    return tuple(fields)


def _runs_into_prose(field: Field) -> bool:
    """Then the `---` that seemed to close the header is a rule in the instructions."""
    gap = _GAP.search(field.raw)
    return bool(gap and not _QUOTED.match(field.raw) and _PROSE.search(field.raw, gap.end()))


def _unquoted(raw: str, value: str) -> str:
    import yaml

    if quoted := _QUOTED.match(raw):
        with suppress(yaml.YAMLError, ValueError):
            text = str(yaml.load(quoted[1].replace("\n", "\n "), yaml.BaseLoader))
            # JSON writes an emoji as two escapes.
            return whole_characters(text)
    # In `"a" and "b"` the first quote closes early, so the outer two are no pair.
    closes_early = re.match(r"""(["'])(?>(?:(?!\1).)+)(?<!\s)\1[\s,]""", value)
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and not closes_early else value
