"""Who is calling, and what they may do."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from timon_lab.model.errors import TimonError

from .chains import NO_CHAIN, Chain

if TYPE_CHECKING:
    from timon_lab.model.accounts import Bundle
    from timon_lab.model.agents import PermissionMode

Right = Literal[
    "agents:read",
    "agents:profile",
    "agents:manage",
    "agents:privileged-config",
    "skills:manage",
    "memory:manage",
    "vault:manage",
    "missions:read",
    "missions:run",
    "kanban:read",
    "kanban:write",
    "triggers:read",
    "triggers:manage",
    "workflows:read",
    "workflows:run",
    "workflows:manage",
    "plugins:use",
    "plugins:manage",
    "history:read",
    "others:manage",
    "accounts:manage",
    "daemon:manage",
]

RIGHTS: dict[Right, str] = {
    "agents:read": "See agents, their docs and the backends",
    "agents:profile": "Choose an agent's model profile",
    "agents:manage": "Create, change and delete agents and their docs",
    "agents:privileged-config": "Set what runs unasked: backends, servers, scripts, checks, rules, `bypass`",
    "skills:manage": "Write, import and delete skills",
    "memory:manage": "Curate rules, and change or remove what agents recorded",
    "vault:manage": "Store and remove secrets and model profiles",
    "missions:read": "See your own missions and those of the board's tasks",
    "missions:run": "Start and steer your own missions, and answer their cards",
    "kanban:read": "See tasks, their threads and their diffs",
    "kanban:write": "Add, steer and comment on tasks",
    "triggers:read": "See triggers and their runs",
    "triggers:manage": "Create, change, run and delete triggers",
    "workflows:read": "See workflows and their runs",
    "workflows:run": "Start and cancel workflows' runs, and answer their approvals",
    "workflows:manage": "Write, publish and delete workflows",
    "plugins:use": "Call plugins' routes and tools that change something",
    "plugins:manage": "Install, configure and remove plugins, which run any code in the server",
    "history:read": "Read every account's missions and the audit, also in SQL",
    "others:manage": "See and steer other accounts' missions, cards and automations",
    "accounts:manage": "Give and take rights, and make tokens for accounts",
    "daemon:manage": "Check and stop the daemon",
}

AGENT_RIGHTS: frozenset[Right] = frozenset(
    {
        "agents:read",
        "agents:profile",
        "agents:manage",
        "skills:manage",
        "missions:read",
        "missions:run",
        "kanban:read",
        "kanban:write",
        "triggers:read",
        "triggers:manage",
        "workflows:read",
        "workflows:run",
        "workflows:manage",
        "plugins:use",
    }
)
_VIEWER: frozenset[Right] = frozenset(
    {"agents:read", "missions:read", "kanban:read", "triggers:read", "workflows:read"}
)
# Widest first.
BUNDLES: "dict[Bundle, frozenset[Right]]" = {
    "admin": frozenset(RIGHTS),
    "developer": _VIEWER | {"agents:profile", "missions:run", "kanban:write", "workflows:run", "plugins:use"},
    "viewer": _VIEWER,
    "none": frozenset(),
}
LOCAL_ACCOUNT = "user"
PLUGIN_PREFIX = "plugin:"


def plugin_named(name: str) -> str | None:
    """The plugin's ID, if this is the name under which one acts."""
    return name.removeprefix(PLUGIN_PREFIX) if name.startswith(PLUGIN_PREFIX) else None


@dataclass(frozen=True)
class Origin:
    """From where a call came, for the audit. It gives no right."""

    surface: str = "daemon"
    address: str | None = None
    token_id: str | None = None


@dataclass(frozen=True)
class Principal:
    kind: Literal["user", "agent", "plugin", "system"]
    name: str
    account: str
    rights: frozenset[Right]
    agent_id: str | None = None
    mission_id: str | None = None
    stage: str | None = None
    """What that mission does for a task, if it has one."""
    root_dir: str | None = field(default=None, compare=False)
    """The folder served by the Jupyter server that relayed this call, if one did."""
    chain: Chain = NO_CHAIN
    """The triggers that led to this call. `Agents.chain_of` adds those behind an agent's mission."""
    highest_mode: "PermissionMode | None" = None
    """For an agent that acts outside a mission, through an automation: its mode when it set that up."""
    superadmin: bool = False
    """A person who has every right whatever is granted: the local account, or a Hub admin."""
    plugin: str | None = None
    """The plugin through which the call is made. Its manifest bounds the call."""
    in_job: bool = False
    """The plugin acts for itself, not in a person's request."""
    origin: Origin = field(default=Origin(), compare=False)

    @classmethod
    def user(cls, account: str = LOCAL_ACCOUNT) -> "Principal":
        """With every right. For what an account has now, ask `Accounts.principal`."""
        return cls("user", account, account, frozenset(RIGHTS), superadmin=account == LOCAL_ACCOUNT)

    @classmethod
    def system(cls, account: str = LOCAL_ACCOUNT) -> "Principal":
        """Timon itself, for this account. No agent's name has a capital, so none can pass for it."""
        return cls("system", "Timon", account, frozenset(RIGHTS))

    def as_agent(self, name: str, agent_id: str, mission_id: str, stage: str | None = None) -> "Principal":
        """An agent working for this account. It never has a right that the account lacks."""
        rights = self.rights & AGENT_RIGHTS
        return Principal("agent", name, self.account, rights, agent_id, mission_id, stage)

    def as_plugin(self, plugin: str, *, in_job: bool) -> "Principal":
        """A plugin with this account behind it."""
        named = replace(self, kind="plugin", name=f"{PLUGIN_PREFIX}{plugin}", plugin=plugin, in_job=in_job)
        return replace(named, superadmin=self.superadmin and not in_job)

    def require(self, right: Right, doing: str) -> None:
        """`doing` starts the sentence, as in "Running a script"."""
        if right not in self.rights:
            raise TimonError("forbidden", self.lack(right, doing))

    def lack(self, right: Right, doing: str) -> str:
        return f"{doing} needs the right {right}, which {self.name} does not have. Ask a person who has it."
