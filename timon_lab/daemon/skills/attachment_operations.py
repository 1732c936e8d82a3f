import asyncio
from collections.abc import Mapping

from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import SkillDelivery
from timon_lab.model.errors import TimonError
from timon_lab.model.skills import (
    AttachmentMode,
    AttachmentScope,
    ResolvedSkill,
    SkillAttachment,
    SkillMode,
    SkillPlan,
    SkillRecipient,
    WeighedSkill,
)

from .attachments import Changes
from .delivery import Delivery
from .library import Skills
from .rights import require_may_change
from .scopes import WIDEST_FIRST, Place, Ruling, agent_places, named_place, places_of, resolve, ruling_on


class AttachmentOperations:
    def __init__(self, skills: Skills, backends: Backends) -> None:
        self._skills, self._backends = skills, backends
        self._agents, self._attachments = skills.agents, skills.attachments

    @operation("skill.attach", right="agents:manage", writes=True, callers="all")
    async def attach(
        self,
        caller: Principal,
        id: str,
        *,
        scope: AttachmentScope = "agent",
        target: Label | None = None,
        mode: AttachmentMode | None = None,
        exclude: bool = False,
    ) -> SkillAttachment:
        """Give a skill to all agents, or to the project, role or agent that `target` names.

        The mode `catalogue` (the default) puts one line in the prompt, `import` the whole skill, and
        `exclude` keeps it away. The narrowest scope decides. It applies to new missions.
        """
        if exclude and mode not in (None, "exclude"):
            raise TimonError("invalid", f"Give either exclude or the mode {mode}, not both.")
        mode = "exclude" if exclude else mode or "catalogue"
        if (scope, mode) == ("all", "exclude"):
            raise TimonError(
                "invalid", "No scope is wider than all, so nothing is excluded there. Detach it."
            )
        place = self._place(scope, target)
        async with self._skills.changing:
            entry = await self._skills.find(id)
            if mode != "exclude" or entry.system:
                self._skills.require([entry.id])
            await self._change(caller, place, {entry.id: mode})
        return SkillAttachment(skill=entry.id, scope=scope, target=self._target(place), mode=mode)

    @operation("skill.detach", right="agents:manage", writes=True, callers="all")
    async def detach(
        self, caller: Principal, id: str, *, scope: AttachmentScope = "agent", target: Label | None = None
    ) -> None:
        """Remove an attachment or an exclusion. The next wider one then decides."""
        place, skill = self._place(scope, target), id.strip().lower()
        async with self._skills.changing:
            await self._skills.refresh()
            require_may_change(self._skills, caller, place, {skill: None})
            if skill not in self._attachments.at(place):
                where = f"the {scope} {target}" if target else "all agents"
                raise TimonError(
                    "not_found",
                    f"{id} is not attached to {where}. `timon skill attachments` shows where it is.",
                )
            await self._attachments.change(place, {skill: None})

    @operation("skill.choose", right="agents:manage", writes=True)
    async def choose(
        self, caller: Principal, agent: str, *, skills: dict[str, SkillMode | None]
    ) -> list[SkillAttachment]:
        """Attach several skills to an agent, each in its mode, and detach those with none.

        The agent's exclusions stay, and cancel a skill that is chosen here.
        """
        place = self._place("agent", agent)
        async with self._skills.changing:
            await self._skills.refresh()
            own = self._attachments.at(place)
            changes = {key.lower(): mode for key, mode in skills.items() if own.get(key.lower()) != "exclude"}
            self._skills.require([skill for skill, mode in changes.items() if mode and skill not in own])
            await self._change(caller, place, changes)
        return self._listed({place: self._attachments.at(place)})

    @operation("skill.attachment.list", right="agents:read", callers="all", aliases=("skill attachments",))
    async def list_all(
        self,
        caller: Principal,
        id: str | None = None,
        *,
        scope: AttachmentScope | None = None,
        target: Label | None = None,
    ) -> list[SkillAttachment]:
        """List the attachments and exclusions: all, or those of one skill, scope or target."""
        return [
            each
            for each in self._listed(self._attachments.all)
            if (id or each.skill).lower() == each.skill
            and scope in (None, each.scope)
            and (not target or target.strip().lower() == each.target)
        ]

    @operation("skill.resolve", right="agents:read", callers="all")
    async def resolve(
        self, caller: Principal, agent: str, *, everything: bool = False
    ) -> list[ResolvedSkill]:
        """Show the skills that an agent receives, each with the attachment that decided.

        `everything` adds those that are excluded, missing or unreadable, and the system skills.
        """
        found = self._agents.named(agent)
        await self._skills.refresh()
        resolved = self._resolved(self._skills.rulings(found))
        if not everything:
            return [each for each in resolved if each.mode != "exclude" and each.note is None]
        system = self._skills.given({}, self._backends.get(found.backend).describe(), found.denied_tools)
        return resolved + [
            ResolvedSkill(id=each.entry.id, mode=each.mode, scope=each.scope, note=each.note)
            for each in system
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
                target=self._target(ruling.place),
            )
            for agent in self._agents.all()
            if (ruling := ruling_on(skill, self._attachments.all, agent_places(agent)))
        ]

    @operation("skill.plan", right="agents:read")
    async def plan(
        self,
        caller: Principal,
        agent: str | None = None,
        *,
        backend: str | None = None,
        project: Label | None = None,
        role: Label | None = None,
        skill_delivery: SkillDelivery | None = None,
        denied_tools: list[str] | None = None,
        skills: dict[str, SkillMode | None] | None = None,
    ) -> SkillPlan:
        """Weigh the skills that an agent would receive with these changes, in estimated tokens.

        Nothing is saved. `skills` is as for `skill.choose`.
        """
        saved = self._agents.named(agent) if agent else None
        if saved is not None:
            project, role = (
                saved.project if project is None else project,
                saved.role if role is None else role,
            )
            backend, skill_delivery = backend or saved.backend, skill_delivery or saved.skill_delivery
            denied_tools = saved.denied_tools if denied_tools is None else denied_tools
        runs_on = self._backends.get(backend or self._backends.default_name()).describe()
        await self._skills.refresh()
        place, wider = Place("agent", saved.id if saved else ""), places_of(project, role, None)
        own = self._attachments.at(place)
        chosen = {skill.lower(): mode for skill, mode in (skills or {}).items()}
        excluded = {skill: mode for skill, mode in own.items() if mode == "exclude"}
        form = {skill: mode for skill, mode in {**own, **chosen, **excluded}.items() if mode}
        rulings = resolve({**self._attachments.all, place: form}, [*wider, place])
        given = self._skills.given(rulings, runs_on, denied_tools or [])
        delivery = Delivery.choose(skill_delivery or "auto", runs_on, denied_tools or [])
        items = await asyncio.to_thread(delivery.items, given, self._skills.vault.mask)
        targets = {each.id: each.target for each in self._resolved(rulings)}
        return SkillPlan(
            route=delivery.route,
            note=delivery.note,
            skills=[
                WeighedSkill(
                    id=item.key,
                    target=targets.get(item.key),
                    left_out=left_out,
                    **item.model_dump(include={"mode", "scope", "note", "tokens", "read_tokens"}),
                )
                for item, left_out in items
                if item.key
            ],
            inherited=self._resolved(resolve(self._attachments.all, wider)),
            cancelled=sorted(skill for skill in excluded if chosen.get(skill)),
            tokens=sum(item.tokens for item, _ in items),
        )

    async def _change(self, caller: Principal, place: Place, changes: Changes) -> None:
        require_may_change(self._skills, caller, place, changes)
        await self._attachments.change(place, changes)

    def _place(self, scope: AttachmentScope, target: str | None) -> Place:
        target = (target or "").strip()
        if scope == "all" and target:
            raise TimonError(
                "invalid", "The scope all takes no target. Leave it out, or choose another scope."
            )
        if scope != "all" and not target:
            raise TimonError("invalid", f"Name the {scope} as the target, or choose the scope all.")
        return named_place(scope, self._agents.named(target).id if scope == "agent" else target)

    def _target(self, place: Place) -> str | None:
        return (
            self._agents.with_id(place.target).name
            if place.scope == "agent" and place.target
            else place.target or None
        )

    def _listed(self, attached: Mapping[Place, Mapping[str, AttachmentMode]]) -> list[SkillAttachment]:
        present = {agent.id for agent in self._agents.all()}
        found = [
            SkillAttachment(skill=skill, scope=place.scope, target=self._target(place), mode=mode)
            for place, modes in attached.items()
            if place.scope != "agent" or place.target in present
            for skill, mode in modes.items()
        ]
        return sorted(found, key=lambda each: (each.skill, WIDEST_FIRST.index(each.scope), each.target))

    def _resolved(self, rulings: Mapping[str, Ruling]) -> list[ResolvedSkill]:
        """Only one that cannot be received has a note."""
        entries = self._skills.shelf.entries
        return [
            ResolvedSkill(
                id=skill,
                mode=mode,
                scope=place.scope,
                target=self._target(place),
                note=entries[skill].content.problem if skill in entries else "Its folder is gone.",
            )
            for skill, (place, mode) in rulings.items()
        ]
