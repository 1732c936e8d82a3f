"""The backends that ship with Timon."""

from timon_lab.home import Home

from .acp.driver import AcpDriver
from .claude.driver import ClaudeDriver
from .demo.profile import Demo
from .managed import ManagedDriver
from .profiles.codex import Codex
from .profiles.copilot import Copilot
from .profiles.gemini import Gemini
from .profiles.opencode import Opencode


def builtin_drivers(home: Home) -> dict[str, ManagedDriver]:
    """In order of preference for a new agent."""
    profiles = (Codex, Opencode, Copilot, Gemini, Demo)
    return {"claude": ClaudeDriver(), **{each.name: AcpDriver(each(home)) for each in profiles}}
