"""Taking a message: as a new mission, as a follow-up, from the cache, or going on from another mission."""

import asyncio
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace

from timon_lab.daemon.agents.settings import require_workplace
from timon_lab.daemon.agents.stages import require_valid_for
from timon_lab.daemon.budgets.ledger import Key, require_measurable
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.ownership import require_steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.prompt.archive import PromptArchive
from timon_lab.daemon.prompt.kept import BuiltPrompt, insert_prompt, select_prints
from timon_lab.daemon.skills.received import Received
from timon_lab.daemon.store.database import Connection, insert
from timon_lab.model.agents import Agent, PermissionMode
from timon_lab.model.budgets import Budget
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission, Origin, RecordedTurn, Stage, Usage

from .cache import SoFar, cache_key, conversation_until, recorded_reply, recorded_turns
from .conversation import Conversation
from .messages import Message, Order, compose, record_of
from .rows import Stored, chain_behind, mission_row, select_mission
from .supervisor import Missions

BRANCH = "\n\nThis goes on from an earlier conversation. Its record, for context only:\n\n"
# What a branch does not take over from its mission.
OWN_FIELDS = {
    "state",
    "reason",
    "detail",
    "turn",
    "context_used",
    "queued",
    "open_requests",
    "batch_id",
    "previous_id",
    "task_id",
    "stage",
    "workspace",
    *Usage.model_fields,
}


@dataclass(frozen=True)
class Duty:
    """What a mission does for a task."""

    mission_id: str
    """Chosen beforehand, so that a crash cannot give the task a second mission."""
    task_id: str
    stage: Stage
    title: str
    project: str | None
    cwd: str
    workspace: str | None = None
    system_skills: tuple[str, ...] = ()
    saved: asyncio.Future[None] | None = None
    """Done once the task's record of `mission_id` is on disk. The prompt is built meanwhile."""


@dataclass(frozen=True)
class Setup:
    """How a new mission differs from what its agent's settings say."""

    origin: Origin = "api"
    model: str | None = None
    thinking: str | None = None
    budget: Budget | None = None
    batch_id: str | None = None
    parent_id: str | None = None
    highest_mode: PermissionMode | None = None
    sandboxed: bool = False
    """Whatever its agent's launcher."""
    skills: tuple[str, ...] = ()
    """Added to the catalogue."""
    skill_descriptions: Mapping[str, str] | None = None
    """By ID, in place of those in the files."""
    duty: Duty | None = None
    mission_id: str | None = None
    """Chosen beforehand, so that after a crash the caller can tell whether it was started."""
    title: str | None = None


def _title(order: Order) -> str:
    return one_line(order.text, 80) or one_line(", ".join(each.name for each in order.attachments), 80)


