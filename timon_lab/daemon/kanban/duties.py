"""The missions in which agents do their part of a task: starting, following, reminding and closing them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from weakref import WeakValueDictionary

from timon_lab.daemon.core.absence import if_found
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.conversation import Conversation
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.starting import Duty, Setup, Starter
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.skills.library import TASK_SKILL, WORKTREE_SKILL
from timon_lab.model.agents import Agent
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission
from timon_lab.model.stages import AUDITOR, kind_of
from timon_lab.model.tasks import Comment

from . import attachments, briefs
from .attention import Attention
from .board import Board
from .sandboxing import has_sandboxed_work
from .staffing import Staffing
from .work import NEW_BRIEF, Blocked, Ending, Work

RESTARTS = 3
WATCH_SECONDS = 3600.0
LACKS = {"review": "gave no verdict", AUDITOR: "gave no verdict", "pick": "picked no attempt"}
Brief = Callable[[], Awaitable[str]]


@dataclass(frozen=True)
class Site:
    """Where a stage's agent works."""

    cwd: str | None = None
    """Its own folder, if none is given."""
    workspace: str | None = None
    worktree: bool = False


def sender(task: Work, name: str) -> Principal:
    return replace(Principal.system(task.owner), name=name, chain=task.chain)


class Duties:
    def __init__(self, missions: Missions, board: Board, staffing: Staffing, attention: Attention) -> None:
        self._missions, self._around, self._board = missions, missions.around, board
        self._staffing, self._attention, self._starter = staffing, attention, Starter(missions)
        self.active: dict[str, str] = {}
        """The agent of each task that is with one."""
        self._closing: dict[str, asyncio.Future[None]] = {}
        self._briefing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def has_room(self, agent: Agent, starting: int = 0) -> bool:
        load = sum(each == agent.id for each in self.active.values())
        return not agent.concurrent_tasks or load + starting < agent.concurrent_tasks

    def require_open_to_messages(self, mission: Mission) -> None:
        """A message to an earlier stage's mission would put a second agent in the worktree."""
        task = self._board.tasks.get(mission.task_id or "")
        if task is None or mission.stage == "mention" or (root := self._board.root(task)).status != "running":
            return
        if not any(it.mission_id == mission.id and it.id in self.active for it in self._board.family(root)):
            raise TimonError(
                "conflict",
                f"The task {root.label} has moved on from this mission. Comment on the task, or request "
                "changes, and Timon brings it to the right agent.",
            )

    async def run(self, task: Work, site: Site, brief: Brief) -> Ending:
        """Until its agent has ended its part. It can be taken up again at any point."""
        if task.ending is None or self._live(task):
            try:
                async with self._seat(task) as agent:
                    await self._converse(task, agent, site, brief)
            except Blocked:
                # A turn that fails drops the comments queued behind it, so the next brief repeats them.
                self._board.change(task, **NEW_BRIEF, told_at=task.briefed_at or task.told_at)
                raise
        ending = task.ending
        assert ending is not None
        if ending.kind == "blocked":
            self._board.change(task, **NEW_BRIEF)
            raise Blocked(f"{task.actor} cannot go on: {ending.text}")
        return ending

    def close(self, task: Work) -> None:
        """Its mission, without waiting for the process to end."""

        async def closing(mission_id: str, earlier: asyncio.Future[None] | None) -> None:
            await (earlier or asyncio.sleep(0))
            with suppress(TimonError):
                await self._missions.kill(mission_id, close=True)

        def forget(done: asyncio.Future[None]) -> None:
            if self._closing.get(key) is done:
                del self._closing[key]

        if key := task.mission_id or "":
            self._closing[key] = in_background(closing(key, self._closing.get(key)))
            self._closing[key].add_done_callback(forget)

    async def settle(self, task: Work) -> None:
        """Waits until none of the missions of the task and its steps works, or is being closed."""
        for each in list(self._board.family(task)):
            if self._live(each) or each.mission_id in self._closing:
                await self._idle(each)

    async def tell(self, task: Work, text: str, name: str) -> bool:
        """To its agent, if it is at work."""
        if task.id not in self.active or not self._live(task):
            return False
        await self._send(task, text, name)
        return True

    async def pass_on(self, task: Work, comment: Comment, name: str) -> bool:
        """Whether it reached the agent at work. For one that is being briefed, it waits."""
        async with self._briefing.setdefault(task.id, asyncio.Lock()):
            if task.briefed_at and comment.at <= task.briefed_at:
                return self._live(task)
            if told := await self.tell(task, briefs.comment_text(comment), name):
                self._board.change(task, told_at=comment.at)
            return told

    def _note_cost(self, task: Work, mission: Mission) -> None:
        if not task.ended and mission.cost_usd not in (None, task.spent.get(mission.id)):
            self._board.change(task, spent=task.spent | {mission.id: mission.cost_usd})

    def _live(self, task: Work) -> bool:
        return bool((conversation := self._missions.live.get(task.mission_id or "")) and conversation.busy)

    @asynccontextmanager
    async def _seat(self, task: Work) -> AsyncIterator[Agent]:
        agent = await self._staffing.assign(task)
        self._board.change(task, queued=not self.has_room(agent))
        try:
            await self._board.until(lambda: self.has_room(self._staffing.intended(task) or agent))
        finally:
            self._board.change(task, queued=False)
        self.active[task.id] = agent.id
        try:
            yield agent
        finally:
            del self.active[task.id]
            self._board.change(task, open_requests=0)

    async def _converse(self, task: Work, agent: Agent, site: Site, brief: Brief) -> None:
        while True:
            conversation = await self._idle(task)
            if task.ending:
                return
            async with self._briefing.setdefault(task.id, asyncio.Lock()):
                text = await self._next_message(task, agent, conversation, brief)
                if conversation:
                    await self._board.commit()
                    await self._send(task, text, "Timon")
                else:
                    await self._spawn(task, agent, site, text)

    async def _next_message(
        self, task: Work, agent: Agent, conversation: Conversation | None, brief: Brief
    ) -> str:
        turn = conversation.mission.turn if conversation else 0
        if task.brief is None:
            asked = briefs.with_objection(await brief(), task)
            # An earlier brief reached no one if its mission was never started.
            since = task.told_at if conversation else None
            self._board.change(task, preface="", due_turn=turn + 1)
        else:
            # With the comments that were passed on too, as a restart drops those that were queued.
            asked, since = task.brief, task.briefed_at or task.told_at
            if conversation and turn >= task.due_turn:
                self._board.change(task, due_turn=turn + 1, **self._next_try(task, conversation.mission))
        until = now()
        text = briefs.with_comments(asked, await self._comments(task, agent, since, until))
        mission_id = task.mission_id or new_id()
        self._board.change(task, brief=text, briefed_at=until, told_at=until, mission_id=mission_id)
        return task.preface + text

    def _next_try(self, task: Work, mission: Mission) -> dict[str, object]:
        """After a turn that did not end the agent's part."""
        if mission.reason == "restart":
            if task.restarts >= RESTARTS:
                raise Blocked(
                    f"Timon was stopped {RESTARTS + 1} times while {mission.agent} worked on it. "
                    "The work is kept. Retry to go on."
                )
            return {"restarts": task.restarts + 1, "preface": briefs.go_on(task)}
        if mission.reason == "stopped" or mission.state == "closed":
            raise Blocked(f"{task.actor} was stopped. The work is kept. Retry to go on.", quiet=True)
        if mission.reason:
            raise Blocked(f"{task.actor} was interrupted: {mission.detail}")
        if task.reminded:
            lack = LACKS.get(kind_of(task.stage) or "")
            raise Blocked(
                f"{task.actor} {lack or 'did not close its task'}, even after a reminder. "
                "Its mission shows what it said."
            )
        return {"reminded": True, "preface": briefs.reminder(task.stage) + " You were asked:\n\n"}

    async def _comments(
        self, task: Work, agent: Agent, since: datetime | None, until: datetime
    ) -> list[Comment]:
        root = self._board.root(task)
        comments = await self._board.thread(root) if root.comments else []
        new = [it for it in comments if (not since or it.at > since) and it.at <= until]
        return [it for it in new if it.kind == "comment" and self._may_instruct(it, root, agent)]

    def _may_instruct(self, comment: Comment, root: Work, reader: Agent) -> bool:
        """An agent that could not write to the reader cannot do so through its brief."""
        if not comment.by_agent or any(each.assignee == comment.author for each in self._board.family(root)):
            return True
        agents = self._around.agents
        with suppress(TimonError):
            author = agents.named(comment.author)
            caller = self._around.accounts.principal(root.owner).as_agent(author.name, author.id, "")
            agents.require_outranks(caller, reader, "write to")
            return True
        return False

    async def _spawn(self, task: Work, agent: Agent, site: Site, text: str) -> None:
        root, home = self._board.root(task), self._around.home
        backend = self._around.backends.get(
            self._around.profiles.resolve(agent, task.stage).backend
        ).describe()
        if not backend.capabilities.tools:
            raise Blocked(
                f"{task.actor} runs on {backend.title}, which has no tools to work on a task or to close it. "
                "Reassign the task, or change the agent's backend."
            )
        duty = Duty(
            mission_id=task.mission_id or "",
            task_id=task.id,
            stage=task.stage,
            title=task.title,
            project=task.project,
            cwd=site.cwd or agent.cwd,
            workspace=site.workspace,
            system_skills=(TASK_SKILL, WORKTREE_SKILL) if site.worktree else (TASK_SKILL,),
            saved=in_background(self._board.commit()),
        )
        sandboxed = task.sandboxed or await has_sandboxed_work(self._around.store, self._board, task)
        setup = Setup(
            "task",
            task.model,
            parent_id=task.origin_mission,
            highest_mode=task.highest_mode,
            sandboxed=sandboxed,
            duty=duty,
        )
        files = [await asyncio.to_thread(attachments.read, home, root, name) for name in root.attachments]
        await self._starter.spawn(sender(task, task.creator), agent, Order(text, files), setup)

    async def _send(self, task: Work, text: str, name: str) -> None:
        conversation = await self._missions.conversation(task.mission_id or "")
        conversation.journal.change_mission(highest_mode=task.highest_mode)
        if task.sandboxed:
            conversation.journal.change_mission(launcher=SANDBOX)
        await self._starter.send(
            sender(task, name), conversation.mission.id, Order(text), interrupt=False, after_turn=None
        )

    async def _idle(self, task: Work) -> Conversation | None:
        """Its mission, once no turn of it runs. None if it was never started."""
        if (mission_id := task.mission_id) is None:
            return None
        if closing := self._closing.get(mission_id):
            await asyncio.shield(closing)
        if (conversation := await if_found(self._missions.conversation(mission_id))) is None:
            return None
        # A question outlives its turn, and its answer begins the next.
        while conversation.busy or (conversation.mission.open_requests and not task.ending):
            async for _ in self._missions.changes(mission_id, WATCH_SECONDS):
                self._watch(task, conversation)
                if not conversation.busy and (task.ending or not conversation.mission.open_requests):
                    break
        self._note_cost(task, conversation.mission)
        return conversation

    def _watch(self, task: Work, conversation: Conversation) -> None:
        mission = conversation.mission
        self._note_cost(task, mission)
        if mission.open_requests and not task.open_requests:
            root = self._board.root(task)
            waits = f"The task “{root.title}” waits on a card."
            self._attention.ask(root, f"{mission.agent} needs your answer", waits)
        if mission.open_requests != task.open_requests:
            self._board.change(task, open_requests=mission.open_requests)
