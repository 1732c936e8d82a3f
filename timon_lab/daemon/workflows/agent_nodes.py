"""The nodes that hand work to an agent: as a mission, or as a task on the board."""

from contextlib import suppress
from dataclasses import replace

from timon_lab.daemon.core.absence import if_found
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.kanban.intake import Draft
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.kanban.work import Work
from timon_lab.daemon.missions.conversation import Conversation
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.starting import Setup, Starter
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import TurnResult
from timon_lab.model.stages import CHAT

from .job import RESTARTS, Job, Values
from .library import Library
from .nodes import AgentNode, TaskNode, agent_of, fields_of
from .runs import StoredNode
from .source import Source
from .values import checked, schema_of

TITLE_CHARACTERS = 200
BODY_CHARACTERS = 100_000
WATCH_SECONDS = 3600.0
HAND_IN = "Now hand in the result of what you were first asked."
GO_ON = (
    "Timon was restarted during your last turn. Look at what you had done, do none of it again, and go on "
    "from there. This is what you were asked:\n\n"
)


def require_fits_a_task(body: str) -> str:
    if len(body) > BODY_CHARACTERS:
        raise TimonError(
            "quota", f"With its values, the text is over {BODY_CHARACTERS:,} characters. Pass less to it."
        )
    return body


async def cancel_task(kanban: Kanban, caller: Principal, task_id: str | None) -> None:
    if task := kanban.board.tasks.get(task_id or ""):
        async with kanban.dispatcher.steering(task):
            # It may end by itself at any moment.
            with suppress(TimonError):
                await kanban.steering.cancel(caller, task)


