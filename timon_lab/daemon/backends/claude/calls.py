"""Claude Code's tool calls, in Timon's terms."""

from pathlib import Path

from timon_lab.model.tools import FileChange, ToolCall

from ..config_files import Json
from ..contract import Launch
from ..tool_calls import absolute, as_title, fetch_call, file_call, mcp_call, mcp_parts, shell_call, text_of
from .options import PLUGIN

LARGEST_COMPARED_FILE = 2_000_000


def _present_text(path: str, cwd: Path) -> str | None:
    file = Path(absolute(path, cwd))
    try:
        if not file.is_file():
            return None
        if file.stat().st_size > LARGEST_COMPARED_FILE:
            return "(a file too large to show)\n"
        return file.read_text(errors="replace")
    except (OSError, ValueError):
        return None


def _change(tool: str, path: str, given: Json, cwd: Path) -> FileChange:
    if tool == "NotebookEdit":
        return FileChange(path=path, old_text="", new_text=text_of(given.get("new_source")) or "")
    present = _present_text(path, cwd)
    if tool == "Write":
        return FileChange(path=path, old_text=present, new_text=text_of(given.get("content")) or "")
    old, new = text_of(given.get("old_string")) or "", text_of(given.get("new_string")) or ""
    if present and old and old in present:
        old, new = present, present.replace(old, new, -1 if given.get("replace_all") else 1)
    return FileChange(path=path, old_text=old, new_text=new)


def tool_call(call_id: str, tool: str, given: Json, launch: Launch) -> ToolCall:
    """Reads the file that an edit would change, so call it off the event loop."""
    cwd = launch.cwd
    if parts := mcp_parts(tool):
        return mcp_call(call_id, *parts, given)
    path = text_of(given.get("notebook_path" if tool == "NotebookEdit" else "file_path"))
    match tool:
        case "Bash":
            return shell_call(call_id, text_of(given.get("command")))
        case "Read":
            return file_call(call_id, "Read", cwd, [path])
        case "Write" | "Edit" | "NotebookEdit":
            changes = [_change(tool, path, given, cwd)] if path else []
            return file_call(call_id, "Write" if tool == "Write" else "Edit", cwd, [path], changes)
        case "WebFetch":
            return fetch_call(call_id, text_of(given.get("url")))
        case "Skill":
            plugin, _, name = (text_of(given.get("skill")) or "").rpartition(":")
            if plugin in ("", PLUGIN) and (file := launch.skill_file(name)) and Path(file).is_file():
                return file_call(call_id, "Read", cwd, [file])
    subject = next(
        filter(None, (text_of(given.get(key)) for key in ("pattern", "query", "description", "skill"))), ""
    )
    call = ToolCall(id=call_id, tool=tool, title=as_title(f"{tool} {subject}"), arguments=given)
    if tool in ("Glob", "Grep"):
        call.kind, call.paths = "search", [absolute(text_of(given.get("path")) or ".", cwd)]
    return call
