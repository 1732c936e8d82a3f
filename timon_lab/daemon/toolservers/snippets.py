"""The JSON that servers' READMEs and other clients' settings give, under `mcpServers` or a like key."""

import re
import shlex
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from timon_lab.daemon.backends.config_files import parse_settings
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.model.errors import TimonError

from .definitions import nearest_name

EXAMPLE = '{"mcpServers": {"NAME": {"command": "npx", "args": ["-y", "PACKAGE"]}}}'
LONGEST = 200_000
LONGEST_COMMAND = 10_000
"""`shlex` takes time with the square of a word's length."""
HOLDERS = ("mcpServers", "mcp", "servers", "context_servers")
FOLDERS = {"workspaceFolder": "WORKING_FOLDER", "CLAUDE_PROJECT_DIR": "WORKING_FOLDER", "userHome": "HOME"}
Scalar = str | bool | int | float


class _Entry(BaseModel):
    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    description: str = ""
    command: str | list[str] = []
    args: list[Scalar] = []
    cwd: str = ""
    env: dict[str, Scalar] | None = Field(None, validation_alias=AliasChoices("env", "environment"))
    url: str = Field("", validation_alias=AliasChoices("url", "httpUrl", "serverUrl"))
    headers: dict[str, Scalar] | None = None


def _in_our_terms(value: Scalar) -> str:
    """Other clients write `${env:NAME}`, `${input:some-name}` and `${workspaceFolder}`."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = re.sub(r"\$?\{env:(\w+)\}", r"${\1}", text)
    text = re.sub(r"\$\{input:([\w.-]+)\}", lambda m: "${" + re.sub(r"\W", "_", m[1]).upper() + "}", text)
    return re.sub(r"\$\{(\w+)\}", lambda m: "${" + FOLDERS.get(m[1], m[1]) + "}", text)


def _settings(name: str, given: object) -> dict[str, Any]:
    try:
        entry = _Entry.model_validate(given)
        words = entry.command
        if isinstance(words, str):
            if len(words) > LONGEST_COMMAND:
                raise TimonError(
                    "invalid", f"{name}: its command has over {LONGEST_COMMAND:,} characters. Use `args`."
                )
            words = [words] if entry.args or words.startswith("/") else shlex.split(words)
    except ValidationError as error:
        field = next(iter(error.errors()[0]["loc"]), "its entry")
        raise TimonError(
            "invalid", f"{name}: {field} has the wrong form. It should be like {EXAMPLE}."
        ) from None
    except ValueError:
        raise TimonError("invalid", f"{name}: a quote in its command is never closed.") from None
    return {
        "name": nearest_name(name),
        "description": entry.description,
        "command": [_in_our_terms(word) for word in (*words, *entry.args)] if words else [],
        "cwd": _in_our_terms(entry.cwd),
        "env": {key: _in_our_terms(value) for key, value in (entry.env or {}).items()},
        "url": _in_our_terms(entry.url),
        "headers": {key: _in_our_terms(value) for key, value in (entry.headers or {}).items()},
        "sse": entry.type.lower() == "sse" or (not entry.type and entry.url.rstrip("/").endswith("/sse")),
    }


def read_snippet(text: str, name: str | None = None) -> list[dict[str, Any]]:
    """The settings of each server in it. `name` is for a snippet with one."""
    if len(text) > LONGEST:
        raise TimonError("quota", f"A snippet has {LONGEST:,} characters at most. Paste only its mcpServers.")
    text = re.sub(r"^```\w*|```$", "", text.removeprefix("\ufeff").strip()).strip()
    try:
        found = parse_settings("{" + text + "\n}" if text.startswith('"') else text, "the snippet")
    except Interrupted as error:
        raise TimonError("invalid", error.detail) from None
    for holder in HOLDERS:
        if isinstance(inner := found.get(holder), dict) and not inner.keys() & {"command", "url"}:
            found = inner
    if any(isinstance(found.get(key), str | list) for key in ("command", "url", "httpUrl", "serverUrl")):
        if not name:
            raise TimonError("invalid", "This snippet does not name its server. Give a name with it.")
        found = {name: found}
    if not found:
        raise TimonError("invalid", f"There is no server in the snippet. It should be like {EXAMPLE}.")
    if name and len(found) > 1:
        raise TimonError("invalid", f"The snippet has {len(found)} servers, so leave the name out.")
    return [_settings(name or key, entry) for key, entry in found.items()]
