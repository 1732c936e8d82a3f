"""Putting `***` in place of the vault's values, in text, in records and in a stream of chunks."""

import json
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

T = TypeVar("T")
Mask = Callable[[str], str]

MASK = "***"
SHORTEST = 6
"""Anything shorter turns up in ordinary text."""
TELLING = 12
"""A piece of a value that is this long is masked too, where it is known to be one."""
CUT = "…"


def _spellings(value: str) -> set[str]:
    """The ways in which programs write a value without meaning to hide it."""
    lines = (line.strip() for line in value.splitlines())
    pieces = {line for line in lines if len(line) >= TELLING and not line.startswith("-----")}
    if value.lower().startswith(("bearer ", "basic ", "token ")):
        pieces.add(value.partition(" ")[2])
    plain = {value.strip(), " ".join(value.split()), *pieces}
    escaped = {json.dumps(each, ensure_ascii=ascii)[1:-1] for each in plain for ascii in (True, False)}
    twice = {json.dumps(each, ensure_ascii=False)[1:-1] for each in escaped}
    quoted = {quote(value, safe=""), quote(value), quote_plus(value), repr(value)[1:-1]}
    if "'" in value:
        quoted.add(shlex.quote(value)[1:-1])
    return {each for each in plain | escaped | twice | quoted if len(each) >= SHORTEST}


class Masker:
    """Any thread may mask. Only the event loop changes what is hidden."""

    def __init__(self) -> None:
        self._values: dict[str, frozenset[str]] = {}
        self._hidden: frozenset[str] = frozenset()
        self._spellings: tuple[str, ...] = ()
        self._signs: frozenset[bytes] = frozenset()

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def hide(self, holder: str, values: Iterable[str]) -> None:
        """Replaces the holder's values. One is masked for as long as any holder has it."""
        self._values[holder] = frozenset(values)
        self._values = {name: held for name, held in self._values.items() if held}
        if (hidden := frozenset().union(*self._values.values())) != self._hidden:
            self._hidden = hidden
            self._spellings = tuple({each for value in hidden for each in _spellings(value)})
            self._signs = frozenset(to_json(each[:SHORTEST])[1:-1] for each in self._spellings)

    def plus(self, values: Iterable[str]) -> "Masker":
        """For use at once. Masking twice instead would miss a value that overlaps another."""
        wider = Masker()
        wider.hide("more", values)
        wider._spellings += self._spellings
        wider._signs |= self._signs
        return wider

    def holds(self, text: str) -> bool:
        return any(each in text for each in self._spellings)

    def text(self, text: str) -> str:
        if len(text) < SHORTEST or not self._spellings:
            return text
        pieces, done = [], 0
        for start, end in self._spans(text):
            pieces += [text[done:start], MASK]
            done = end
        return "".join([*pieces, text[done:]]) if pieces else text

    def within(self, value: T) -> T:
        """A masked copy of a record or of JSON, or the thing itself if there is nothing to mask."""
        if not self._spellings or isinstance(value, bytes):
            return value
        with suppress(PydanticSerializationError):
            # Far quicker than the walk, which few values need.
            written = to_json(value)
            if not any(sign in written for sign in self._signs):
                return value
        return cast(T, self._walk(value))

    def json(self, text: str) -> str:
        """As `text`, but JSON stays JSON, even if a value is spelled like one of its numbers."""
        masked = self.text(text)
        if masked is not text and not _is_json(masked) and _is_json(text) and text[0] in '{["':
            return json.dumps(self._walk(json.loads(text)))
        return masked

    def split(self, text: str) -> tuple[str, str]:
        """For a stream: what can be shown, masked, and the end that may be the start of a value."""
        if not self._spellings:
            return text, ""
        cut = self._unfinished(text, len(text))
        for start, end in self._spans(text):
            cut = start if start < cut < end else cut
        return self.text(text[:cut]), text[cut:]

    def ending(self, text: str) -> str:
        """What a stream ends with, which may have been stopped in the middle of a value."""
        shown, rest = self.split(text)
        masked = self.text(rest)
        return shown + (MASK if masked == rest and len(rest) >= TELLING else masked)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """In order, and joined where they overlap."""
        found = []
        for each in self._spellings:
            end = 0
            while (start := text.find(each, end)) >= 0:
                found.append((start, end := start + len(each)))
        if CUT in text:
            # A title or a preview may have been cut in the middle of a value.
            found += self._cut_short(text)
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if spans and start < spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans

    def _cut_short(self, text: str) -> list[tuple[int, int]]:
        found = []
        for each in self._spellings:
            start = -1
            while (start := text.find(each[:SHORTEST], start + 1)) >= 0:
                end = text.find(CUT, start + SHORTEST, start + len(each))
                if end >= 0 and each.startswith(text[start:end]):
                    found.append((start, end))
        return found

    def _unfinished(self, text: str, earliest: int) -> int:
        """Where the longest end of `text` begins that a value starts with."""
        for each in self._spellings:
            start = max(len(text) - len(each), -1)
            while (start := text.find(each[0], start + 1, earliest)) >= 0:
                if each.startswith(text[start:]):
                    earliest = start
        return earliest

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, BaseModel):
            return value.model_copy(update={name: self._walk(item) for name, item in value})
        if isinstance(value, dict):
            return {self._walk(key): self._walk(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._walk(item) for item in value]
        if isinstance(value, tuple):
            return tuple(map(self._walk, value))
        return value


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


masker = Masker()
"""One for the process, as its logging is. The vault fills it."""
