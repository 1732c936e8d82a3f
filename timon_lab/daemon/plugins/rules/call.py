"""What a rule is, and what it is given."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.principals import Principal, Right
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.plugins.line import Line
from timon_lab.daemon.plugins.permissions import require_permissions
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.model.errors import TimonError


@dataclass(frozen=True)
class Standing:
    permissions: frozenset[str]
    account: str
    """It installed the plugin, and stands behind its jobs."""


@dataclass(frozen=True)
class Realm:
    around: Surroundings
    automations: Automations
    workflows: Workflows
    post: Post
    installed: dict[str, Standing] = field(default_factory=dict)
    lines: dict[str, Line] = field(default_factory=dict)

    def standing(self, plugin: str) -> Standing:
        if plugin not in self.installed:
            raise TimonError("unavailable", f"The plugin {plugin} has been removed. Install it again.")
        return self.installed[plugin]

    def require_permissions(self, caller: Principal, needs: Iterable[str], what: str) -> None:
        plugin = caller.plugin or ""
        require_permissions(plugin, self.standing(plugin).permissions, needs, what)


@dataclass(frozen=True)
class Call:
    realm: Realm
    caller: Principal
    operation: str
    given: dict[str, Any]
    valid: dict[str, Any]
    """Every argument of the operation, as it will get them."""
    as_: str | None
    past_the_gate: Dispatch

    def __getitem__(self, argument: str) -> Any:
        return self.valid[argument]

    async def run(self, **changes: Any) -> Any:
        """Without the right to hand out more rights, whoever asks."""
        caller = replace(self.caller, rights=self.caller.rights - {"agents:privileged-config"})
        return await self.run_as(caller, **changes)

    async def run_as(self, caller: Principal, **changes: Any) -> Any:
        return await self.past_the_gate(caller, self.operation, self.given | changes)


Apply = Callable[[Call], Awaitable[Any]]


@dataclass(frozen=True)
class Rule:
    method: str
    """Of `ctx`. Empty for an operation that Timon itself calls on behalf of a plugin's run."""
    needs: tuple[str, ...]
    """The manifest's permissions."""
    apply: Apply
    right: Right | None = None
    """The account's, if it is not the operation's own."""
    takes: tuple[str, ...] = ()
    """The only arguments that it may have, where the operation has more."""
    counts: bool = False
    """Towards a quota."""
