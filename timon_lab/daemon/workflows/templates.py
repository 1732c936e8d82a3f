"""`{{input.day}}` in a setting. Only the template is read for placeholders, never a value."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.outside import placeholders
from timon_lab.daemon.outside.placeholders import ABSENT, DOUBLE, OUTSIDE_NOTE, PATH, look_up, mark_outside
from timon_lab.model.errors import TimonError

from .document import Path
from .values import OUTPUT_BYTES

SYNTAX = re.compile(rf"\{{\{{\{{\s*{PATH}\s*\}}\}}\}}|{DOUBLE.pattern}")
"""Three braces give two, as text."""
LITERAL = "To keep the braces as text, write three: {{{name}}}."
INPUT = "input"
IN_A_TITLE = 200


def references(template: Any, place: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each placeholder's path, with where it stands."""
    if isinstance(template, str):
        yield from ((place, found[1]) for found in SYNTAX.finditer(template) if found[1])
    elif isinstance(template, dict | list):
        for key, each in template.items() if isinstance(template, dict) else enumerate(template):
            yield from references(each, (*place, key))


def sole_path(template: Any) -> str | None:
    """If it is one placeholder and nothing else. Its value then keeps its type."""
    found = DOUBLE.fullmatch(template.strip()) if isinstance(template, str) else None
    return found[1] if found else None


def missing(template: Any, scope: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(path for _, path in references(template) if look_up(scope, path) is ABSENT))


def require_room(template: Any, scope: dict[str, Any]) -> None:
    """Before anything is filled, since a value may be named many times."""
    room = OUTPUT_BYTES
    for path, count in Counter(path for _, path in references(template)).items():
        if (room := room - count * len(placeholders.as_text(look_up(scope, path)))) < 0:
            raise TimonError("quota", f"The values come to over 1 MiB. Name smaller ones than {path}.")


def as_text(template: str, scope: dict[str, Any]) -> str:
    return placeholders.render(template, scope, SYNTAX)


def as_prompt(template: str, scope: dict[str, Any], source: str) -> str:
    return placeholders.render_prompt(template, scope, source, SYNTAX)


def as_marked(title: str, body: str, scope: dict[str, Any], source: str) -> dict[str, str]:
    """A title and a body as an agent reads them. The body's last line speaks for both."""
    if not any(references([title, body])):
        return {"title": as_text(title, scope), "body": as_text(body, scope)}
    head = placeholders.render(title, scope, SYNTAX, wrap=lambda it: mark_outside(one_line(it, IN_A_TITLE)))
    text = placeholders.render(body, scope, SYNTAX, wrap=mark_outside)
    return {"title": head, "body": f"{text}\n\n{OUTSIDE_NOTE.format(source=source)}".strip()}


def as_value(template: Any, scope: dict[str, Any]) -> Any:
    if path := sole_path(template):
        return None if (value := look_up(scope, path)) is ABSENT else value
    if isinstance(template, dict):
        return {key: as_value(each, scope) for key, each in template.items()}
    if isinstance(template, list):
        return [as_value(each, scope) for each in template]
    return as_text(template, scope) if isinstance(template, str) else template
