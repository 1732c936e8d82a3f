"""Reading the user's settings for a CLI, and writing the ones that Timon starts it with."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from timon_lab.home import write_atomically

from .contract import Interrupted, Launch

Json = dict[str, Any]
DAY_IN_SECONDS = 86_400
TOOL_TIMEOUT_MS = 7 * DAY_IN_SECONDS * 1000
"""How long a CLI waits for one of Timon's tools, since a question may stay open over a weekend."""

# A string or comment that never closes is kept whole for JSON to refuse, and not tried again further on.
_STRING = r'"(?:[^"\\]|\\.)*"?'
_COMMENT = re.compile(rf"//[^\n]*|/\*.*?\*/|({_STRING}|/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])", re.DOTALL)


def user_folder(launch: Launch, variable: str, default: str) -> Path:
    """Where the CLI would look for the user's own files."""
    return Path(launch.environment.get(variable) or user_home(launch) / default)


def user_home(launch: Launch) -> Path:
    return Path(launch.environment.get("HOME") or Path.home())


def unreadable(path: Path | str, problem: object) -> Interrupted:
    return Interrupted(
        "crashed", f"The settings in {path} cannot be read: {problem}. Correct them and try again."
    )


def parse_settings(text: str, source: Path | str) -> Json:
    """JSON, with the comments and trailing commas that the CLIs allow."""
    try:
        settings = json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)).strip() or "{}")
    except ValueError as error:
        raise unreadable(source, error) from error
    except RecursionError:
        raise unreadable(source, "they are nested too deeply") from None
    if not isinstance(settings, dict):
        raise unreadable(source, "they are not a JSON object")
    return settings


def read_settings(path: Path) -> Json:
    return parse_settings(path.read_text("utf-8-sig", "replace"), path) if path.is_file() else {}


def only(settings: Mapping[str, Any], *keys: str) -> Json:
    return {key: settings[key] for key in keys if key in settings}


def write_private(path: Path, content: str | Json) -> str:
    """For what is written anew at each start of a CLI."""
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    write_atomically(path, text, durable=False)
    return str(path)


def link(path: Path, target: Path) -> None:
    """Shares a file of the user's, so that a token which the CLI renews is renewed for both."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    if target.exists():
        path.symlink_to(target)


def toml(settings: Json) -> str:
    """Each top-level key on one line, with inline tables."""
    return "".join(f"{_toml_value(key)} = {_toml_value(value)}\n" for key, value in settings.items())


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{_toml_value(key)} = {_toml_value(each)}" for key, each in value.items()) + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def project_folders(cwd: Path) -> list[Path]:
    """From the root of the repository down to `cwd`; outside a repository, `cwd` alone."""
    upwards = [cwd, *cwd.parents]
    depth = next((index for index, folder in enumerate(upwards) if (folder / ".git").exists()), 0)
    return upwards[depth::-1]
