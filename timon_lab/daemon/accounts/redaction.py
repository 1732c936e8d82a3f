"""What the audit keeps of a call's arguments: names and settings, and only the size of any content."""

import json
import re
from collections.abc import Mapping, Sized
from itertools import islice
from typing import Any

from pydantic import BaseModel

from timon_lab.daemon.core.masking import MASK, masker
from timon_lab.daemon.core.operations import Operation

VALUE_CHARACTERS = 200
ALL_CHARACTERS = 2000
ITEMS = 30
LEVELS = 3
LARGEST = 1e15
# A longer one is not worth searching for vault values on the event loop.
SEARCHED_CHARACTERS = 10_000

# A secret may not be in the vault yet, as when the call that brings it is refused.
SECRET = re.compile(r"value|env|headers|address|args|(.*_)?(secret|token|password|key)s?")
# It is kept with its mission or task, and goes when they do.
CONTENT = frozenset(
    {"text", "prompt", "body", "note", "data", "result", "report", "payload", "input", "arguments"}
    | {"source", "draft", "attachments", "findings", "lines", "files", "question", "offer", "output_schema"}
    | {"expected", "reason", "prompts", "content", "config", "settings", "summary", "tasks", "code"}
    | {"old_source", "new_source", "instructions", "document"}
)
# At any depth: a trigger's script is inside its actions.
COMMANDS = ("command", "setup", "check")
# A question's answer is free text.
CARD_ANSWERS = ("allow", "allow_session", "allow_always", "deny", "accept", "reject")
_HOST = re.compile(r"\s*(https?://)(?:[^/?#]*@)?([\w.:\[\]-]+)", re.IGNORECASE)


def _size(value: object) -> str:
    if not isinstance(value, Sized):
        return "(not kept)"
    return f"({len(value)} {'characters' if isinstance(value, str) else 'items'})"


def _may_be_secret(name: str, value: object, level: int) -> bool:
    is_count = name.endswith("tokens") and isinstance(value, int | float)
    # An operation's own `key` names a preference, a prompt's item or a run.
    is_name = name == "key" and level == 0
    return bool(SECRET.fullmatch(name)) and not is_count and not is_name


def _kept(name: str, value: Any, level: int) -> Any:
    if isinstance(value, BaseModel):
        value = {key: each for key, each in value if key in value.model_fields_set}
    if value is None or isinstance(value, bool):
        return value
    if _may_be_secret(name, value, level):
        return MASK
    if name in CONTENT or (name == "answer" and value not in CARD_ANSWERS):
        return _size(value)
    if name in COMMANDS:
        return _program(value)
    if name == "url":
        # Its path or its query may be the secret.
        return "".join(found.groups())[:VALUE_CHARACTERS] if (found := _HOST.match(str(value))) else MASK
    if isinstance(value, Mapping | list | tuple):
        if level == LEVELS or len(value) > ITEMS:
            return _size(value)
        if isinstance(value, Mapping):
            return {_short(key): _kept(str(key), each, level + 1) for key, each in value.items()}
        return [_kept(name, each, level + 1) for each in value]
    is_number = isinstance(value, int | float) and abs(value) < LARGEST
    return value if is_number else _short(value)


def _short(value: object) -> str:
    if len(text := str(value)) > SEARCHED_CHARACTERS:
        return _size(text)
    # Masked first: a value that is cut in two would not be found.
    text = masker.text(text)
    return text if len(text) <= VALUE_CHARACTERS else text[: VALUE_CHARACTERS - 1] + "…"


def _program(command: Any) -> str:
    """Its arguments may hold a key."""
    words = command if isinstance(command, list) else str(command).split(maxsplit=1)
    first = _short(words[0]) if words else ""
    return MASK if "=" in first else first + (" …" if len(words) > 1 else "")


def account_of_arguments(operation: Operation, arguments: Mapping[str, Any], *, failed: bool) -> str:
    """JSON of bounded length."""
    declared = {each.name for each in operation.parameters}
    kept, room = {}, ALL_CHARACTERS
    for name, value in islice(((key, it) for key, it in arguments.items() if it is not None), 2 * ITEMS):
        # A secret may be under a mistyped name, or where the vault expects its name.
        if name not in declared or (failed and operation.name == "vault.put"):
            shown = MASK
        else:
            shown = _kept(name, value, 0)
        name = _short(name)[:40]
        if len(json.dumps(shown, ensure_ascii=False)) > room:
            shown = _size(value)
        kept[name] = shown
        if (room := room - len(name) - len(json.dumps(shown, ensure_ascii=False))) <= 0:
            break
    return json.dumps(kept, ensure_ascii=False)
