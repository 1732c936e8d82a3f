"""Teams, and whom they let an agent message. An agent in the trash keeps its places, unseen."""

from collections.abc import Iterable
from typing import Any

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Store
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Team

from .belongings import Belongings
from .names import require_label
from .register import MOST_RECORDS, Register


def with_members(team: Team, agent_ids: Iterable[str]) -> Team:
    return team.model_copy(update={"agents": sorted(set(agent_ids))})


def _exported(entry: dict[str, Any]) -> list[str]:
    names = entry.get("teams") or []
    if not isinstance(names, list) or len(names) > MOST_RECORDS or not all(isinstance(n, str) for n in names):
        raise TimonError("invalid", f'Its `teams` must be a list of up to {MOST_RECORDS} names: ["shop"].')
    return [require_label("team", name) for name in names]


class Teams(Register[Team], Belongings):
    def __init__(self, store: Store, events: EventStream) -> None:
        super().__init__(store, events, Team, "teams")

    def of(self, agent_id: str | None) -> list[Team]:
        return [team for team in self.all() if agent_id in team.agents]

    def mates(self, agent_id: str) -> set[str]:
        return {each for team in self.of(agent_id) for each in team.agents} - {agent_id}

    def require_may_message(self, sender: Agent, recipient: Agent) -> None:
        teams = self.of(sender.id)
        if not teams or recipient.main or recipient.name == sender.reports_to:
            return
        if not any(recipient.id in team.agents for team in teams):
            names = ", ".join(team.name for team in teams)
            raise TimonError(
                "forbidden",
                f"{sender.name} may not message {recipient.name}: an agent in a team messages only its team "
                f"({names}), its lead ({sender.reports_to or 'it has none'}) and the main orchestrator. "
                f"Ask one of them to pass it on. A person can add {recipient.name} to the team.",
            )

    async def enrol(self, agent_id: str, like: str | None) -> None:
        """Puts an agent that is in no team into those of another."""
        async with self.changing:
            if not self.of(agent_id):
                await self.save([with_members(team, [*team.agents, agent_id]) for team in self.of(like)])

    async def copy(self, source: Agent, copy: Agent) -> None:
        """One that is in its maker's teams stays in those alone: it would be a bridge to the others."""
        await self.enrol(copy.id, like=source.id)

    async def purge(self, agent_id: str) -> None:
        async with self.changing:
            await self.save([with_members(team, set(team.agents) - {agent_id}) for team in self.of(agent_id)])

    async def export(self, agent: Agent) -> dict[str, Any]:
        return {"teams": [team.name for team in teams]} if (teams := self.of(agent.id)) else {}

    async def check_import(self, caller: Principal, entry: dict[str, Any]) -> None:
        for name in _exported(entry):
            self.free_name(name, self.find(name))

    async def adopt(self, caller: Principal, agent: Agent, entry: dict[str, Any]) -> list[str]:
        """It leaves no team: a file must not lift a limit that was set here."""
        notes = []
        async with self.changing:
            for name in _exported(entry):
                team = self.find(name) or Team(id=new_id(), name=name)
                if agent.id not in team.agents:
                    await self.save([with_members(team, [*team.agents, agent.id])])
                    notes.append(f"{agent.name} is now in the team {team.name}.")
        return notes
