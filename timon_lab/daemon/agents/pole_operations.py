from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Pole, TreeNode

from .directory import Agents
from .names import require_colour
from .team_operations import Names
from .tree import project_names, tree

COLOURS = ("#1e88e5", "#43a047", "#fb8c00", "#8e24aa", "#00acc1", "#e53935", "#6d4c41")


class PoleOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._poles = agents, agents.poles

    @operation("agent.tree", right="agents:read", callers="all")
    async def tree(self, caller: Principal) -> list[TreeNode]:
        """Show the organisation: poles, their projects, and the agents along their reporting lines."""
        agents = self._agents
        return tree(agents.all(), agents.projects.all(), self._poles.all(), agents.teams.all())

    @operation("pole.create", right="agents:manage", writes=True)
    async def create(
        self,
        caller: Principal,
        name: Label,
        *,
        colour: Label | None = None,
        lead: str | None = None,
        projects: Names | None = None,
        exist_ok: bool = False,
    ) -> Pole:
        """Make a pole, which groups projects in the agents graph. It may be empty.

        Its `projects` leave the poles that they were in. Its `lead` is an agent, and gains no right by it.
        With `exist_ok`, a pole of that name gets what is given.
        """
        async with self._poles.changing:
            used = [each.colour for each in self._poles.all()]
            pole = self._poles.find(name) if exist_ok else None
            pole = pole or Pole(
                id=new_id(), name=self._poles.free_name(name), colour=min(COLOURS, key=used.count)
            )
            return await self._change(pole, colour, lead, projects)

    @operation("pole.update", right="agents:manage", writes=True)
    async def update(
        self,
        caller: Principal,
        name: Label,
        *,
        new_name: Label | None = None,
        colour: Label | None = None,
        lead: str | None = None,
        projects: Names | None = None,
    ) -> Pole:
        """Change what is given of a pole. An empty `lead` clears it, and `projects` replace its own."""
        async with self._poles.changing:
            pole = self._poles.named(name)
            if new_name is not None:
                pole = pole.model_copy(update={"name": self._poles.free_name(new_name, pole)})
            return await self._change(pole, colour, lead, projects)

    @operation("project.move", right="agents:manage", writes=True)
    async def move(self, caller: Principal, project: Label, pole: Label | None = None) -> None:
        """Move a project into a pole. With no `pole`, it leaves the one that it is in."""
        [key] = self._keys([project])
        if not pole:
            await self._poles.release(key)
            return
        async with self._poles.changing:
            found = self._poles.named(pole)
            await self._poles.keep(found.model_copy(update={"projects": sorted({*found.projects, key})}))

    @operation("pole.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Pole]:
        """List the poles."""
        known = self._projects()
        return [self._shown(pole, known) for pole in self._poles.all()]

    @operation("pole.get", right="agents:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Pole:
        """Show a pole, with its lead and its projects."""
        return self._shown(self._poles.named(name), self._projects())

    @operation("pole.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a pole. Its projects and their agents stay."""
        await self._poles.delete(name)

    def _projects(self) -> dict[str, str]:
        return project_names(self._agents.projects.all(), self._agents.all())

    def _keys(self, projects: list[str]) -> list[str]:
        known = self._projects()
        for name in projects:
            if name.strip().lower() not in known:
                hint = did_you_mean(name, known) or " `timon project create` makes one."
                raise TimonError("not_found", f"There is no project named {name[:200]!r}.{hint}")
        return sorted({name.strip().lower() for name in projects})

    async def _change(
        self, pole: Pole, colour: str | None, lead: str | None, projects: list[str] | None
    ) -> Pole:
        pole = pole.model_copy()
        if colour is not None:
            pole.colour = require_colour(colour)
        if lead is not None:
            pole.lead = self._agents.named(lead).id if lead else None
        if projects is not None:
            pole.projects = self._keys(projects)
        await self._poles.keep(pole)
        return self._shown(pole, self._projects())

    def _shown(self, pole: Pole, known: dict[str, str]) -> Pole:
        projects = [known[key] for key in pole.projects if key in known]
        return pole.model_copy(update={"lead": self._agents.name_of(pole.lead), "projects": projects})
