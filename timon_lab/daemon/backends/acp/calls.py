"""ACP's tool calls, put together from their updates and turned into Timon's."""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from timon_lab.daemon.core.tool_rules import SHARED_TOOLS
from timon_lab.model.tools import FileChange, ToolCall, ToolStatus

from ..config_files import Json
from ..contract import Launch
from ..tool_calls import absolute, as_title, fetch_call, file_call, mcp_call, mcp_parts, shell_call, text_of


def objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def object_at(value: Any, *keys: str) -> Json:
    """The object down a path of keys, or an empty one if the agent sent anything else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


@dataclass
class AcpCall:
    """All that an agent has said of one call. Each CLI spreads it differently over its messages."""

    id: str
    kind: str = "other"
    name: str | None = None
    title: str = ""
    first_title: str = ""
    status: ToolStatus = "running"
    input: Json | None = None
    meta: Json = field(default_factory=dict)
    locations: list[str] = field(default_factory=list)
    changes: list[FileChange] = field(default_factory=list)
    text: str = ""
    raw_output: Any = None
    printed: list[str] = field(default_factory=list)
    asked: bool = False

    def merge(self, update: Json) -> None:
        self.kind = text_of(update.get("kind")) or self.kind
        self.name = text_of(update.get("name")) or self.name
        self.title = text_of(update.get("title")) or self.title
        self.first_title = self.first_title or self.title
        if update.get("status") in ("completed", "failed") and self.status != "denied":
            self.status = update["status"]
        if given := object_at(update, "rawInput"):
            self.input = {**(self.input or {}), **given}
        self.meta.update(object_at(update, "_meta"))
        if printed := text_of(object_at(update, "_meta", "terminal_output_delta").get("data")):
            self.printed.append(printed)
        paths = [text_of(each.get("path")) for each in objects(update.get("locations"))]
        self.locations = [path for path in paths if path] or self.locations
        content = objects(update.get("content"))
        self.changes = [_change(each) for each in content if _is_diff(each)] or self.changes
        texts = [text_of(object_at(each, "content").get("text")) for each in content]
        self.text = "\n".join(filter(None, texts)) or self.text
        self.raw_output = update.get("rawOutput", self.raw_output)

    def argument(self, *names: str) -> str | None:
        return next(filter(None, (text_of((self.input or {}).get(name)) for name in names)), None)

    @property
    def output(self) -> str:
        if self.printed or self.text or self.raw_output is None:
            return "".join(self.printed) or self.text
        return self.raw_output if isinstance(self.raw_output, str) else json.dumps(self.raw_output)


def _is_diff(content: Json) -> bool:
    return content.get("type") == "diff" and text_of(content.get("path")) is not None


def _change(diff: Json) -> FileChange:
    old = diff.get("oldText")
    return FileChange(
        path=diff["path"],
        old_text=old if isinstance(old, str) else None,
        new_text=text_of(diff.get("newText")) or "",
    )


def standard_call(call: AcpCall, cwd: Path) -> ToolCall:
    """Goes by the fields that the protocol defines. A title is prose, so nothing is read from it."""
    if parts := mcp_parts(call.name or ""):
        return mcp_call(call.id, *parts, call.input)
    known = _by_kind(call, cwd)
    if known.command or known.url or known.paths:
        return known
    # What it reaches is unknown, so the person who decides sees all that the agent said.
    return known.model_copy(update={"title": as_title(call.title) or known.title, "arguments": call.input})


def _command(call: AcpCall) -> str | None:
    """The whole command line, or None if the call's input has a shape that may hide part of it."""
    given = call.input or {}
    program, arguments = given.get("command") or given.get("cmd"), given.get("args") or []
    if isinstance(program, str) and not arguments:
        return program
    words = [program] if isinstance(program, str) else program
    if isinstance(words, list) and isinstance(arguments, list):
        return shlex.join(map(str, [*words, *arguments]))
    return None


def _by_kind(call: AcpCall, cwd: Path) -> ToolCall:
    files = call.locations or [call.argument("path", "file_path") or ""]
    match call.kind:
        case "execute":
            return shell_call(call.id, _command(call), call.title)
        case "read":
            return file_call(call.id, "Read", cwd, files)
        case "edit":
            creates = call.changes and all(each.old_text is None for each in call.changes)
            return file_call(call.id, "Write" if creates else "Edit", cwd, files, call.changes)
        case "delete":
            return file_call(call.id, "Delete", cwd, files, call.changes)
        case "move":
            # With one location, where the file goes is unknown.
            return file_call(call.id, "Move", cwd, files if len(files) > 1 else [], call.changes)
        case "fetch":
            return fetch_call(call.id, call.argument("url"), call.title)
    return ToolCall(
        id=call.id,
        tool=_own_name(call),
        kind="search" if call.kind == "search" else "other",
        title=as_title(call.title),
        paths=[absolute(path, cwd) for path in call.locations],
        arguments=call.input,
    )


def timons_call(call: AcpCall, name: str, spelling: str, launch: Launch) -> ToolCall | None:
    """For a CLI that joins a server's name to a tool's, as in `{}_`.

    Timon's tools are pre-approved there, so a call that is asked about only resembles one.
    """
    for server in sorted((each.name for each in launch.tool_servers), key=len, reverse=True):
        prefix = spelling.format(server)
        if name.startswith(prefix) and not call.asked:
            return mcp_call(call.id, server, name.removeprefix(prefix), call.input)
    return None


def _own_name(call: AcpCall) -> str:
    name = as_title(call.name or call.first_title or call.kind)
    # Quoted, so that it gets none of the approvals of the tool that it resembles.
    return f'"{name}"' if name in SHARED_TOOLS or name.startswith("mcp__") else name
