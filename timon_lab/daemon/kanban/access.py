"""What an agent may see of the board, and do on it. People pass."""

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.own_stage import require_within_stage
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

from .board import Board
from .staffing import ROLE_OF, Staffing
from .work import Work


class Access:
    def __init__(self, missions: Missions, board: Board, staffing: Staffing) -> None:
        self._missions, self._board, self._staffing = missions, board, staffing
        self._agents: Agents = missions.around.agents

    def mission_task(self, caller: Principal) -> Work | None:
        """The card that the caller's mission works on, or was mentioned in."""
        conversation = self._missions.live.get(caller.mission_id or "")
        task = self._board.tasks.get(conversation.mission.task_id or "") if conversation else None
        return task and self._board.root(task)

    def own_task(self, caller: Principal) -> Work:
        """The task or step that the caller's mission has been given."""
        root = self.mission_task(caller)
        for task in self._board.family(root) if root else ():
            if task.mission_id == caller.mission_id and not task.ended:
                return task
        raise TimonError("conflict", "Your task has ended, or has gone to another agent. End your turn.")

    def visible(self, caller: Principal, tasks: list[Work]) -> list[Work]:
        """An agent sees its project's board, and the tasks that it added or has."""
        if (actor := self._agents.actor(caller)) is None or actor.leads_everyone:
            return tasks
        project, mine = (actor.agent.project or "").lower(), self.mission_task(caller)

        def may_see(root: Work) -> bool:
            concerned = caller.agent_id in (root.creator_id, root.assignee_id) or root is mine
            return concerned or (bool(project) and root.project_key == project)

        return [task for task in tasks if may_see(self._board.root(task))]

    def find(self, caller: Principal, task_id: str) -> Work:
        if not self.visible(caller, [task := self._board.find(task_id)]):
            raise TimonError(
                "forbidden",
                f"{caller.name} may not see the task {task.id}: an agent sees its own project's board, and "
                "the tasks that it added or has. Ask the user.",
            )
        return task

    def card(self, caller: Principal, task_id: str, doing: str) -> Work:
        """A task on the board that the caller may steer."""
        task = self.find(caller, task_id)
        if task.parent_id:
            root = self._board.root(task)
            raise TimonError("invalid", f"{task.id} is a step of the task {root.label}. Use that one's ID.")
        if caller.kind != "agent":
            return task
        if task is self.mission_task(caller):
            raise TimonError(
                "forbidden",
                f"{caller.name} may not {doing} the task that it is working on. Ask the user, or call "
                "task_block with what you need.",
            )
        if task.type != "todo":
            self.require_may_hand_over(caller, step := self._board.at_work(task), f"{doing} a task of")
            if doing != "cancel":
                self.require_within_stage(caller, self._staffing.intended(step), step.stage)
        elif task.creator_id != caller.agent_id:
            raise TimonError("forbidden", f"{caller.name} may not {doing} a person's to-do. Ask the user.")
        return task

    def require_may_start(
        self, caller: Principal, task: Work, agent: Agent | None, stage: str | None = None
    ) -> None:
        """That agent, on this task, at this stage or else the one that the task is at."""
        if agent:
            self.require_may_hand_over(
                caller, task.model_copy(update={"assignee": agent.name, "assignee_id": agent.id})
            )
            self.require_within_stage(caller, agent, stage or self._board.at_work(task).stage)

    def require_may_add(self, caller: Principal, task: Work) -> None:
        self.require_may_hand_over(caller, task)
        if task.type != "todo" and caller.agent_id:
            self.require_within_stage(caller, self._staffing.intended(task), task.stage)

    def require_within_stage(self, caller: Principal, agent: Agent | None, stage: str) -> None:
        if agent:
            require_within_stage(self._missions.around, caller, agent.id, stage)

    def _require_of_plugin(self, caller: Principal, agent: Agent | None) -> None:
        if agent is None or agent.plugin != caller.plugin or agent.main:
            raise TimonError(
                "not_found",
                f"What plugin:{caller.plugin} sets up in a job gives work only to agents that it created. "
                "Name one of those.",
            )

    def require_may_hand_over(self, caller: Principal, task: Work, doing: str = "assign a task to") -> None:
        if caller.in_job and task.type != "todo":
            self._require_of_plugin(caller, self._staffing.intended(task))
        if (actor := self._agents.actor(caller)) is None or task.type == "todo":
            return
        agent, role = self._staffing.intended(task), ROLE_OF.get(task.type, "agent")
        if agent:
            actor.require_orchestrates(agent, doing)
        if actor.leads_everyone:
            return
        if agent is None:
            raise actor.refuse(
                f"{doing} the {role} of {task.project}",
                f"by the reporting lines, no {role} reports to {caller.name}. Name an `assignee` that it "
                f"orchestrates. A person can give {caller.name} the orchestrator role.",
            )
        # A project's pipeline may run above the caller's own mode.
        if task.project and task.project_key not in (
            (it.project or "").lower() for it in (agent, actor.agent)
        ):
            raise actor.refuse(
                f"{doing} {agent.name} in the project {task.project}",
                f"neither belongs to it. A person can move one there, or give {caller.name} the "
                "orchestrator role.",
            )