class AgentNodes:
    def __init__(self, kanban: Kanban, library: Library) -> None:
        self._kanban, self._board, self._library = kanban, kanban.board, library
        self._missions, self._agents = kanban.missions, kanban.missions.around.agents
        self._starter = Starter(kanban.missions)

    def agent_for(self, caller: Principal, source: Source, node: AgentNode) -> Agent:
        agent = self._library.agent(source, agent_of(node) or "")
        self._agents.require_orchestrates(caller, agent, "start a mission for")
        self._kanban.access.require_within_stage(caller, agent, CHAT)
        return agent

    def task_for(self, caller: Principal, source: Source, node: TaskNode, **texts: str) -> Work:
        """Saves nothing."""
        assignee = self._library.agent(source, name).name if (name := agent_of(node)) else None
        own = node.model_dump(include={"title", "project", "type"}) | texts
        return self._kanban.intake.prepare(caller, Draft(**own, assignee=assignee))

    async def ask(self, job: Job, node: AgentNode) -> Values:
        outputs = fields_of(node.outputs)
        order = Order(job.given["prompt"], output_schema=schema_of(outputs) if outputs else None)
        conversation = await self._conversation(job.node) or await self._spawn(job, node, order)
        while True:
            turn = await self._last_turn(job, conversation)
            # A turn that a person's answer or message began was not asked for a result.
            unasked = outputs and turn.state == "done" and turn.value is None and not turn.value_problem
            if turn.reason != "restart" and not unasked:
                break
            if job.node.begun > RESTARTS + 1:
                raise TimonError("unavailable", f"Timon was stopped {RESTARTS + 1} times while it worked.")
            self.agent_for(job.caller, job.run.version.source, node)
            again = replace(order, text=HAND_IN if unasked else GO_ON + order.text)
            await self._starter.send(job.caller, turn.mission_id, again, interrupt=False, after_turn=None)
        agent = conversation.mission.agent
        await self._missions.kill(turn.mission_id, close=True)
        if turn.state != "done":
            raise TimonError("unavailable", f"{agent} was interrupted: {turn.detail}")
        if outputs and (turn.value_problem or not isinstance(turn.value, dict)):
            problem = one_line(turn.value_problem or "No result was handed in.", 400)
            raise TimonError("invalid", f"{agent} did not give the node's outputs. {problem}")
        return {"text": turn.text} | (checked(turn.value, outputs, "output") if outputs else {})

    async def hand_over(self, job: Job, node: TaskNode) -> Values:
        board = self._board
        if not job.node.opened:
            # The ID is on disk first, so that a crash cannot give the node a second task.
            await job.note(task_id=job.node.task_id or new_id())
            if job.node.task_id not in board.tasks:
                self._kanban.intake.admit(self._new_task(job, node))
            await board.commit()
            await job.note(opened=True)
        while True:
            stirred, task = board.stirred, board.tasks.get(job.node.task_id or "")
            if task is None or task.ended:
                break
            await job.waits(held_up(task, board.at_work(task)))
            await stirred.wait()
        await board.commit()
        if task is None or task.status == "cancelled":
            raise TimonError("conflict", f"Its task was {'cancelled' if task else 'deleted'}.")
        await job.note(agent=task.assignee, agent_id=task.assignee_id)
        found = task.model_dump(include={"result", "verdict", "merge_sha"})
        return {"task_id": task.id} | {name: value or "" for name, value in found.items()}

    async def stop(self, caller: Principal, node: StoredNode, *, keep_task: bool) -> None:
        if conversation := await self._conversation(node):
            await self._missions.kill(conversation.mission.id, close=True)
        if not keep_task:
            await cancel_task(self._kanban, caller, node.task_id)

    def has_open_task(self, node: StoredNode) -> bool:
        return (task := self._board.tasks.get(node.task_id or "")) is not None and task.status != "cancelled"

    def _new_task(self, job: Job, node: TaskNode) -> Work:
        marked = masker.within(job.marked(node.title, node.body))
        title = (
            one_line("".join(it if it.isprintable() else " " for it in job.given["title"]), TITLE_CHARACTERS)
            or job.title
        )
        # A to-do is for a person, who needs no marks. An agent that is asked about it gets them.
        body = require_fits_a_task(job.given.get("body", "") if node.type == "todo" else marked["body"])
        task = self.task_for(job.caller, job.run.version.source, node, title=title, body=body)
        told = {task.title: marked["title"], task.body: marked["body"]}
        differing = {plain: text for plain, text in told.items() if text.strip() != plain}
        return task.model_copy(update={"id": job.node.task_id, "marked": differing})

    async def _conversation(self, node: StoredNode) -> Conversation | None:
        return await if_found(self._missions.conversation(node.mission_id)) if node.mission_id else None

    async def _spawn(self, job: Job, node: AgentNode, order: Order) -> Conversation:
        agent = self.agent_for(job.caller, job.run.version.source, node)
        await job.note(mission_id=job.node.mission_id or new_id(), agent=agent.name, agent_id=agent.id)
        setup = Setup(
            "workflow", highest_mode=job.caller.highest_mode, mission_id=job.node.mission_id, title=job.title
        )
        mission = await self._starter.spawn(job.caller, self._agents.with_id(agent.id), order, setup)
        return await self._missions.conversation(mission.id)

    async def _last_turn(self, job: Job, conversation: Conversation) -> TurnResult:
        """A question outlives its turn, and its answer begins the next."""
        while conversation.busy or conversation.mission.open_requests:
            async for _ in self._missions.changes(conversation.mission.id, WATCH_SECONDS):
                mission = conversation.mission
                await job.waits(f"{mission.agent} waits for an answer." if mission.open_requests else None)
                if not conversation.busy and not conversation.mission.open_requests:
                    break
        return await self._missions.wait_for_turn(
            conversation.mission.id, conversation.mission.turn, WATCH_SECONDS
        )


def held_up(task: Work, at_work: Work) -> str | None:
    """What a person must do before the task goes on."""
    if task.status == "blocked":
        return f"Its task is blocked. {one_line(task.blocked_reason or '', 400)}"
    if task.status == "backlog":
        return f"Its task rests in {f'the column {task.column}' if task.column else 'the backlog'}."
    if task.type == "todo":
        return "Its to-do waits for a person."
    return f"{at_work.actor} waits for an answer." if at_work.open_requests else None
