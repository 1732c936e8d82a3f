"""The driver for Claude Code, through the Claude Agent SDK, which brings the CLI with it."""

from pathlib import Path
from typing import TYPE_CHECKING

from timon_lab.daemon.core.imports import load
from timon_lab.model.backends import Backend, Capabilities, Model, Thinking
from timon_lab.model.errors import TimonError

from ..config_files import Json
from ..contract import Host, Interrupted, Launch
from ..managed import Inspection
from ..reading import ReadRules
from .facts import BUDGETS, EFFORTS, TITLE, sdk_folder, sign_in_fix
from .reading import read_rules

if TYPE_CHECKING:
    from .session import ClaudeSession

INSTALL_FIX = (
    'Install Timon Lab again with its extra: `pip install ".[claude]"`, in its clone. '
    "That brings its own copy; a `claude` on PATH is not enough."
)
CAPABILITIES = Capabilities(
    native_skills=True,
    thinking=True,
    cost=True,
    long_tool_calls=True,
    limits_reads=True,
    counts_turns=True,
    enforcement="Timon decides every command, edit and web request, whatever the project's settings allow. "
    "Reading in the working folder, or where those settings allow it, is not asked about, "
    "but denied tools apply to it.",
)


def _installed() -> bool:
    return sdk_folder() is not None


def _model(entry: Json) -> Model:
    levels = entry.get("supportedEffortLevels")
    thinking = (
        Thinking(control="levels", levels=levels) if levels else Thinking(control="budget", levels=[*BUDGETS])
    )
    return Model(
        id=entry["value"], title=entry["displayName"], default=entry["value"] == "default", thinking=thinking
    )


class ClaudeDriver:
    @property
    def sign_in_fix(self) -> str:
        return sign_in_fix()

    @property
    def builtin_models(self) -> list[Model]:
        thinking = Thinking(control="levels", levels=EFFORTS)
        return [
            Model(id=name, title=name.title(), default=name == "default", thinking=thinking, source="builtin")
            for name in ("default", "opus", "sonnet", "haiku")
        ]

    def describe(self) -> Backend:
        return Backend(
            name="claude",
            title=TITLE,
            description="Anthropic's coding agent, with your Claude subscription or API key.",
            builtin=True,
            installed=_installed(),
            fix=None if _installed() else INSTALL_FIX,
            capabilities=CAPABILITIES,
        )

    def read_rules(self, cwd: Path) -> ReadRules:
        return read_rules(cwd)

    async def install(self) -> None:
        if not _installed():
            raise TimonError("invalid", f"{TITLE} comes as a Python package. {INSTALL_FIX}")

    async def open(self, launch: Launch, host: Host | None) -> "ClaudeSession":
        if not _installed():
            raise Interrupted("crashed", f"{TITLE} is not installed. {INSTALL_FIX}")
        await load(".session", __package__)
        from .session import ClaudeSession

        session = ClaudeSession(launch, host)
        await session.start()
        return session

    async def inspect(self, launch: Launch) -> Inspection:
        session = await self.open(launch, None)
        await session.close()
        return Inspection(session.about["claude_code_version"], session.sign_in)

    async def models(self, launch: Launch) -> list[Model]:
        session = await self.open(launch, None)
        await session.close()
        return [_model(entry) for entry in session.about["models"]]
