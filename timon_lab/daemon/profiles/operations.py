import asyncio
import re
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.agents.trial import new_agent, tried
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.backends.credentials import Credential
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.arguments import FolderPath, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.vault.safe import Vault
from timon_lab.daemon.vault.values import variable_name
from timon_lab.home import typed_path
from timon_lab.model.backends import Check
from timon_lab.model.errors import TimonError
from timon_lab.model.profiles import Profile, Resolution

from .registry import Profiles
from .resolution import credential_words, resolution

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
MOST_PROFILES = 200


class ProfileOperations:
    def __init__(
        self, profiles: Profiles, backends: Backends, agents: Agents, vault: Vault, roles: Roles
    ) -> None:
        self._profiles, self._backends, self._agents, self._vault = profiles, backends, agents, vault
        self._roles = roles

    @operation("profile.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Profile]:
        """List the model profiles that your account has been given."""
        return [self._shown(each) for each in self._profiles.given_to(caller.account)]

    @operation("profile.put", right="vault:manage", writes=True)
    async def put(
        self,
        caller: Principal,
        name: str,
        *,
        backend: Label | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        secret: Label | None = None,
        folder: FolderPath | None = None,
        variable: Label | None = None,
        default: bool | None = None,
        accounts: Annotated[list[str], Field(max_length=1000)] | None = None,
    ) -> Profile:
        """Create a model profile, or change what you give of one. Its agents follow from their next mission.

        It signs in with `secret`, the name of a key in the vault, or with `folder`, a configuration folder
        of the CLI's own; with an empty `secret`, as you usually do. An empty `model` or `thinking` is the
        CLI's default. `default` makes it fill the blanks of its backend's other agents. `accounts` have it
        besides you; `*` is everyone.
        """
        if not NAME.fullmatch(name := name.strip().lower()):
            raise TimonError("invalid", "Name the profile with up to 64 letters, digits, ., - and _.")
        texts = {
            "model": model,
            "thinking": thinking,
            "secret": secret,
            "folder": folder,
            "variable": variable,
        }
        changes: dict[str, Any] = {
            key: text.strip() or None for key, text in texts.items() if text is not None
        }
        if default is not None:
            changes["default"] = default
        if accounts is not None:
            changes["accounts"] = sorted({each.strip() for each in accounts} - {""})
        async with self._agents.changing:
            profile = self._changed(self._start_from(caller, name, backend), changes)
            if profile.folder and "folder" in changes:
                profile.folder = await asyncio.to_thread(_made_folder, profile.folder)
            await self._profiles.put(profile)
            for agent in self._agents.all():
                if agent.profile == name and agent.backend != profile.backend:
                    # So that all who read an agent's backend find the one that it runs on.
                    await self._agents.revise(caller, agent, {"profile": name})
        return self._shown(profile)

    @operation("profile.rm", right="vault:manage", writes=True)
    async def remove(self, caller: Principal, name: str) -> None:
        """Remove a profile that no agent, role or project names. Its key and its folder are left alone."""
        async with self._agents.changing:
            profile = self._shown(self._own(caller, self._profiles.named(name, caller.account)))
            if users := profile.agents + self._defaults_with(profile.name):
                raise TimonError(
                    "conflict",
                    f"The profile {profile.name} is in use by {', '.join(users)}. Give them another first.",
                )
            await self._profiles.remove(profile.name)

    @operation("profile.check", right="agents:read")
    async def check(self, caller: Principal, name: str) -> list[Check]:
        """Start a profile's backend with its key or folder, to see if it is ready. No model is called."""
        profile = self._shown(self._profiles.named(name, caller.account))
        # The key may be stored for its agents only.
        agent = self._agents.named(profile.agents[0]) if profile.agents else None
        try:
            credential = self._profiles.credential(profile.name, profile.backend, agent, caller.account)
        except Interrupted as failure:
            return [Check(name=profile.name, status="failed", detail=failure.detail)]
        return await self._backends.check(profile.backend, credential, profile.model)

    @operation("profile.resolve", right="agents:read", callers="all")
    async def resolve(
        self,
        caller: Principal,
        agent: str | None = None,
        *,
        backend: Label | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        profile: Label | None = None,
        fallback_profile: Label | None = None,
        project: Label | None = None,
    ) -> Resolution:
        """Show the backend, model and thinking of an agent's next mission, and where its key comes from.

        The other arguments try out settings in place of the saved ones. Nothing is changed.
        """
        start = self._agents.named(agent) if agent else new_agent(self._agents, caller)
        return resolution(self._profiles, self._backends, tried(start, locals()), caller.account)

    def _defaults_with(self, profile: str) -> list[str]:
        """Without it, no agent could be created with that role."""
        return [f"the role {each.name}" for each in self._roles.all() if each.profile == profile] + [
            f"the role {role} in the project {project.name}"
            for project in self._agents.projects.all()
            for role, defaults in project.role_defaults.items()
            if defaults.profile == profile
        ]

    def _start_from(self, caller: Principal, name: str, backend: str | None) -> Profile:
        before = self._profiles.all.get(name)
        if before and not before.is_given_to(caller.account):
            raise TimonError("conflict", f"The name {name!r} is taken. Choose another.")
        if before is None and not backend:
            raise TimonError("invalid", f"{name} is a new profile, so give it a `backend`.")
        if before is None and len(self._profiles.all) >= MOST_PROFILES:
            raise TimonError("quota", f"There are {MOST_PROFILES} profiles already. Remove some.")
        if before and self._own(caller, before) and (backend or before.backend).lower() == before.backend:
            return before
        # One CLI's models and keys mean nothing to another.
        backend = self._backends.allowed((backend or "").lower()).describe().name
        return Profile(
            name=name, backend=backend, owner=caller.account, accounts=before.accounts if before else []
        )

    def _own(self, caller: Principal, profile: Profile) -> Profile:
        if profile.owner != caller.account:
            raise TimonError("forbidden", f"Only {profile.owner}, who made {profile.name}, can change it.")
        return profile

    def _changed(self, profile: Profile, changes: dict[str, Any]) -> Profile:
        if changes.get("secret") and changes.get("folder"):
            raise TimonError(
                "invalid", "A profile signs in with a `secret` or a `folder`. Give one of the two."
            )
        if "secret" in changes or changes.get("folder"):
            if bool(changes.get("secret")) != bool(profile.secret):
                changes = {"variable": None, **changes}
            changes = {"secret": None, "folder": None, **changes}
        if changes.get("secret") and all(each.name != changes["secret"] for each in self._vault.entries):
            # It is not repeated: it may be the key itself.
            raise TimonError(
                "not_found",
                "`secret` takes the name of a secret in the vault, and there is none of that name. "
                "Store the key first, with `timon vault put NAME --no-variable`.",
            )
        if changes.get("variable"):
            changes["variable"] = variable_name(changes["variable"])
        profile, takes = profile.model_copy(update=changes), self._backends.sign_in(profile.backend)
        if not profile.variable and (
            (profile.secret and not takes.key) or (profile.folder and not takes.folder)
        ):
            what = "key" if profile.secret else "configuration folder"
            raise TimonError(
                "invalid",
                f"Timon knows of no way to give {profile.backend} a {what}. "
                "If it reads one from a variable, name that as `variable`.",
            )
        return profile

    def _shown(self, profile: Profile) -> Profile:
        agents = [
            each.name for each in self._agents.all() if profile.name in (each.profile, each.fallback_profile)
        ]
        facts = {"agents": agents, "credential": credential_words(self._backends, profile.backend, profile)}
        return profile.model_copy(update={**facts, "sign_in": self._sign_in_command(profile)})

    def _sign_in_command(self, profile: Profile) -> str | None:
        with suppress(TimonError):  # Its backend may have been removed.
            return self._backends.sign_in_command(
                profile.backend, Credential(None, profile.folder, profile.variable)
            )
        return None


def _made_folder(typed: str) -> str:
    folder = typed_path(typed)
    if not folder.is_absolute() or "\0" in str(folder) or folder.is_file():
        raise TimonError("invalid", f"{str(folder)!r} must be a folder, given by its absolute path.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return str(folder)
