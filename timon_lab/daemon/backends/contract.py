"""What a mission needs from a backend, whichever CLI is behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.model.backends import Backend
from timon_lab.model.missions import Reason, Usage
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import PlanStep

from .reading import ReadLimit, ReadRules


@dataclass(frozen=True)
class ToolServer:
    """One of Timon's MCP servers. Its tools are pre-approved in the CLI and judged by the daemon."""

    name: str
    url: str
    token: str = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


@dataclass(frozen=True)
class CliState:
    """What a CLI needs in a sandbox, besides the working folder."""

    shared: tuple[Path, ...] = ()
    """It writes these."""
    private: tuple[Path, ...] = ()
    """It must be able to write these folders, and gets empty ones, as the user's own hold programs."""
    read: tuple[Path, ...] = ()


class Launcher(Protocol):
    """Wraps a CLI's process."""

    @property
    def confines(self) -> bool:
        """The CLI cannot write where it usually keeps its state."""

    def may_read(self, path: Path) -> bool: ...

    def wrap(self, command: Sequence[str], state: CliState) -> list[str]:
        """A command that runs this one in the working folder. Further arguments may be appended."""


@dataclass(frozen=True)
class Launch:
    cwd: Path
    environment: dict[str, str] = field(repr=False)
    """Complete: a driver adds to it, and lets nothing else through from the daemon's own."""
    state_folder: Path
    """The driver's own files for this conversation. It exists, and outlives the process."""
    system_prompt: str = ""
    tool_servers: tuple[ToolServer, ...] = ()
    own_servers: frozenset[str] = frozenset()
    """Of the MCP servers that the CLI would load by itself, the IDs of those that it may."""
    model: str | None = None
    thinking: str | None = None
    denied_tools: tuple[ToolRule, ...] = ()
    max_turns: int | None = None
    """The model turns that one message may take, for a backend that `counts_turns`."""
    skills_folder: Path | None = None
    """For a backend with `native_skills`. Its `skills/` holds a folder for each; the rest is the driver's."""
    read_limit: ReadLimit | None = None
    """For a backend with `limits_reads`."""
    toolless: bool = False
    """It only answers. Its tools are in `denied_tools` too, for a CLI that has no better way."""
    resume: str | None = None
    """The `Session.id` of the conversation to go on with."""
    launcher: Launcher | None = None

    @property
    def starts_in(self) -> Path:
        """A launcher itself runs unconfined, so it must load nothing from the agent's folder."""
        return Path("/") if self.launcher else self.cwd

    def wrapped(self, command: Sequence[str], state: CliState) -> list[str]:
        """Call it off the event loop."""
        if self.launcher is None:
            return list(command)
        return self.launcher.wrap(command, replace(state, shared=(self.state_folder, *state.shared)))

    def may_read(self, path: Path) -> bool:
        """For a file in the working folder that a driver copies, which may be a link to anywhere."""
        return self.launcher is None or self.launcher.may_read(path)

    def skill_file(self, name: str | None) -> str | None:
        """The copy that the CLI reads when it uses the native skill of this name."""
        if self.skills_folder is None or not name or "/" in name:
            return None
        return str(self.skills_folder / "skills" / name / "SKILL.md")


@dataclass(frozen=True)
class Image:
    media_type: str
    path: Path


@dataclass(frozen=True)
class Decision:
    allowed: bool
    note: str | None = None


class Host(Protocol):
    """The mission's side. Calls arrive in the order in which things happened."""

    def text(self, chunk: str) -> None: ...

    def thought(self, chunk: str) -> None: ...

    def notice(self, text: str) -> None:
        """Something the CLI says on its own behalf."""

    def plan(self, steps: list[PlanStep]) -> None: ...

    def tool(self, call: ToolCall) -> None:
        """All that is known of a call so far. A later one with the same `id` replaces it."""

    def progress(self) -> None:
        """A sign of life with nothing to record, such as a line from a running command."""

    def usage(self, usage: Usage, model: str | None = None) -> None:
        """This turn's totals so far, and the model that really ran, if the CLI says."""

    def context(self, used: int, size: int | None) -> None: ...

    async def permit(self, call: ToolCall) -> Decision:
        """May take hours. Returns a denial when the turn is stopped."""


class Interrupted(Exception):
    """The turn cannot finish. `detail` is for people, and names the fix."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail


class ConversationLost(Exception):
    """The CLI cannot resume the conversation that it was asked for."""


class Session(Protocol):
    """One running CLI process with one conversation."""

    @property
    def id(self) -> str:
        """Known from the start, so that a first turn that is cut off can be resumed."""

    @property
    def alive(self) -> bool: ...

    @property
    def delivers_denial_notes(self) -> bool:
        """Whether the model reads `Decision.note`. If not, the mission sends it as a follow-up."""

    @property
    def left_a_command(self) -> bool:
        """Whether a command outlived `cancel`, and so will end only with the process."""

    async def prompt(self, text: str, images: tuple[Image, ...]) -> None:
        """Run a turn. Returns once the host has heard all of it, also if `cancel` or a denial ended it.

        Raises `Interrupted`; with the reason `crashed` as soon as the process is gone.
        """

    async def cancel(self) -> None:
        """Ask the running turn to end. The session stays usable."""

    async def close(self) -> None:
        """Let the process go, within a few seconds and without raising. The caller ends what is left."""


class Driver(Protocol):
    def describe(self) -> Backend:
        """Quick: starts no process."""

    def read_rules(self, cwd: Path) -> ReadRules:
        """Reads files, so call it off the event loop."""

    async def open(self, launch: Launch, host: Host) -> Session:
        """Raises `Interrupted` or `ConversationLost`. Safe to cancel."""
