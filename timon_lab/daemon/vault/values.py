"""What the vault takes as a name and as a value."""

import json
import re
from functools import cache
from typing import get_args

from pydantic import TypeAdapter

from timon_lab.daemon.core.masking import MASK, SHORTEST
from timon_lab.daemon.core.processes import is_reserved
from timon_lab.model.agents import Agent
from timon_lab.model.errors import ErrorCode, TimonError
from timon_lab.model.events import Event

VALUE_BYTES = 32_000


def variable_name(name: str) -> str:
    """The refusal does not repeat it: it may be a value, typed in the wrong place."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name := name.strip()):
        raise TimonError(
            "invalid",
            "Give a name that suits a variable, such as GITHUB_TOKEN: up to 64 letters, digits and _, "
            "with no digit first.",
        )
    if is_reserved(name):
        raise TimonError("invalid", f"Timon itself decides {name} in a mission. Choose another name.")
    return name


@cache
def _own_words() -> str:
    return json.dumps([TypeAdapter(Event).json_schema(), Agent.model_json_schema(), get_args(ErrorCode)])


def can_be_masked(value: str) -> bool:
    """Masking a word such as `completed` would damage the records that use it."""
    return len(value.strip()) >= SHORTEST and not (re.fullmatch(r"[a-z_-]+", value) and value in _own_words())


def secret_value(typed: str) -> str:
    """One line loses the space around it. Several, as in a private key, keep their last line end."""
    typed = typed.removeprefix("\ufeff").replace("\r\n", "\n")
    value = typed if "\n" in typed.strip() else typed.strip()
    if value.strip() in ("", MASK):
        raise TimonError("invalid", "The value is missing. Give the secret itself.")
    if not can_be_masked(value):
        raise TimonError(
            "invalid",
            f"A value under {SHORTEST} characters, or a word that Timon's records use, cannot be masked. "
            "Choose a stronger one, or set it as an ordinary variable before you start Timon.",
        )
    if "\0" in value:
        raise TimonError("invalid", "A variable cannot hold a NUL character. Store the value as base64.")
    if len(value.encode()) > VALUE_BYTES:
        raise TimonError("quota", f"A value has {VALUE_BYTES:,} bytes at most. Keep a larger one in a file.")
    return value
