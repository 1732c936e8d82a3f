"""Checks of the policy's settings that their traits cannot make. Each raises `ValueError`."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from timon_lab.model.budgets import Budget
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.policy import CustomLauncher, ProvidedBackend

from .tool_rules import ToolRule
from .wording import did_you_mean

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
IN_COMMAND = ("cwd", "workspace", "home", "mission", "agent")
IN_URL = ("host", "port", "base_url")


def _require_fit(record: type[BaseModel], value: Any, where: str = "") -> None:
    keys = ", ".join(record.model_fields)
    if not isinstance(value, dict):
        raise ValueError(f"{where}it must be a dict with some of the keys {keys}.")
    try:
        record.model_validate(value)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            hint = did_you_mean(key, record.model_fields) or f" It takes: {keys}."
            raise ValueError(f"{where}there is no key {key!r}.{hint}") from None
        said = "It must start with http:// or https://" if key == "url" else problem["msg"]
        raise ValueError(f"{where}{key}: {said}.") from None


def _require_name(name: Any) -> None:
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise ValueError(f"{name!r} is no name. Use up to 64 lowercase letters, digits, - and _.")


def check_budget(budget: dict[str, Any]) -> None:
    _require_fit(Budget, budget)


def check_backends(backends: dict[str, Any]) -> None:
    for name, entry in backends.items():
        _require_name(name)
        _require_fit(ProvidedBackend, entry, f"in {name!r}, ")
        if entry.keys() != {"command"} and (
            "command" in entry or not (entry.get("url") and entry.get("models"))
        ):
            raise ValueError(f"give {name!r} either a `command` alone, or a `url` and its `models`.")


def check_launchers(launchers: dict[str, Any]) -> None:
    for name, entry in launchers.items():
        _require_name(name)
        if name == SANDBOX:
            raise ValueError(f"{SANDBOX!r} ships with Timon. Give yours another name.")
        _require_fit(CustomLauncher, entry, f"in {name!r}, ")
        for text, known in ((" ".join(entry["command"]), IN_COMMAND), (entry.get("url") or "", IN_URL)):
            if unknown := set(PLACEHOLDER.findall(text)) - set(known):
                listed = ", ".join(f"{{{each}}}" for each in known)
                raise ValueError(f"in {name!r}, there is no placeholder {{{min(unknown)}}}. Use: {listed}.")


def check_paths(paths: list[str]) -> None:
    for path in paths:
        if not (path.startswith("~/") or Path(path).is_absolute()):
            raise ValueError(f"{path!r} must be an absolute path, or start with ~/.")


def check_folders(folders: list[str]) -> None:
    check_paths(folders)
    for folder in folders:
        if not Path(folder).expanduser().is_dir():
            raise ValueError(f"{folder} is not a folder. Create it, or take it off the list.")
        if not os.access(Path(folder).expanduser(), os.R_OK | os.X_OK):
            raise ValueError(f"{folder} cannot be read. Let every user read it, as `chmod -R a+rX` does.")


CHECKS: dict[str, Callable[[Any], object]] = {
    "backends": check_backends,
    "preapprovable_tools": lambda rules: list(map(ToolRule.parse, rules)),
    "daily_budget": check_budget,
    "mission_budget": check_budget,
    "skill_folders": check_folders,
    "agent_folders": check_folders,
    "launchers": check_launchers,
    "sandbox_writable": check_paths,
    "sandbox_hidden": check_paths,
    "usage_folder": lambda folder: check_paths([folder] if folder else []),
}
