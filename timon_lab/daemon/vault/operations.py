from collections.abc import Callable

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.arguments import Label, PipedText
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import MASK
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.vault import Secret, SecretScope

from .safe import Entry, Place, Vault
from .values import secret_value, variable_name


class VaultOperations:
    def __init__(self, vault: Vault, agents: Agents, users_of: Callable[[str, str], list[str]]) -> None:
        """`users_of` takes a secret's name and the account that asks."""
        self._vault, self._agents, self._users_of = vault, agents, users_of

    @operation("vault.put", right="vault:manage", writes=True)
    async def put(
        self,
        caller: Principal,
        name: str,
        value: PipedText,
        *,
        project: Label | None = None,
        agent: Label | None = None,
        variable: bool | None = None,
    ) -> Secret:
        """Store a secret for everyone, one project or one agent, or replace its value.

        Missions in its scope get it as the environment variable `name`, from their next turn. Switch
        `variable` off for a key that only a profile, a gateway or an MCP server should use. The value is
        never shown again, and reads as *** wherever it turns up. Giving *** keeps the stored one.
        """
        name, scope, target = place = self._place(variable_name(name), project, agent)
        before = next((each for each in self._vault.entries if each.place == place), None)
        value = before.value if before and value.strip() == MASK else secret_value(value)
        if holder := "the secret's own name" if value in name else self._vault.setting_with(value):
            raise TimonError(
                "conflict",
                f"This value is part of {holder}, which masking would break. Take it out there first.",
            )
        if variable is None:
            variable = before.variable if before else True
        stamp = {"updated_by": caller.account, "updated_at": now()}
        entry = Entry(name=name, scope=scope, target=target, value=value, variable=variable, **stamp)
        await self._vault.put(entry)
        return self._shown(entry, caller)

    @operation("vault.list", right="vault:manage")
    async def list_all(self, caller: Principal) -> list[Secret]:
        """List the stored secrets and whom each is for, without their values."""
        present = {each.id for each in self._agents.all()}
        entries = [each for each in self._vault.entries if each.scope != "agent" or each.target in present]
        return [self._shown(each, caller) for each in sorted(entries, key=lambda each: each.place)]

    @operation("vault.rm", right="vault:manage", writes=True)
    async def remove(
        self, caller: Principal, name: str, *, project: Label | None = None, agent: Label | None = None
    ) -> None:
        """Remove a secret: everyone's, or that of one project or agent."""
        place = self._place(name.strip(), project, agent)
        if all(each.place != place for each in self._vault.entries):
            raise TimonError(
                "not_found",
                f"There is no secret {name!r} for {project or agent or 'everyone'}. "
                "`timon vault list` shows each with its project or agent.",
            )
        await self._vault.remove(place)

    def _place(self, name: str, project: str | None, agent: str | None) -> Place:
        if project is not None and agent is not None:
            raise TimonError("invalid", "A secret is for a project or for an agent. Give one of the two.")
        if agent is not None:
            return name, "agent", self._agents.named(agent).id
        if project is not None and not project.strip():
            raise TimonError("invalid", "The project's name is empty. Leave it out to mean everyone.")
        scope: SecretScope = "project" if project else "all"
        return name, scope, (project or "").strip().lower()

    def _shown(self, entry: Entry, caller: Principal) -> Secret:
        target = self._agents.with_id(entry.target).name if entry.scope == "agent" else entry.target or None
        return Secret(
            **entry.model_dump(exclude={"value", "target"}),
            target=target,
            used_by=self._users_of(entry.name, caller.account),
        )
