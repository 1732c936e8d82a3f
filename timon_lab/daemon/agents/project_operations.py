import asyncio
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, FolderPath, Label
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Portrait
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Autonomy, MergeDelivery, PipelineSettings, Project, RoleDefaults

from .credentials import without_secrets
from .directory import Agents
from .limits import require_permitted
from .names import require_label
from .operations import Description
from .pictures import InlineBytes
from .projects import checked_out_branch, require_branch
from .role_operations import checked_defaults
from .settings import require_folder

Command = Annotated[str, Field(max_length=10_000)]
Patterns = Annotated[list[Label], Field(max_length=100)]


def _pipeline_changes(caller: Principal, before: Project, given: dict[str, Any]) -> dict[str, Any]:
    changes = {name: given[name] for name in PipelineSettings.model_fields if given[name] is not None}
    if changes.get("autonomy") == "bypass":
        caller.require("agents:privileged-config", "The autonomy `bypass`")
    for name in changes.keys() & {"setup", "check"}:
        changes[name] = changes[name].replace("\r\n", "\n").strip() or None
        if changes[name] != getattr(before, name):
            caller.require("agents:privileged-config", f"Changing the `{name}` command, which runs unasked,")
    if "copy_files" in changes:
        changes["copy_files"] = [each.strip() for each in changes["copy_files"] if each.strip()]
    for pattern in changes.get("copy_files", ()):
        if PurePath(pattern).is_absolute() or ".." in PurePath(pattern).parts:
            raise TimonError(
                "invalid",
                f"{pattern!r} is not inside the project's folder. Give a relative path, such as .env, "
                "or fetch the file in the set-up command.",
            )
    return changes


class ProjectOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._projects = agents, agents.projects

    @operation("project.create", right="agents:manage", writes=True)
    async def create(
        self,
        caller: Principal,
        name: Label,
        *,
        folder: FolderPath,
        base: Label | None = None,
        description: Description | None = None,
        role_defaults: dict[str, RoleDefaults | None] | None = None,
        pinned: dict[str, str | None] | None = None,
        autonomy: Autonomy | None = None,
        setup: Command | None = None,
        copy_files: Patterns | None = None,
        check: Command | None = None,
        command_seconds: Annotated[int, Field(ge=1, le=86_400)] | None = None,
        concurrent_tasks: Count | None = None,
        approval: bool | None = None,
        merger_always: bool | None = None,
        delivery: MergeDelivery | None = None,
        exist_ok: bool = False,
    ) -> Project:
        """Record a project. Agents whose `project` is its name belong to it.

        The `base` branch is the one checked out, unless it is given. `role_defaults` and `pinned` go by
        role: the settings of new agents with it, and the agent that holds it. With `exist_ok`, a project of
        that name gets what is given.

        `autonomy` is what a task's agents do in its worktree with no one watching: `edit` files, also `run`
        commands (the default), or `bypass` all cards. Each new worktree gets `copy_files` and `setup`.
        `check` must pass before a review and before a merge. With `approval`, a person approves each merge.
        """
        given, name = dict(locals()), require_label("project", name)
        async with self._projects.changing:
            if (project := self._projects.find(name)) and not exist_ok:
                raise TimonError("conflict", f"A project named {project.name!r} exists. Choose another name.")
            if project is None:
                branch = await asyncio.to_thread(checked_out_branch, require_folder(folder))
                project = Project(
                    name=name, folder=folder, base=branch, owner=caller.account, created_at=now()
                )
            return await self._change(caller, project, given)

    @operation("project.update", right="agents:manage", writes=True)
    async def update(
        self,
        caller: Principal,
        name: Label,
        *,
        folder: FolderPath | None = None,
        base: Label | None = None,
        description: Description | None = None,
        role_defaults: dict[str, RoleDefaults | None] | None = None,
        pinned: dict[str, str | None] | None = None,
        autonomy: Autonomy | None = None,
        setup: Command | None = None,
        copy_files: Patterns | None = None,
        check: Command | None = None,
        command_seconds: Annotated[int, Field(ge=1, le=86_400)] | None = None,
        concurrent_tasks: Count | None = None,
        approval: bool | None = None,
        merger_always: bool | None = None,
        delivery: MergeDelivery | None = None,
    ) -> Project:
        """Change what is given of a project.

        `role_defaults` and `pinned` change only the roles that they name, and null clears one. An empty
        `base` takes the branch that is checked out, and an empty `setup` or `check` removes the command.
        """
        given = dict(locals())
        async with self._projects.changing:
            return await self._change(caller, self._projects.named(name), given)

    @operation("project.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Project]:
        """List the projects."""
        return [self._shown(project) for project in self._projects.all()]

    @operation("project.get", right="agents:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Project:
        """Show a project, with its agents and the one pinned to each role."""
        return self._shown(self._projects.named(name))

    @operation("project.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: Label) -> None:
        """Forget a project. It leaves its pole, its folder stays, and its agents keep the name as a label."""
        async with self._projects.changing:
            project = self._projects.named(name)
            await self._agents.poles.release(project.name)
            await self._projects.save(project.name, None)

    @operation("project.picture.get", right="agents:read")
    async def picture(self, caller: Principal, project: Label) -> Portrait:
        """Get a project's picture."""
        found = self._projects.named(project)
        return await self._agents.pictures.get(found.picture, f"The project {found.name}")

    @operation("project.picture.set", right="agents:manage", writes=True)
    async def set_picture(self, caller: Principal, project: Label, data: InlineBytes) -> Project:
        """Give a project a picture, 2 MB at most. Its agents show it, unless they have their own."""
        async with self._projects.changing:
            found = self._projects.named(project)
            return await self._save(found, {"picture": await self._agents.pictures.keep(data)})

    @operation("project.picture.clear", right="agents:manage", writes=True)
    async def clear_picture(self, caller: Principal, project: Label) -> Project:
        """Remove a project's picture."""
        async with self._projects.changing:
            return await self._save(self._projects.named(project), {"picture": None})

    async def _change(self, caller: Principal, project: Project, given: dict[str, Any]) -> Project:
        folder = project.folder if given["folder"] is None else require_folder(given["folder"])
        defaults, pinned = dict(project.role_defaults), dict(project.pinned)
        changes = _pipeline_changes(caller, project, given)
        if changes.get("autonomy") == "bypass" and project.autonomy != "bypass":
            require_permitted(self._agents.policy, {"permission_mode": "bypass"})
        changes |= {"folder": folder, "role_defaults": defaults, "pinned": pinned}
        if given["description"] is not None:
            changes["description"] = without_secrets(given["description"])
        if base := (given["base"] or "").strip():
            changes["base"] = await asyncio.to_thread(require_branch, folder, base)
        elif given["base"] is not None:
            changes["base"] = await asyncio.to_thread(checked_out_branch, folder)
        for label, settings in (given["role_defaults"] or {}).items():
            before = defaults.pop(role := require_label("role", label).lower(), None)
            if settings is not None:
                chosen = settings.model_dump(exclude_none=True)
                defaults[role] = RoleDefaults(**checked_defaults(self._agents, caller, role, before, chosen))
        for label, agent in (given["pinned"] or {}).items():
            pinned.pop(role := require_label("role", label).lower(), None)
            pinned.update({role: self._agents.named(agent).id} if agent else {})
        return await self._save(project, changes)

    async def _save(self, project: Project, changes: dict[str, Any]) -> Project:
        await self._projects.save(project.name, project := project.model_copy(update=changes))
        return self._shown(project)

    def _shown(self, project: Project) -> Project:
        names = {role: self._agents.name_of(agent_id) for role, agent_id in project.pinned.items()}
        members = [
            each for each in self._agents.all() if (each.project or "").lower() == project.name.lower()
        ]
        return project.model_copy(
            update={
                "pinned": {role: name for role, name in names.items() if name},
                "columns": [
                    each.model_copy(update={"agent": self._agents.name_of(each.agent)})
                    for each in project.columns
                ],
                "agents": [each.name for each in members],
            }
        )
