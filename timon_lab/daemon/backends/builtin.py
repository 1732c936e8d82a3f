"""The backends that ship with Timon."""

from timon_lab.home import Home

from .acp.driver import AcpDriver
from .claude.driver import ClaudeDriver
from .demo.profile import Demo
from .managed import ManagedDriver


def builtin_drivers(home: Home) -> dict[str, ManagedDriver]:
    """In order of preference for a new agent."""
    profiles = [Demo()]
    return {"claude": ClaudeDriver(), **{each.name: AcpDriver(each, home) for each in profiles}}