class Starter:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around = missions, missions.around
        self._archive = PromptArchive(self._around.home, self._around.store, self._around.vault)

    async def recorded(
        self, caller: Principal, agent: Agent, orders: dict[int, Order], setup: Setup
    ) -> list[RecordedTurn]:
        """What the cache has for first messages, by their positions. Nothing is started."""
        mission, prompt = await self._draft(caller, agent, "", setup)

        def keys() -> dict[str, int]:
            uploads = self._around.uploads
            basis = prompt.prints.cache
            return {cache_key(order, mission, basis, SoFar(), uploads): n for n, order in orders.items()}

        found = await asyncio.to_thread(keys)
        return await self._around.store.read(lambda connection: recorded_turns(connection, found))

    async def _draft(
        self, caller: Principal, agent: Agent, title: str, setup: Setup
    ) -> tuple[Mission, BuiltPrompt]:
        """The mission that would start, and its prompt."""
        stage = setup.duty.stage if setup.duty else None
        require_valid_for(agent, stage)
        agent = self._around.profiles.resolve(agent, stage)
        backend = self._around.backends.allowed(agent.backend).describe()
        require_measurable(setup.budget or Budget(), backend)
        parent = await self._parent(caller.mission_id or setup.parent_id)
        if parent and not caller.mission_id:
            require_steers(caller, parent.owner, f"Mission {parent.id}")
        if batch := self._around.ledger.batches.get(setup.batch_id or ""):
            require_steers(caller, batch.owner, "The map")
        # What a map's row hands down is paid from the map's budget, and ends with the map.
        inherited = parent.batch_id if parent and parent.batch_id in self._around.ledger.batches else None
        sandboxed = setup.sandboxed or self._around.agents.is_sandboxed(caller)
        sandboxed |= parent is not None and parent.launcher == SANDBOX
        agent = agent.model_copy(update={"launcher": self._around.launchers.chosen(agent, sandboxed)})
        duty, added = setup.duty, setup.skills
        if duty:
            agent, added = agent.model_copy(update={"cwd": duty.cwd}), (*added, *duty.system_skills)
        prompt = await self._around.prompts.build(
            agent, backend, added, setup.skill_descriptions, stage=stage
        )
        chain = max(caller.chain, chain_behind(parent))
        mission = Mission(
            id=setup.mission_id or new_id(),
            agent=agent.name,
            agent_id=agent.id,
            title=setup.title or title,
            model=setup.model or agent.model,
            thinking=setup.thinking or agent.thinking,
            owner=caller.account,
            started_by=caller.name,
            origin=setup.origin,
            parent_id=parent.id if parent else None,
            depth=parent.depth + 1 if parent else 0,
            chain=chain.length,
            chain_trail=chain.trail,
            batch_id=setup.batch_id or inherited,
            highest_mode=setup.highest_mode,
            launcher=agent.launcher,
            skill_tools=prompt.skill_tools,
            started_at=now(),
            updated_at=now(),
            permission_mode=capped(agent.permission_mode, setup.highest_mode),
            **agent.model_dump(include={"project", "backend", "profile", "cwd"}),
        )
        if duty:
            own = {name: getattr(duty, name) for name in ("task_id", "stage", "title", "workspace")}
            mission = mission.model_copy(
                update={**own, "id": duty.mission_id, "project": duty.project or agent.project}
            )
        return mission, prompt

    async def spawn(self, caller: Principal, agent: Agent, order: Order, setup: Setup) -> Mission:
        mission, prompt = await self._draft(caller, agent, _title(order), setup)
        key, recorded = await self._look_up(order, mission, prompt.prints.cache, SoFar())
        if recorded is not None:
            return recorded
        self._require_runnable(agent, mission)
        if setup.duty and setup.duty.saved:
            await setup.duty.saved
        message = await self._compose(caller, order, mission, key)
        return await self._open(mission, prompt, message, setup.budget, caller)

    async def renew(self, caller: Principal, mission_id: str, order: Order) -> Mission:
        """Goes on in a new mission, which has the agent's present prompt and settings."""
        conversation = await self._missions.steered_by(caller, mission_id)
        if conversation.busy:
            raise TimonError(
                "conflict", f"Mission {mission_id} is in the middle of a turn. Wait for its end, or stop it."
            )
        if conversation.mission.task_id:
            raise TimonError(
                "conflict",
                f"Mission {mission_id} belongs to a task. Assign the task again to give it a new mission.",
            )
        await conversation.journal.commit()
        old, around = conversation.mission, self._around
        agent = around.agents.with_id(old.agent_id)
        resolved = around.profiles.resolve(agent)
        # One CLI's model names mean nothing to another.
        same = (resolved.backend, resolved.profile) == (old.backend, old.profile)
        setup = Setup(
            origin="api" if old.origin in ("map", "evaluation", "reader", "workflow") else old.origin,
            model=old.model if same else None,
            thinking=old.thinking if same else None,
            budget=self._budget_of(old),
            parent_id=old.parent_id,
            highest_mode=old.highest_mode,
            skills=await around.prompts.added_to(await self._archive.get(mission_id)),
        )
        mission, prompt = await self._draft(caller, agent, old.title, setup)
        self._require_runnable(agent, mission)
        so_far = await around.store.read(lambda db: conversation_until(db, mission_id, old.turn))
        mission.previous_id = old.id
        return await self._go_on(caller, old, so_far, mission, prompt, order, None)

    async def send(
        self, caller: Principal, mission_id: str, order: Order, *, interrupt: bool, after_turn: int | None
    ) -> Mission:
        conversation = await self._missions.conversation(mission_id)
        mission, key = conversation.mission, None
        until = min(after_turn or mission.turn, mission.turn)
        # While a turn runs, what the message follows is not known yet.
        if order.cache != "off" and (until < mission.turn or not conversation.busy):
            so_far = await self._around.store.read(lambda db: conversation_until(db, mission_id, until))
            prints = await self._around.store.read(lambda db: select_prints(db, mission_id))
            key, recorded = await self._look_up(order, mission, prints.cache, so_far)
            if recorded is not None:
                return recorded
            if until < mission.turn:
                return await self._branch(caller, conversation, so_far, order, key)
        message = await self._compose(caller, order, mission, key)
        if conversation.mission.turn != mission.turn:
            message = replace(message, cache_key=None)
        self._missions.require_not_killed(caller, mission)
        was_busy, turn = conversation.busy, conversation.accept(message)
        if interrupt and was_busy:
            await conversation.stop()
        accepted = conversation.mission.model_copy(update={"turn": turn})
        await conversation.journal.commit()
        return accepted

    async def _branch(
        self, caller: Principal, trunk: Conversation, so_far: SoFar, order: Order, key: str | None
    ) -> Mission:
        """The CLI's conversation cannot be wound back, so a new mission is given the record until then."""
        fresh = {"id": new_id(), "title": _title(order), "started_at": now(), "updated_at": now()}
        mission = Mission(**trunk.mission.model_dump(exclude=OWN_FIELDS) | fresh)
        prompt = await self._archive.get(trunk.mission.id)
        return await self._go_on(caller, trunk.mission, so_far, mission, prompt, order, key)

    async def _go_on(
        self,
        caller: Principal,
        earlier: Mission,
        so_far: SoFar,
        mission: Mission,
        prompt: BuiltPrompt,
        order: Order,
        key: str | None,
    ) -> Mission:
        old, new = map(self._around.home.scratch, (earlier.id, mission.id))
        if old.exists():
            await asyncio.to_thread(shutil.copytree, old, new, symlinks=True, copy_function=os.link)
        message = await self._compose(caller, order, mission, key)
        record = BRANCH + record_of(so_far.parts).replace(str(old), str(new))
        return await self._open(
            mission, prompt, replace(message, appendix=record + message.appendix), self._budget_of(earlier)
        )

    def _budget_of(self, mission: Mission) -> Budget | None:
        return self._around.ledger.budgets.get(Key("mission", mission.id, "mission"))

    def _require_runnable(self, agent: Agent, mission: Mission) -> None:
        backend = self._around.backends.get(mission.backend).describe()
        if not backend.installed:
            raise TimonError("unavailable", f"{backend.title} is not installed. {backend.fix}")
        require_workplace(agent.model_copy(update={"cwd": mission.cwd}))

    async def _open(
        self,
        mission: Mission,
        prompt: BuiltPrompt,
        message: Message,
        budget: Budget | None,
        sender: Principal | None = None,
    ) -> Mission:
        def save(connection: Connection) -> None:
            insert(connection, "missions", [mission_row(mission, None)])
            insert_prompt(connection, mission.id, prompt)

        await self._archive.keep_in_clear(mission.id, prompt)
        if budget is not None:
            await self._around.ledger.put(Key("mission", mission.id, "mission"), budget)
        self._missions.require_running()
        if sender is not None:
            self._missions.require_not_killed(sender, mission)
        if mission.batch_id is not None:
            self._around.ledger.require_batch(mission.batch_id)
        conversation = self._missions.live[mission.id] = Conversation(
            self._around, Stored(mission, prompt.text, Received.within(prompt.items))
        )
        conversation.accept(message)
        conversation.journal.also(save)
        accepted = conversation.mission
        await conversation.journal.commit()
        return accepted

    async def _compose(self, caller: Principal, order: Order, mission: Mission, key: str | None) -> Message:
        scratch = self._around.home.scratch(mission.id)
        message = await asyncio.to_thread(compose, order, caller.name, scratch, self._around.uploads)
        self._missions.require_running()
        return replace(message, cache_key=key)

    async def _look_up(
        self, order: Order, mission: Mission, prompt: str, so_far: SoFar
    ) -> tuple[str | None, Mission | None]:
        if order.cache == "off":
            return None, None
        key = await asyncio.to_thread(cache_key, order, mission, prompt, so_far, self._around.uploads)
        if order.cache == "refresh":
            return key, None
        return key, await self._around.store.read(lambda connection: recorded_reply(connection, key))

    async def _parent(self, parent_id: str | None) -> Mission | None:
        if parent_id is None:
            return None
        parent = await self._around.store.read(lambda connection: select_mission(connection, parent_id))
        if parent.depth >= (limit := self._around.places.limits.delegation_depth):
            raise TimonError(
                "quota",
                f"Work is handed down {limit} levels at most, and mission {parent_id} is that deep. "
                "Do it there, or raise the limit with `timon limit set --delegation-depth`.",
            )
        return parent
