"""Claude Code's reads: the rules that a project gives it, and the hook that refuses large ones."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from timon_lab.daemon.core.tool_rules import ToolRule

from ..acp.calls import object_at
from ..config_files import Json, project_folders, read_settings
from ..contract import Launch
from ..reading import ReadRules
from ..tool_calls import absolute

if TYPE_CHECKING:
    from claude_agent_sdk import HookJSONOutput


def _rules(entries: object, folder: Path) -> Iterator[ToolRule]:
    """Its patterns are those of a .gitignore. Each is read in the widest way that it can be meant."""
    for entry in entries if isinstance(entries, list) else ():
        tool, bracket, rest = str(entry).strip().partition("(")
        pattern = rest.removesuffix(")").strip()
        if tool != "Read":
            continue
        if not bracket or not pattern or any(sign in pattern for sign in "?[{"):
            yield ToolRule("Read")
        elif pattern.startswith(("//", "~/")):
            yield ToolRule("Read", pattern.removeprefix("/"))
        else:
            ending = pattern.removeprefix("./").removeprefix("/").removeprefix("**/")
            yield from (ToolRule("Read", f"{folder}/{above}{ending}") for above in ("", "*/"))


def read_rules(cwd: Path) -> ReadRules:
    found = [
        (object_at(read_settings(folder / ".claude" / "settings.json"), "permissions"), folder)
        for folder in project_folders(cwd)
    ]
    asked, denied = (
        tuple(rule for permissions, folder in found for rule in _rules(permissions.get(key), folder))
        for key in ("ask", "deny")
    )
    return ReadRules(free_in_folder=True, asked=asked, denied=denied)


def _number(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) and value > 0 else None


def _is_too_large(launch: Launch, given: Json) -> bool:
    file = Path(absolute(str(given.get("file_path")), launch.cwd))
    if launch.read_limit is None or (launch.skills_folder and file.is_relative_to(launch.skills_folder)):
        return False
    return launch.read_limit.refuses(file, _number(given.get("offset")) or 1, _number(given.get("limit")))


async def refuse_large_read(launch: Launch, call: Any, *_: object) -> "HookJSONOutput":
    if launch.read_limit is None or not await asyncio.to_thread(_is_too_large, launch, call["tool_input"]):
        return {}
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": launch.read_limit.refusal,
        }
    }
