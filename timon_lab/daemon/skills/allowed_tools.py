"""The `allowed-tools` of a skill's header, in every form that people write. In doubt, nothing is granted."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.errors import TimonError

from .header import Field

KEYS = ("allowed-tools", "allowed_tools")
LOOKALIKES = ("allowedtools", "tools")
NOTHING = {"-", "~", "null", "none", "(none)"}
# In "anything but Bash", the word Bash is no grant.
NEGATIONS = {"but", "except", "never", "no", "not", "without"}
MOST_ENTRIES = 200
MOST_CHARACTERS = 50_000
# A pattern stays with its tool across a space: `Bash (ls)` must not grant all of Bash.
_PIECE = re.compile(r"""#.*|[\[\]"')]|(?:[^\s,\[\]()"']++\s*+)?\(|[^\s,\[\]()"']+""")
_PARENTHESIS = re.compile(r"[()]")
_ESCAPES = {'"': (r"\\([\"\\])", r"\1"), "'": ("''", "'")}


@dataclass(frozen=True)
class AllowedTools:
    entries: tuple[str, ...] = ()
    """As written."""
    rules: tuple[str, ...] = ()
    """Those that Timon can apply, as an agent's allowed tools are spelled."""
    warnings: tuple[str, ...] = ()


def allowed_tools(fields: Iterable[Field]) -> AllowedTools:
    entries: dict[str, None] = {}
    rules: dict[str, None] = {}
    warnings = []
    for field in fields:
        if field.key in LOOKALIKES and field.value:
            spelled = field.source.partition(":")[0]
            warnings.append(
                f"`{spelled}` grants nothing. To pre-approve tools, name the field `allowed-tools`."
            )
        elif field.key in KEYS:
            try:
                entries |= dict.fromkeys(split_entries(field.value))
            except ValueError as error:
                warnings.append(f"`{field.key}` grants nothing, because {error}.")
    if len(entries) > MOST_ENTRIES:
        return AllowedTools(
            warnings=(f"`allowed-tools` grants nothing: it has over {MOST_ENTRIES} entries.",)
        )
    for entry in entries:
        try:
            rules[str(_rule(entry))] = None
        except TimonError as error:
            warnings.append(f"`{one_line(entry, 80)}` grants nothing. {one_line(error.message, 300)}")
    return AllowedTools(tuple(entries), tuple(rules), tuple(warnings))


def split_entries(value: str) -> list[str]:
    """Raises `ValueError` if the brackets do not pair up, or if splitting could widen what was meant."""
    if len(value) > MOST_CHARACTERS:
        raise ValueError(f"it has over {MOST_CHARACTERS:,} characters")
    entries = [entry for entry in _entries(value) if entry.lower() not in NOTHING]
    remarks = (each for each in entries if each[0] == "(" or each[-1] == ":" or each.lower() in NEGATIONS)
    if odd := next(remarks, None):
        raise ValueError(f"`{one_line(odd, 80)}` is a remark or a setting, and it takes only a list of tools")
    return entries


def _rule(entry: str) -> ToolRule:
    return ToolRule.parse(entry if entry.lower().startswith("bash") else entry.removesuffix("(*)"))


def _entries(value: str) -> Iterator[str]:
    position, lists, quote = 0, 0, ""
    while match := _PIECE.search(value, position):
        piece, position = match[0], match.end()
        lists += (piece == "[") - (piece == "]")
        if piece == ")" or lists < 0:
            raise ValueError(f"a `{piece}` closes nothing")
        if piece == "[" and value[match.start() - 1 : match.start()].isalnum():
            raise ValueError("a tool's pattern goes in `( )`, not `[ ]`")
        if piece in _ESCAPES:
            quote = "" if quote == piece else quote or piece
        elif piece.startswith("#") or piece in "[]":
            continue
        elif piece.endswith("("):
            position = _end_of_pattern(value, position)
            pattern = " ".join(map(str.strip, value[match.end() : position].split("\n")))
            tool = piece[:-1].strip().removeprefix("-")
            yield f"{tool}({re.sub(*_ESCAPES[quote], pattern) if quote else pattern}"
        else:
            yield piece
    if lists:
        raise ValueError("a `[` never closes")


def _end_of_pattern(value: str, start: int) -> int:
    depth = 1
    for match in _PARENTHESIS.finditer(value, start):
        depth += 1 if match[0] == "(" else -1
        if not depth:
            return match.end()
    raise ValueError("a `(` never closes")
