"""YAML as plain values, with the place of each. Nothing is constructed, and aliases are counted in full."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from timon_lab.daemon.core.wording import one_line
from timon_lab.text import whole_characters

CHARACTERS = 100_000
EXPANDED_CHARACTERS = 500_000
VALUES = 10_000
DEPTH = 20
Path = tuple[str | int, ...]

# YAML 1.2's, so that `no`, `007` and `2027-03-01` stay text.
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,18})")
_DECIMAL = re.compile(r"[-+]?(\d{1,30}\.\d*|\.\d+|\d{1,30}(?=[eE]))([eE][-+]?\d{1,2})?", re.ASCII)
_HARD_SPACE = re.compile(r"^ *(?:[\w-]+:)?\xa0", re.MULTILINE)
_QUOTE = 'Put text that starts with a placeholder in quotes: "{{input.day}}".'
_FIXES = {
    "character '\\t'": "Indent with spaces, not tabs.",
    "mapping values are not allowed": "Check the indentation, and put text that holds `: ` in quotes.",
    "could not find expected ':'": "Write `name: value`, with a space after the colon.",
    "unexpected end of stream": "Close the quote.",
    "unknown escape": "Use single quotes around text with a backslash.",
    "expected ',' or": "Close the bracket, and put commas between its entries.",
    "character '`'": "Remove the Markdown fence, or put text that starts with a backtick in quotes.",
    "cannot start any token": "Put the text in quotes.",
}


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line, self.message = line, message


@dataclass
class Item:
    """A value where it stands. An alias is the very item that it names."""

    line: int
    value: Any = None
    children: dict[Any, "Item"] = field(default_factory=dict)
    key_lines: dict[Any, int] = field(default_factory=dict)
    text: str | None = None
    """For a scalar, as it was typed."""
    span: tuple[int, int] = (0, 0)
    plain: bool = False
    values: int = 1
    characters: int = 0
    depth: int = 0

    def at(self, *path: str | int) -> "Item | None":
        child = self.children.get(path[0]) if path else None
        return (child and child.at(*path[1:])) if path else self

    def line_of(self, path: Path) -> int:
        """That of the deepest key on the path that is there."""
        item, line = self, self.line
        for key in path:
            if key not in item.children:
                break
            item, line = item.children[key], item.key_lines[key]
        return line

    def add(self, key: str | int, child: "Item", line: int) -> None:
        self.children[key], self.key_lines[key] = child, line
        self.values += child.values
        self.characters += child.characters + len(str(key))
        self.depth = max(self.depth, child.depth + 1)
        if self.values > VALUES or self.characters > EXPANDED_CHARACTERS or self.depth > DEPTH:
            raise Unreadable(
                line,
                f"With its aliases written out, this is over {VALUES:,} values, {EXPANDED_CHARACTERS:,} "
                f"characters or {DEPTH} levels. Use fewer aliases, or split the workflow.",
            )


def tidied(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _typed(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    return int(text) if _INTEGER.fullmatch(text) else float(text) if _DECIMAL.fullmatch(text) else text


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events, self._anchors = events, dict[str, Item]()

    def item(self, event: Any, depth: int = 0) -> Item:
        item = Item(line := event.start_mark.line + 1)
        span = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(line, f"No finished value above is marked &{event.anchor}. Mark one.")
            return self._anchors[event.anchor]
        if event.tag:
            raise Unreadable(line, "Tags such as `!name` are not read. Drop it, or put the text in quotes.")
        if depth > DEPTH:
            raise Unreadable(line, f"This is nested over {DEPTH} levels deep. Flatten it.")
        if isinstance(event, yaml.ScalarEvent):
            item.text = whole_characters(event.value)
            item.plain, item.characters = not event.style, len(event.value)
            item.value = _typed(item.text) if item.plain else item.text
            item.span = span
        elif isinstance(event, yaml.SequenceStartEvent):
            for index, child in enumerate(self._until(yaml.SequenceEndEvent, depth)):
                item.add(index, child, max(child.line, line))
            item.value = [child.value for child in item.children.values()]
        else:
            self._fill(item, depth)
        if event.anchor:
            self._anchors[event.anchor] = item
        return item

    def _until(self, end: type, depth: int) -> Iterator[Item]:
        while not isinstance(event := next(self._events), end):
            yield self.item(event, depth + 1)

    def _fill(self, item: Item, depth: int) -> None:
        entries, merged = self._until(yaml.MappingEndEvent, depth), list[Item]()
        for key in entries:
            if key.text is None:
                raise Unreadable(key.line, f"A name is expected here. {_QUOTE}")
            child = next(entries)
            if key.text in item.children:
                again = f"`{one_line(key.text, 60)}` is on line {item.key_lines[key.text]} already"
                raise Unreadable(key.line, f"{again}. Rename or remove one.")
            if key.text == "<<" and key.plain:
                merged += child.children.values() if isinstance(child.value, list) else [child]
            else:
                item.add(key.text, child, key.line)
        for source in {id(each): each for each in merged}.values():
            if not isinstance(source.value, dict):
                raise Unreadable(item.line, "`<<` takes an alias of settings, such as `<<: *shared`.")
            for name in (name for name in source.children if name not in item.children):
                item.add(name, source.children[name], source.key_lines[name])
        item.value = {name: child.value for name, child in item.children.items()}


def _explained(error: yaml.MarkedYAMLError, text: str) -> Unreadable:
    problem = error.problem or ""
    opened = error.context_mark if re.search("end of stream|expected '[,:]'", problem) else None
    mark = opened or error.problem_mark
    if found := _HARD_SPACE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        return Unreadable(line, "There is a no-break space here, as pasted text often has. Type a plain one.")
    fix = next((fix for sign, fix in _FIXES.items() if sign in problem), None)
    fix = fix or "Check that it lines up with the lines above, and put text with special signs in quotes."
    return Unreadable(mark.line + 1 if mark else 1, f"This is not valid YAML ({problem}). {fix}")


def read_document(text: str) -> Item:
    if len(text) > CHARACTERS:
        raise Unreadable(1, f"A workflow has {CHARACTERS:,} characters at most. Split it.")
    try:
        events = iter(yaml.parse(text, yaml.SafeLoader))
        reader, root = _Reader(events), None
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                item = reader.item(event)
                if root and item.value is not None:
                    raise Unreadable(item.line, "A second document starts here. Remove the `---` above.")
                root = root or item
        return root or Item(1)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise Unreadable(line, "There is a control character here. Remove it.") from None
    except (ValueError, OverflowError):
        raise Unreadable(1, "An escape such as \\U names no character. Use single quotes.") from None
