from typing import Annotated, Any, Literal

from pydantic import Field

from timon_lab.daemon.core.arguments import FileText, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import PermissionMode
from timon_lab.model.organisation import Role, RoleDefaults

from .directory import Agents
from .limits import require_permitted
from .operations import Description
from .rights import require_privilege
from .roles import Roles

Icon = Annotated[str, Field(max_length=16)]


def checked_defaults(
    agents: Agents, caller: Principal, role: str, before: RoleDefaults | None, given: dict[str, Any]
) -> dict[str, Any]:
    """As an agent's own settings are checked. An empty string clears one."""
    defaults = {name: value for name, value in given.items() if name in RoleDefaults.model_fields}
    defaults |= {name: None for name in ("backend", "permission_mode") if defaults.get(name) == ""}
    if before and before.backend and defaults.get("backend", before.backend) != before.backend:
        defaults = {"model": None, "thinking": None, **defaults}
    require_permitted(agents.policy, defaults)
    defaults = agents.checked(caller, "", defaults)
    require_privilege(caller, f"the role {role}", before, RoleDefaults(**defaults))
    return defaults


class RoleOperations:
    def __init__(self, agents: Agents, roles: Roles) -> None:
        self._agents, self._roles = agents, roles

    @operation("role.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Role]:
        """List the roles: the built-in ones, then your own."""
        return [self._with_agents(role) for role in self._roles.all()]

    @operation("role.get", right="agents:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Role:
        """Show a role's prompt and defaults, and the agents that have it."""
        return self._with_agents(self._roles.named(name))

    @operation("role.put", right="agents:manage", writes=True)
    async def put(
        self,
        caller: Principal,
        name: Label,
        *,
        prompt: FileText | None = None,
        description: Description | None = None,
        icon: Icon | None = None,
        colour: Label | None = None,
        backend: Label | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        profile: Label | None = None,
        permission_mode: Literal[PermissionMode, ""] | None = None,
        allowed_tools: list[str] | None = None,
        denied_tools: list[str] | None = None,
    ) -> Role:
        """Add a role, or change what is given of one. An empty string clears a setting.

        The prompt goes to new missions of every agent with the role. The model and permission settings are
        defaults for agents that are created with it.
        """
        fields = Role.model_fields.keys() - {"name"}
        given = {key: value for key, value in locals().items() if key in fields and value is not None}
        defaults = checked_defaults(self._agents, caller, name, self._roles.find(name), given)
        return self._with_agents(await self._roles.put(name, given | defaults))

    @operation("role.reset", right="agents:manage", writes=True)
    async def reset(self, caller: Principal, name: Label, *, everything: bool = False) -> Role:
        """Give a built-in role its shipped prompt again; with `everything`, also its looks and defaults."""
        return self._with_agents(await self._roles.reset(name, everything))

    @operation("role.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a role of your own. Its agents keep the name as a label, with no prompt."""
        await self._roles.delete(name)

    def _with_agents(self, role: Role) -> Role:
        holders = [each.name for each in self._agents.all() if (each.role or "").lower() == role.name]
        return role.model_copy(update={"agents": holders})
