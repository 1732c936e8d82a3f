from difflib import unified_diff
from typing import Any, Literal

from .base import Record

ToolKind = Literal["shell", "read", "edit", "search", "fetch", "mcp", "other"]
ToolStatus = Literal["running", "completed", "failed", "denied", "cancelled"]


class FileChange(Record):
    path: str
    old_text: str | None = None
    """None for a new file."""
    new_text: str

    def diff_lines(self) -> list[str]:
        before, after = (self.old_text or "").splitlines(), self.new_text.splitlines()
        return list(unified_diff(before, after, self.path, self.path, lineterm=""))


class ToolCall(Record):
    """A tool call, in the same terms on every backend."""

    id: str
    tool: str
    """`Bash`, `Read`, `Edit`, `Write`, `WebFetch`, `mcp__SERVER__TOOL`, or else the CLI's own name."""
    kind: ToolKind = "other"
    title: str = ""
    """One line for people."""
    status: ToolStatus = "running"
    command: str | None = None
    paths: list[str] = []
    url: str | None = None
    arguments: dict[str, Any] | None = None
    """None when the CLI does not say."""
    changes: list[FileChange] = []
    output: str = ""


class Picture(Record):
    media_type: str
    data: str
    """Base64."""


class Illustrated(Record):
    """A result whose pictures reach an agent as images."""

    pictures: list[Picture] = []
