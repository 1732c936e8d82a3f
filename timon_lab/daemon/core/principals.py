"""Who is calling, and what they may do."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from timon_lab.model.agents import PermissionMode

Right = Literal[
    "agents:read",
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
    "history:read",
    "daemon:manage",
]

RIGHTS: dict[Right, str] = {
    "agents:read": "See agents, their docs and the backends",
    "agents:manage": "Create, change and delete agents and their docs",
    "agents:privileged-config": "Add and install backends, set allowed tools and `bypass`, make MCP tokens",
    "skills:manage": "Write, import and delete skills",
    "memory:manage": "Curate rules, and change or remove what agents recorded",
    "vault:manage": "Store and remove secrets and model profiles",
    "missions:read": "See missions, transcripts and cards",
    "missions:run": "Start and steer missions, and answer cards",
    "kanban:read": "See tasks, their threads and their diffs",
    "kanban:write": "Add, steer and comment on tasks",
    "triggers:read": "See triggers and their runs",
    "triggers:manage": "Create, change, run and delete triggers",
    "workflows:read": "See workflows and their runs",
    "workflows:run": "Start and cancel workflows' runs, and answer their approvals",
    "workflows:manage": "Write, publish and delete workflows",
    "history:read": "Query all history in SQL",
    "daemon:manage": "Check and stop the daemon",
}

AGENT_RIGHTS: frozenset[Right] = frozenset(
    {
        "agents:read",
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
    }
)
LOCAL_ACCOUNT = "user"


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
    chain: int = 0
    """How many triggers in a row led to this call. `Agents.chain_of` adds those behind an agent's mission."""
    highest_mode: "PermissionMode | None" = None
    """For an agent that acts outside a mission, through an automation: its mode when it set that up."""

    @classmethod
    def user(cls, account: str = LOCAL_ACCOUNT) -> "Principal":
        return cls("user", account, account, frozenset(RIGHTS))

    @classmethod
    def system(cls, account: str = LOCAL_ACCOUNT) -> "Principal":
        """Timon itself, for this account. No agent's name has a capital, so none can pass for it."""
        return cls("system", "Timon", account, frozenset(RIGHTS))

    def as_agent(self, name: str, agent_id: str, mission_id: str, stage: str | None = None) -> "Principal":
        """An agent working for this account. It never has a right that the account lacks."""
        rights = self.rights & AGENT_RIGHTS
        return Principal("agent", name, self.account, rights, agent_id, mission_id, stage)
