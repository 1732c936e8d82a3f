"""Holds the notebook tools to the rules for reading a file, editing one and running a command."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from timon_lab.daemon.backends.tool_calls import file_call
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.launchers.sandbox import Sandbox
from timon_lab.daemon.missions.confinement import require_within, sandbox_of
from timon_lab.daemon.missions.conversation import Conversation
from timon_lab.daemon.missions.matching import denying_rule
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellChange, StoredCell
from timon_lab.model.tools import FileChange, ToolCall

from .cells import Place

# Leaves a call that is answered at the last moment time to do its work.
PATIENCE_SECONDS = 40.0
CALL_ID = "notebook"
WAITING_KERNEL = (
    "This notebook's kernel is waiting for this very mission, so the cell would never start. "
    "Use kernel_run if you have it. If not, tell the user to pass `kernel=True` to `agent.run`, "
    "which gives you that tool, or to let the cell end while you work: `agent.spawn` with no `wait()`."
)
USERS_KERNEL = (
    "The user has this notebook open, and its kernel is outside your sandbox. "
    "Ask them to run the cell, or to close the notebook."
)


@dataclass(frozen=True)
class Access:
    """One call's access to one notebook. A person needs no approval."""

    place: Place
    began: float
    missions: Missions
    conversation: Conversation | None
    sandbox: Sandbox | None = None

    @classmethod
    async def to(cls, missions: Missions, caller: Principal, path: str) -> "Access":
        began = asyncio.get_running_loop().time()
        conversation = await missions.conversation(caller.mission_id) if caller.mission_id else None
        if "\0" in path or not path.lower().endswith(".ipynb"):
            raise TimonError("invalid", f"{path!r} is not a notebook. Name a file that ends in .ipynb.")
        named = Path(conversation.mission.cwd if conversation else "", os.path.expanduser(path))  # noqa: PTH111
        if not named.is_absolute():
            raise TimonError(
                "invalid", f"Timon cannot know which folder {path!r} is in. Give the whole path."
            )
        resolved = Path(await asyncio.to_thread(os.path.realpath, named))
        sandbox = await sandbox_of(missions.around, conversation.mission) if conversation else None
        require_within(sandbox, resolved)
        return cls(Place(caller, resolved), began, missions, conversation, sandbox)

    @property
    def turn(self) -> int | None:
        audience = self.conversation and self.conversation.asking.audience
        return audience.turn if audience else None

    def refuse_if_denied(self, *tools: Literal["Read", "Edit"]) -> None:
        for tool in tools:
            self._refuse_if_denied(self._file_call(tool))

    def refuse_changes_if_denied(self) -> None:
        edit = self._file_call("Edit")
        self._refuse_if_denied(edit)
        # Claude Code's name for changing cells.
        self._refuse_if_denied(edit.model_copy(update={"tool": "NotebookEdit"}))

    def refuse_if_waiting(self, kernel_id: str | None) -> None:
        if self.conversation and kernel_id in self.conversation.waiting_kernels:
            raise TimonError("conflict", WAITING_KERNEL)
        if self.sandbox and kernel_id:
            raise TimonError("forbidden", USERS_KERNEL)

    async def permit_read(self) -> None:
        if self.conversation is None:
            return
        self.refuse_if_denied("Read")
        own = (self._cwd, self.missions.around.home.scratch(self.conversation.mission.id).resolve())
        if not any(map(self.place.path.is_relative_to, own)):
            await self._permit(self._file_call("Read"))

    async def permit_change(self, change: CellChange, number: int | None) -> None:
        """`number` is the cell's place in the notebook, unless it is new."""
        path = self.place.path
        verb = "Delete" if change.new_source is None else "Edit"
        action = f"{verb} cell {number} of" if number else f"Add a {change.type} cell to"
        diff = FileChange(
            path=str(path),
            old_text=change.old_source and f"{change.old_source}\n",
            new_text=f"{change.new_source}\n" if change.new_source else "",
        )
        # A new cell's ID is left out: the same call made again must find its card.
        where = {"after": change.after} if change.old_source is None else {"cell": change.cell}
        described = {"title": f"{action} {self._name}", "arguments": where}
        call = self._file_call("Edit" if path.exists() else "Write")
        await self._permit(call.model_copy(update={**described, "changes": [diff]}))

    async def permit_run(self, cell: StoredCell, language: str, new_kernel: bool) -> None:
        # The first line keeps an allowed wildcard, which is meant for a shell, from matching code.
        heading = " ".join(f"# {language.capitalize()}, in {self._name}".split())
        call = ToolCall(
            id=CALL_ID,
            tool="Bash",
            kind="shell",
            title=f"Run a cell of {self._name}" + (" in a new, empty kernel" if new_kernel else ""),
            command=f"{heading}\n{cell.source}",
        )
        await self._permit(call)

    @property
    def _cwd(self) -> Path:
        return Path(self.conversation.mission.cwd if self.conversation else "/").resolve()

    @property
    def _name(self) -> str:
        return str(self.place.path).removeprefix(f"{self._cwd}/")

    def _file_call(self, tool: Literal["Read", "Edit", "Write"]) -> ToolCall:
        return file_call(CALL_ID, tool, self._cwd, [str(self.place.path)])

    def _refuse_if_denied(self, call: ToolCall) -> None:
        if self.conversation is None:
            return
        require_within(self.sandbox, self.place.path, writing=call.kind == "edit")
        denied = self.missions.around.agents.with_id(self.place.caller.agent_id).denied_tools
        if rule := denying_rule(call, list(map(ToolRule.parse, denied)), self._cwd):
            raise TimonError("forbidden", f"This was denied. {rule} is among this agent's denied tools.")

    async def _permit(self, call: ToolCall) -> None:
        if self.conversation is None:
            return
        try:
            async with asyncio.timeout_at(self.began + PATIENCE_SECONDS):
                await self.conversation.asking.permit_own_tool(call)
        except TimeoutError:
            raise TimonError(
                "unavailable", "The user has not answered yet. Make the same call again to keep waiting."
            ) from None
