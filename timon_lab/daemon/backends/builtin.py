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
from .profiles.opencode_providers import Gateways


def builtin_drivers(home: Home, gateways: Gateways = tuple) -> dict[str, ManagedDriver]:
    """In order of preference for a new agent."""
    profiles = (Codex(home), Opencode(home, gateways), Copilot(home), Gemini(home), Demo(home))
    return {"claude": ClaudeDriver(), **{each.name: AcpDriver(each) for each in profiles}}
