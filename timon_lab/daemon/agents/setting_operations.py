"""The settings that have operations of their own, and the history of them all."""

from timon_lab.daemon.core.arguments import Count, Ordinal
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agent_history import SettingsVersion
from timon_lab.model.agents import Agent, Orchestration, Portrait

from .chart import inherited_rule, orchestrated, orchestrators_of, reports_of, rule_of
from .directory import Agents
from .history import select_settings, select_versions
from .pictures import InlineBytes
from .settings import changed_from, settings_of


class SettingOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents = agents

    @operation("agent.picture.get", right="agents:read")
    async def picture(self, caller: Principal, agent: str) -> Portrait:
        """Get the picture that an agent shows: its own, or else its project's."""
        owner = self._agents.named(agent)
        return await self._agents.pictures.get(owner.picture, owner.name)

    @operation("agent.picture.set", right="agents:manage", writes=True)
    async def set_picture(self, caller: Principal, agent: str, data: InlineBytes) -> Agent:
        """Give an agent a picture: the bytes of a PNG, JPEG, GIF, WebP or AVIF image, 2 MB at most."""
        name = self._agents.named(agent).name
        return await self._agents.update(caller, name, {"picture": await self._agents.pictures.keep(data)})

    @operation("agent.picture.clear", right="agents:manage", writes=True)
    async def clear_picture(self, caller: Principal, agent: str) -> Agent:
        """Remove an agent's picture, so that it shows its project's."""
        return await self._agents.update(caller, agent, {"picture": None})

    @operation("agent.orchestration.get", right="agents:read", callers="all")
    async def orchestration(self, caller: Principal, agent: str) -> Orchestration:
        """Show whom an agent may hand work to besides itself, and the rule that decides it."""
        lead, chart, teams = self._agents.named(agent), self._agents.chart(), self._agents.teams
        return Orchestration(
            agent=lead.name,
            rule=rule_of(lead),
            inherited=lead.orchestrates is None,
            agents=sorted(orchestrated(chart, lead.name) - {lead.name}),
            inherited_agents=sorted(orchestrated(chart, lead.name, inherited_rule(lead)) - {lead.name}),
            reports=sorted(reports_of(chart, lead.name)),
            orchestrated_by=sorted(orchestrators_of(chart, lead.name)),
            teams=[team.name for team in teams.of(lead.id)],
            teammates=sorted(filter(None, map(self._agents.name_of, teams.mates(lead.id)))),
        )

    @operation("agent.orchestration.set", right="agents:manage", writes=True)
    async def set_orchestration(
        self, caller: Principal, agent: str, agents: list[str] | None = None
    ) -> Orchestration:
        """Set by hand whom an agent may hand work to. With no `agents`, that is nobody.

        The list stands alone: its role and the reporting lines add nothing to it.
        """
        listed = [each for each in agents or () if each.lower() != agent.lower()]
        await self._agents.update(caller, agent, {"orchestrates": listed})
        return await self.orchestration(caller, agent)

    @operation("agent.orchestration.reset", right="agents:manage", writes=True)
    async def reset_orchestration(self, caller: Principal, agent: str) -> Orchestration:
        """Drop an agent's hand-set list, so that its role or the reporting lines decide again."""
        await self._agents.update(caller, agent, {"orchestrates": None})
        return await self.orchestration(caller, agent)

    @operation("agent.history.list", right="agents:read", callers="all")
    async def history(self, caller: Principal, agent: str, *, limit: Count = 100) -> list[SettingsVersion]:
        """List the changes to an agent's settings, newest first."""
        owner = self._agents.named(agent)
        return await self._agents.store.read(lambda connection: select_versions(connection, owner, limit))

    @operation("agent.history.restore", right="agents:manage", writes=True)
    async def restore(self, caller: Principal, agent: str, version: Ordinal) -> Agent:
        """Bring back an agent's settings as they were after that version. Its name and docs stay."""
        owner = self._agents.named(agent)
        stored = await self._agents.store.read(lambda connection: select_settings(connection, owner, version))
        earlier = settings_of(self._agents.shown(Agent.model_validate(dict(owner) | stored)))
        if "profile" in changed_from(owner, earlier):
            earlier = self._agents.on_profile(caller, earlier)
        return await self._agents.update(caller, agent, changed_from(owner, earlier), change="restored")
