"""An action with a payload's values in place of its placeholders."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.nesting import is_nested_over
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.outside.placeholders import (
    ABSENT,
    OUTSIDE_NOTE,
    SINGLE,
    as_text,
    look_up,
    mark_outside,
    missing_in,
    paths_in,
    render,
)
from timon_lab.daemon.toolservers.placeholders import PLACEHOLDER as VAULT_REFERENCE
from timon_lab.model.automations import Action, ActionType
from timon_lab.model.errors import TimonError

TITLE_CHARACTERS = 200
BODY_CHARACTERS = 100_000
JSON_CHARACTERS = 2_000_000
DEPTH = 64
TEMPLATED = {"title", "body", "agent", "project", "input", "url", "payload"}


class Step(BaseModel):
    """An action that is ready to run. It is stored so, and no value is ever read for placeholders."""

    id: str
    """Of its task, its message or its workflow run, so that a repeat after a crash makes no second one."""
    type: ActionType
    fields: dict[str, Any]
    marked: dict[str, str]
    """The title and body as an agent reads them, where they hold outside text."""
    agent_id: str | None = None


def values_of(payload: dict[str, Any]) -> dict[str, Any]:
    """What placeholders and filters can name."""
    return {"payload": payload} | payload


def require_shallow(value: Any, what: str) -> None:
    if is_nested_over(value, DEPTH):
        raise TimonError("invalid", f"{what} is nested over {DEPTH} levels deep. Flatten it.")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _templates(action: Action) -> list[str]:
    in_vault = action.type == "webhook" and VAULT_REFERENCE.fullmatch(action.url)
    return list(_texts(action.model_dump(include=TEMPLATED - {"url"} if in_vault else TEMPLATED)))


def missing(action: Action, values: dict[str, Any]) -> list[str]:
    return [path for template in _templates(action) for path in missing_in(template, values)]


def _filled_json(template: dict[str, Any], values: dict[str, Any]) -> Any:
    room = JSON_CHARACTERS

    def fill(value: Any) -> Any:
        nonlocal room
        if isinstance(value, dict):
            return {key: fill(each) for key, each in value.items()}
        if isinstance(value, list):
            return [fill(each) for each in value]
        if not isinstance(value, str):
            return value
        alone = SINGLE.fullmatch(value) and paths_in(value)
        filled = look_up(values, alone[0]) if alone else render(value, values)
        filled = None if filled is ABSENT else filled
        if (room := room - len(json.dumps(filled))) < 0:
            raise TimonError(
                "quota", f"It comes to over {JSON_CHARACTERS:,} characters. Name smaller fields."
            )
        return filled

    return fill(template)


def _in_url(text: str) -> str:
    """A value stays within its own segment of the path."""
    return text.replace(".", "%2E") if text in (".", "..") else quote(masker.text(text), safe="")


def _worded(
    title: str, body: str, values: dict[str, Any], source: str
) -> tuple[dict[str, str], dict[str, str]]:
    """The title and body for people, and for agents."""

    def short(text: str) -> str:
        return "".join(each if each.isprintable() else "\ufffd" for each in one_line(text, TITLE_CHARACTERS))

    plain = {"title": short(render(title, values, wrap=short)), "body": render(body, values)}
    if len(plain["body"]) > BODY_CHARACTERS * 0.9:
        raise TimonError(
            "quota", f"Its body comes to {len(plain['body']):,} characters. Name smaller fields."
        )
    if all(look_up(values, path) is ABSENT for path in paths_in(f"{title}\n{body}")):
        return plain, {}
    note = OUTSIDE_NOTE.format(source=source)
    return plain, {
        "title": render(title, values, wrap=lambda text: mark_outside(short(text))),
        "body": f"{render(body, values, wrap=mark_outside)}\n\n{note}".strip(),
    }


def literal(action: Action) -> Step:
    return Step(id=new_id(), type=action.type, fields=action.model_dump(exclude={"type"}), marked={})


def rendered(action: Action, payload: dict[str, Any], source: str) -> Step:
    step, values = literal(action), values_of(payload)
    fields = step.fields
    if "title" in fields:
        plain, step.marked = _worded(fields["title"], fields["body"], values, source)
        fields |= plain | {"title": plain["title"] or "(No title)"}
    for name in ("agent", "project"):
        if fields.get(name) and paths_in(template := fields[name]):
            if not (filled := one_line(render(template, values), 200)):
                raise TimonError("invalid", f"The payload has nothing for its {name}, {template}.")
            fields[name] = filled
    if action.type == "workflow":
        fields["input"] = _filled_json(action.input, values)
    elif action.type == "webhook":
        fields["payload"] = payload if action.payload is None else _filled_json(action.payload, values)
        if not VAULT_REFERENCE.fullmatch(action.url):
            fields["url"] = render(action.url, values, wrap=_in_url)
    elif action.type == "script":
        fields["stdin"] = as_text(payload)
    return step
