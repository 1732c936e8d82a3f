"""What attachments come to for an agent."""

import asyncio
from collections.abc import Callable, Mapping

from timon_lab.daemon.agents.stages import settings_on, stage_named
from timon_lab.daemon.agents.trial import new_agent, tried
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent, SkillDelivery
from timon_lab.model.backends import Backend
from timon_lab.model.skills import ResolvedSkill, SkillMode, SkillPlan, SkillRecipient, WeighedSkill

from .delivery import Delivery
from .library import Skills, system_skills_on
from .scopes import Ruling, agent_places, resolve, ruling_on, stage_place


class PlanOperations:
    def __init__(self, skills: Skills, backends: Backends, with_profile: Callable[[Agent], Agent]) -> None:
        self._skills, self._backends, self._with_profile = skills, backends, with_profile
        self._agents, self._attachments = skills.agents, skills.attachments

    @operation("skill.resolve", right="agents:read", callers="all")
    async def resolve(
        self, caller: Principal, agent: str, *, stage: Label | None = None, everything: bool = False
    ) -> list[ResolvedSkill]:
        """Show the skills that an agent receives in a chat or on a `stage`, with the attachment that decided.

        `everything` adds those that are excluded, missing or unreadable, and the system skills.
        """
        found = self._agents.named(agent)
        await self._skills.refresh()
        stage = stage and stage_named(stage, self._agents.projects.all())
        resolved = self._resolved(self._skills.rulings(found, stage))
        if not everything:
            return [each for each in resolved if each.mode != "exclude" and each.note is None]
        added, off = system_skills_on(stage), settings_on(found, stage).system_skills_off
        return resolved + [
            ResolvedSkill(id=each.entry.id, mode=each.mode, scope=each.scope, note=each.note)
            for each in self._skills.given({}, self._backend_of(found), found.denied_tools, added, None, off)
        ]

    @operation("skill.recipients", right="agents:read")
    async def recipients(self, caller: Principal, id: str) -> list[SkillRecipient]:
        """List the agents that receive a skill or are excluded from it, with the attachment that decided."""
        skill = (await self._skills.find(id)).id
        return [
            SkillRecipient(
                agent=agent.name,
                mode=ruling.mode,
                scope=ruling.place.scope,
                target=self._skills.target_of(ruling.place),
            )
            for agent in self._agents.all()
            for places in (
                agent_places(agent),
                *([stage_place(agent.id, stage)] for stage in self._attachments.by_stage(agent.id)),
            )
            if (ruling := ruling_on(skill, self._attachments.all, places))
        ]

    @operation("skill.plan", right="agents:read")
    async def plan(
        self,
        caller: Principal,
        agent: str | None = None,
        *,
        backend: str | None = None,
        profile: Label | None = None,
        project: Label | None = None,
        role: Label | None = None,
        skill_delivery: SkillDelivery | None = None,
        denied_tools: list[str] | None = None,
        skills: dict[str, SkillMode | None] | None = None,
    ) -> SkillPlan:
        """Weigh the skills that an agent, or a new one, would receive with these changes.

        Tokens are estimates, and nothing is saved. `skills` is as for `skill.choose`.
        """
        form = tried(self._agents.named(agent) if agent else new_agent(self._agents, caller), locals())
        await self._skills.refresh()
        *wider, place = agent_places(form)
        own = self._attachments.at(place)
        chosen = {skill.lower(): mode for skill, mode in (skills or {}).items()}
        excluded = {skill: mode for skill, mode in own.items() if mode == "exclude"}
        modes = {skill: mode for skill, mode in {**own, **chosen, **excluded}.items() if mode}
        inherited = self._resolved(resolve(self._attachments.all, wider))
        rulings = resolve({**self._attachments.all, place: modes}, [*wider, place])
        runs_on = self._backend_of(form)
        delivery = Delivery.choose(form.skill_delivery, runs_on, form.denied_tools)
        given = self._skills.given(rulings, runs_on, form.denied_tools)
        items = await asyncio.to_thread(delivery.items, given, self._skills.vault.mask)
        targets = {each.id: each.target for each in inherited} | dict.fromkeys(modes, agent)
        shared = {"mode", "scope", "note", "tokens", "read_tokens"}
        return SkillPlan(
            route=delivery.route,
            note=delivery.note,
            skills=[
                WeighedSkill(
                    id=item.key,
                    target=targets.get(item.key),
                    left_out=left_out,
                    **item.model_dump(include=shared),
                )
                for item, left_out in items
                if item.key
            ],
            inherited=inherited,
            cancelled=sorted(skill for skill in excluded if chosen.get(skill)),
            tokens=sum(item.tokens for item, _ in items),
        )

    def _backend_of(self, agent: Agent) -> Backend:
        return self._backends.get(self._with_profile(agent).backend).describe()

    def _resolved(self, rulings: Mapping[str, Ruling]) -> list[ResolvedSkill]:
        """Only one that cannot be received has a note."""
        entries = self._skills.shelf.entries
        return [
            ResolvedSkill(
                id=skill,
                mode=mode,
                scope=place.scope,
                target=self._skills.target_of(place),
                note=entries[skill].content.problem if skill in entries else "Its folder is gone.",
            )
            for skill, (place, mode) in rulings.items()
        ]
