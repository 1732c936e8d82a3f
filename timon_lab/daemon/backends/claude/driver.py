"""The driver for Claude Code, through the Claude Agent SDK, which brings the CLI with it."""

import asyncio
import importlib
import importlib.util
from typing import TYPE_CHECKING

from timon_lab.model.backends import Backend, Capabilities, Model, Thinking
from timon_lab.model.errors import TimonError

from ..config_files import Json
from ..contract import Host, Interrupted, Launch
from ..managed import Inspection

if TYPE_CHECKING:
    from .session import ClaudeSession

TITLE = "Claude Code"
INSTALL_FIX = "Run `pip install 'timon-lab[claude]'` in the environment that Timon runs in."
SIGN_IN_FIX = "Run `claude auth login` in a terminal, or set ANTHROPIC_API_KEY before you start Timon."
CAPABILITIES = Capabilities(
    thinking=True,
    cost=True,
    long_tool_calls=True,
    enforcement="Timon decides every command, edit and web request, whatever the project's settings allow. "
    "Reading inside the working folder is not asked about, but denied tools apply to it.",
)
EFFORTS = Thinking(control="levels", levels=["low", "medium", "high", "xhigh", "max"])
BUDGETS = {"low": 4_000, "medium": 10_000, "high": 31_999}


def _installed() -> bool:
    return importlib.util.find_spec("claude_agent_sdk") is not None


def _model(entry: Json) -> Model:
    levels = entry.get("supportedEffortLevels")
    thinking = (
        Thinking(control="levels", levels=levels) if levels else Thinking(control="budget", levels=[*BUDGETS])
    )
    return Model(
        id=entry["value"], title=entry["displayName"], default=entry["value"] == "default", thinking=thinking
    )


class ClaudeDriver:
    sign_in_fix = SIGN_IN_FIX

    @property
    def builtin_models(self) -> list[Model]:
        return [
            Model(id=name, title=name.title(), default=name == "default", thinking=EFFORTS, source="builtin")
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

    async def install(self) -> None:
        if not _installed():
            raise TimonError("invalid", f"{TITLE} comes as a Python package. {INSTALL_FIX}")

    async def open(self, launch: Launch, host: Host | None) -> "ClaudeSession":
        if not _installed():
            raise Interrupted("crashed", f"{TITLE} is not installed. {INSTALL_FIX}")
        await asyncio.to_thread(importlib.import_module, ".session", __package__)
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
