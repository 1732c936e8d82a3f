"""Tool calls under the names that all backends share. What a CLI does not say is left empty."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from timon_lab.daemon.core.wording import one_line
from timon_lab.model.tools import FileChange, ToolCall
from timon_lab.model.transcript import PlanStep

TITLE_LENGTH = 200


def text_of(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def as_title(text: str) -> str:
    return one_line(text, TITLE_LENGTH)


def absolute(path: str, cwd: Path) -> str:
    # Not normalised: `link/..` is not the folder that holds `link`, and the daemon resolves it.
    return str(cwd / os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown user)


def shell_call(call_id: str, command: str | None, title: str = "") -> ToolCall:
    return ToolCall(id=call_id, tool="Bash", kind="shell", command=command, title=as_title(command or title))


def file_call(
    call_id: str,
    tool: Literal["Read", "Edit", "Write", "Delete", "Move"],
    cwd: Path,
    paths: Iterable[str | None],
    changes: Iterable[FileChange] = (),
) -> ToolCall:
    changed = [each.model_copy(update={"path": absolute(each.path, cwd)}) for each in changes]
    reached = dict.fromkeys(
        [*(absolute(path, cwd) for path in paths if path), *(each.path for each in changed)]
    )
    return ToolCall(
        id=call_id,
        tool=tool,
        kind="read" if tool == "Read" else "edit",
        title=as_title(f"{tool} " + ", ".join(path.removeprefix(f"{cwd}/") for path in reached)),
        paths=list(reached),
        changes=changed,
    )


def fetch_call(call_id: str, url: str | None, title: str = "") -> ToolCall:
    title = f"Fetch {url}" if url else title
    return ToolCall(id=call_id, tool="WebFetch", kind="fetch", url=url, title=as_title(title))


def mcp_call(call_id: str, server: str, tool: str, arguments: dict[str, Any] | None) -> ToolCall:
    return ToolCall(
        id=call_id, tool=f"mcp__{server}__{tool}", kind="mcp", title=f"{server}: {tool}", arguments=arguments
    )


def mcp_parts(name: str) -> tuple[str, str] | None:
    """The server and the tool in a name such as `mcp__timon__whoami`."""
    match name.split("__", 2):
        case ["mcp", server, tool]:
            return server, tool
    return None


def plan_steps(entries: Iterable[Any]) -> list[PlanStep]:
    """Leaves out a step that is malformed, or that was cancelled."""
    steps = []
    for entry in entries:
        with suppress(LookupError, TypeError, ValueError):
            steps.append(PlanStep(text=entry["content"], status=entry["status"]))
    return steps
