import re
from collections.abc import Mapping

from timon_lab.daemon.agents.stages import stage_named
from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.skills import (
    AttachmentMode,
    AttachmentScope,
    SkillAttachment,
    SkillMode,
)

from .attachments import Changes
from .library import Skills
from .rights import require_may_change
from .scopes import WIDEST_FIRST, Place, named_place, stage_place


class AttachmentOperations:
    def __init__(self, skills: Skills) -> None:
        self._skills = skills
        self._agents, self._attachments = skills.agents, skills.attachments

    @operation("skill.attach", right="agents:manage", writes=True, callers="all")
    async def attach(
        self,
        caller: Principal,
        id: str,
        *,
        scope: AttachmentScope = "agent",
        target: Label | None = None,
        stage: Label | None = None,
        mode: AttachmentMode | None = None,
        exclude: bool = False,
    ) -> SkillAttachment:
        """Give a skill to all agents, or to the project, role or agent that `target` names.

        With a `stage`, or the scope stage and the target AGENT:STAGE, that agent gets it only there.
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
        place = self._place(scope, target, stage)
        async with self._skills.changing:
            entry = await self._skills.find(id)
            if mode != "exclude" or entry.system:
                self._skills.require([entry.id])
            await self._change(caller, place, {entry.id: mode})
        return SkillAttachment(
            skill=entry.id, scope=place.scope, target=self._skills.target_of(place), mode=mode
        )

    @operation("skill.detach", right="agents:manage", writes=True, callers="all")
    async def detach(
        self,
        caller: Principal,
        id: str,
        *,
        scope: AttachmentScope = "agent",
        target: Label | None = None,
        stage: Label | None = None,
    ) -> None:
        """Remove an attachment or an exclusion. The next wider one then decides."""
        place, skill = self._place(scope, target, stage, or_gone=True), id.strip().lower()
        async with self._skills.changing:
            await self._skills.refresh()
            require_may_change(self._skills, caller, place, {skill: None})
            if skill not in self._attachments.at(place):
                where = f"the {place.scope} {self._skills.target_of(place)}" if target else "all agents"
                fix = "`timon skill attachments` shows where it is."
                agent = place.agent_id and self._agents.with_id(place.agent_id)
                if agent and skill in self._skills.rulings(agent, place.stage):
                    fix = "A wider attachment decides. To keep the skill from this agent, exclude it."
                raise TimonError("not_found", f"{id} is not attached to {where}. {fix}")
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
            and (not target or target.strip().lower() in (each.target, (each.target or "").partition(":")[0]))
        ]

    async def _change(self, caller: Principal, place: Place, changes: Changes) -> None:
        require_may_change(self._skills, caller, place, changes)
        await self._attachments.change(place, changes)

    def _place(
        self, scope: AttachmentScope, target: str | None, stage: str | None = None, *, or_gone: bool = False
    ) -> Place:
        target = (target or "").strip()
        if stage or scope == "stage":
            name, named, *_ = *re.split("[:/]", target, maxsplit=1), ""
            if scope not in ("agent", "stage") or not name or bool(stage) == bool(named):
                raise TimonError(
                    "invalid", "A stage is one agent's. Give the agent as the target with one `stage`."
                )
            found = stage_named(stage or named, self._agents.projects.all(), or_gone=or_gone)
            return stage_place(self._agents.named(name).id, found)
        if scope == "all" and target:
            raise TimonError(
                "invalid", "The scope all takes no target. Leave it out, or choose another scope."
            )
        if scope != "all" and not target:
            raise TimonError("invalid", f"Name the {scope} as the target, or choose the scope all.")
        return named_place(scope, self._agents.named(target).id if scope == "agent" else target)

    def _listed(self, attached: Mapping[Place, Mapping[str, AttachmentMode]]) -> list[SkillAttachment]:
        present = {agent.id for agent in self._agents.all()}
        found = [
            SkillAttachment(skill=skill, scope=place.scope, target=self._skills.target_of(place), mode=mode)
            for place, modes in attached.items()
            if place.agent_id is None or place.agent_id in present
            for skill, mode in modes.items()
        ]
        return sorted(found, key=lambda each: (each.skill, WIDEST_FIRST.index(each.scope), each.target))
