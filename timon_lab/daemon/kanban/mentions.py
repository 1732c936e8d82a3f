"""A task's comments: bringing them to the agent at work, and waking those that they name."""

import re
from contextlib import suppress

from timon_lab.daemon.core.absence import if_found
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.starting import Duty, Setup, Starter
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.tasks import Comment

from . import briefs
from .board import Board
from .duties import Duties
from .intake import plain_text
from .work import Work

CHAIN = 3
WOKEN_AT_ONCE = 3
COMMENTS = 1000
COMMENT_CHARACTERS = 20_000
RESTARTED = "Timon was restarted, so ask again."
_MENTION = re.compile(r"(?<![\w.@/-])@([\w.-]{1,70})")
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.DOTALL)


def mentioned_names(text: str) -> list[str]:
    """Not in code, where it is a decorator, nor in an address."""
    return list(dict.fromkeys(name.lower() for name in _MENTION.findall(_CODE.sub(" ", text))))


class Mentions:
    def __init__(self, missions: Missions, board: Board, duties: Duties) -> None:
        self._missions, self._agents, self._board = missions, missions.around.agents, board
        self._duties, self._starter = duties, Starter(missions)
        self._links: dict[str, int] = {}
        """For each mission that is answering a mention, its place in the chain, from 1."""
        self._answered: dict[str, set[str]] = {}
        """For each of those, the tasks that it has commented on."""

    def resume(self) -> None:
        for task in self._board.tasks.values():
            self._links |= task.mentions
            for mission_id in task.mentions:
                in_background(self._follow(task, mission_id))

    async def comment(self, caller: Principal, task: Work, text: str) -> Comment:
        if not (text := plain_text(text)):
            raise TimonError("invalid", "The comment is empty. Write something.")
        if task.comments >= COMMENTS:
            raise TimonError("quota", f"A task takes {COMMENTS} comments at most. Go on in a new task.")
        comment = self._board.say(task, text, "comment", caller.agent_id, author=caller.name)
        if caller.mission_id in self._links:
            self._answered.setdefault(caller.mission_id or "", set()).add(task.id)
        await self._board.commit()
        reached = await self._pass_on(caller, task, comment)
        found = (
            self._agents.find(name) or self._agents.find(name.rstrip(".-_")) for name in mentioned_names(text)
        )
        named = {it.id: it for it in found if it and it.id not in (caller.agent_id, *reached)}
        link = self._links.get(caller.mission_id or "", 0) + 1
        if named and link > CHAIN:
            self._board.say(task, f"No one was woken: agents have mentioned agents {CHAIN} times in a row.")
        elif len(named) > WOKEN_AT_ONCE:
            self._board.say(task, f"A comment wakes {WOKEN_AT_ONCE} agents at most, so only the first were.")
        for agent in list(named.values())[: WOKEN_AT_ONCE if link <= CHAIN else 0]:
            await self._wake(caller, task, agent, link)
        await self._board.commit()
        return comment

    async def _pass_on(self, caller: Principal, task: Work, comment: Comment) -> list[str]:
        """Returns the agents that it reached. The others read it with their next message."""
        reached = []
        # A question to another agent, and its answer, would only distract the one at work.
        for each in list(self._board.family(task)) if caller.stage != "mention" else ():
            agent = self._board.assignee(each)
            if agent and each.id in self._duties.active and each.mission_id != caller.mission_id:
                with suppress(TimonError):
                    self._agents.require_outranks(caller, agent, "write to")
                    if await self._duties.pass_on(each, comment, caller.name):
                        reached.append(agent.id)
        return reached

    async def _wake(self, caller: Principal, task: Work, agent: Agent, link: int) -> None:
        comments = [each for each in await self._board.thread(task) if each.kind == "comment"]
        duty = Duty(new_id(), task.id, "mention", task.title, task.project, agent.cwd)
        # Any agent may ask another a question, so the one that answers only reads.
        setup = Setup("task", highest_mode="plan" if caller.kind == "agent" else None, duty=duty)
        self._links[duty.mission_id] = link
        self._board.change(task, mentions=task.mentions | {duty.mission_id: link})
        try:
            await self._board.commit()
            await self._starter.spawn(caller, agent, Order(briefs.for_mention(task, comments)), setup)
        except TimonError as error:
            del self._links[duty.mission_id]
            self._strike(task, duty.mission_id)
            self._board.say(task, f"{agent.name} could not be woken. {error}")
        else:
            in_background(self._follow(task, duty.mission_id))

    async def _follow(self, task: Work, mission_id: str) -> None:
        try:
            await self._post_answer(task, mission_id)
        except TimonError:
            pass  # The daemon is stopping, and the next takes it up. Or the thread is full.
        finally:
            del self._links[mission_id]
            self._answered.pop(mission_id, None)

    async def _post_answer(self, task: Work, mission_id: str) -> None:
        if (conversation := await if_found(self._missions.conversation(mission_id))) is None:
            self._strike(task, mission_id)
            self._board.say(task, f"No one was woken. {RESTARTED}")
            return
        while (turn := await self._missions.wait_for_turn(mission_id, 1, 3600)).ended_at is None:
            pass
        self._missions.require_running()
        if task.id not in self._board.tasks:
            return
        # Nothing is awaited between this and the answer, so one commit has both.
        self._strike(task, mission_id)
        mission = conversation.mission
        if turn.cost_usd is not None:
            self._board.change(task, spent=task.spent | {mission_id: turn.cost_usd})
        if turn.reason:
            why = RESTARTED if turn.reason == "restart" else turn.detail
            self._board.say(task, f"{mission.agent} did not answer. {why}")
        elif turn.text.strip() and task.id not in self._answered.get(mission_id, ()):
            person = self._missions.around.accounts.principal(mission.owner)
            author = person.as_agent(mission.agent, mission.agent_id, mission_id, "mention")
            await self.comment(author, task, turn.text[:COMMENT_CHARACTERS])
        await self._missions.kill(mission_id, close=True)

    def _strike(self, task: Work, mission_id: str) -> None:
        self._board.change(task, mentions={key: it for key, it in task.mentions.items() if key != mission_id})
