from collections.abc import Callable
from dataclasses import dataclass, field

from timon_lab.daemon.accounts.audit import Audit
from timon_lab.daemon.accounts.directory import Accounts
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.budgets.ledger import Ledger
from timon_lab.daemon.budgets.places import Places
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.tokens import Tokens
from timon_lab.daemon.launchers.registry import Launchers
from timon_lab.daemon.memory.bank import Memory
from timon_lab.daemon.profiles.registry import Profiles
from timon_lab.daemon.prompt.builder import Prompts
from timon_lab.daemon.skills.library import Skills
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.toolservers.registry import ToolServers
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.hub import this_hub
from timon_lab.model.missions import Mission
from timon_lab.model.tools import ToolCall

from .idle import IdleProcesses
from .permissions import Permissions
from .uploads import Uploads


@dataclass(frozen=True)
class Surroundings:
    """The parts of the daemon that every mission uses."""

    home: Home
    url: str
    policy: TimonPolicy
    store: Store
    events: EventStream
    accounts: Accounts
    audit: Audit
    tokens: Tokens
    backends: Backends
    agents: Agents
    roles: Roles
    vault: Vault
    profiles: Profiles
    skills: Skills
    memory: Memory
    tool_servers: ToolServers
    prompts: Prompts
    permissions: Permissions
    idle: IdleProcesses
    ledger: Ledger
    places: Places
    uploads: Uploads
    launchers: Launchers
    on_completed_call: list[Callable[[str, ToolCall], object]] = field(default_factory=list)
    """Each is told the mission and the call, once, when a tool call has succeeded."""
    before_message: list[Callable[[Mission], None]] = field(default_factory=list)
    """Each raises if the mission may not take a message now."""

    @property
    def public_url(self) -> str:
        """For people and for other systems. Behind a Hub's proxy, `url` is of use only on this machine."""
        return ((hub := this_hub()) and hub.public_url) or self.url
