from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.organisation import Team

from .directory import Agents
from .teams import with_members

Names = Annotated[list[str], Field(max_length=1000)]


class TeamOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._teams = agents, agents.teams

    @operation("team.create", right="agents:manage", writes=True)
    async def create(
        self, caller: Principal, name: Label, agents: Names | None = None, *, exist_ok: bool = False
    ) -> Team:
        """Make a team. Each agent in it then messages only its teams, its lead and the main orchestrator.

        A team changes nothing about who hands work to whom. With `exist_ok`, a team of that name gets these
        `agents`.
        """
        async with self._teams.changing:
            team = self._teams.find(name) if exist_ok else None
            return await self._replace(team or Team(id=new_id(), name=self._teams.free_name(name)), agents)

    @operation("team.update", right="agents:manage", writes=True)
    async def update(
        self, caller: Principal, name: Label, *, new_name: Label | None = None, agents: Names | None = None
    ) -> Team:
        """Rename a team, or replace its `agents`."""
        async with self._teams.changing:
            team = self._teams.named(name)
            if new_name is not None:
                team = team.model_copy(update={"name": self._teams.free_name(new_name, team)})
            return await self._replace(team, agents)

    @operation("team.add", right="agents:manage", writes=True)
    async def add(self, caller: Principal, name: Label, agents: Names) -> Team:
        """Add agents to a team. An agent can be in several."""
        async with self._teams.changing:
            team = self._teams.named(name)
            return await self._save(team, {*team.agents, *self._ids(agents)})

    @operation("team.remove", right="agents:manage", writes=True)
    async def remove(self, caller: Principal, name: Label, agents: Names) -> Team:
        """Take agents out of a team. One that is then in none may message any agent."""
        async with self._teams.changing:
            team = self._teams.named(name)
            return await self._save(team, set(team.agents) - self._ids(agents))

    @operation("team.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal, *, agent: str | None = None) -> list[Team]:
        """List the teams, or those of one `agent`."""
        teams = self._teams.all() if agent is None else self._teams.of(self._agents.named(agent).id)
        return [self._shown(team) for team in teams]

    @operation("team.get", right="agents:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Team:
        """Show a team's agents."""
        return self._shown(self._teams.named(name))

    @operation("team.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a team. Its agents stay, and those that are in no other may message any agent."""
        await self._teams.delete(name)

    def _ids(self, names: list[str]) -> set[str]:
        return {self._agents.named(name).id for name in names}

    async def _replace(self, team: Team, agents: list[str] | None) -> Team:
        # Else one that is restored from the trash would come back without its limit.
        unseen = {each for each in team.agents if self._agents.name_of(each) is None}
        return await self._save(team, team.agents if agents is None else unseen | self._ids(agents))

    async def _save(self, team: Team, agent_ids: Iterable[str]) -> Team:
        await self._teams.save([team := with_members(team, agent_ids)])
        return self._shown(team)

    def _shown(self, team: Team) -> Team:
        return team.model_copy(
            update={"agents": sorted(filter(None, map(self._agents.name_of, team.agents)))}
        )
