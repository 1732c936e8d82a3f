"""Collects what an agent's code prints and displays, while the notebook's own tasks go on as before."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TextIO

from IPython import get_ipython


@dataclass
class Captured:
    text: io.StringIO = field(default_factory=io.StringIO)
    displays: list[dict[str, Any]] = field(default_factory=list)


_capturing: ContextVar[Captured | None] = ContextVar("capturing", default=None)
_open: list[Captured] = []


def _current() -> Captured | None:
    captured = _capturing.get()
    return captured if any(each is captured for each in _open) else None


class _Switch:
    """Stands in for a stream. It stays usable afterwards, since a log handler may have kept it."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return (captured.text if (captured := _current()) else self.stream).write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _divert(message: dict[str, Any]) -> dict[str, Any] | None:
    if (captured := _current()) is None:
        return message
    captured.displays.append(message["content"].get("data", {}))
    return None


@contextmanager
def capturing() -> Iterator[Captured]:
    publisher = getattr(get_ipython(), "display_pub", None)
    hooks: Any = publisher if hasattr(publisher, "register_hook") else None
    if not _open:
        sys.stdout, sys.stderr = _Switch(sys.stdout), _Switch(sys.stderr)
        if hooks:
            hooks.register_hook(_divert)
    _open.append(captured := Captured())
    reset = _capturing.set(captured)
    try:
        yield captured
    finally:
        _capturing.reset(reset)
        _open[:] = [each for each in _open if each is not captured]
        if not _open:
            for name in ("stdout", "stderr"):
                if isinstance(switch := getattr(sys, name), _Switch):
                    setattr(sys, name, switch.stream)
            if hooks:
                hooks.unregister_hook(_divert)
