"""Which agent a task goes to."""

import asyncio
from dataclasses import replace

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.docs import SYSTEM_PROMPT
from timon_lab.daemon.agents.names import LONGEST_NAME, nearest_name
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.agents.stages import is_valid_for, require_valid_for
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.organisation import Project

from .board import Board
from .work import Blocked, Work

ROLE_OF: dict[str, str] = {
    "code": "coder",
    "research": "analyst",
    "review": "reviewer",
    "merge": "merger",
    "doc": "librarian",
}


class Staffing:
    def __init__(self, board: Board, agents: Agents, roles: Roles) -> None:
        self._board, self._agents, self._roles = board, agents, roles
        self._hiring = asyncio.Lock()

    def project(self, task: Work) -> Project:
        if project := self._agents.projects.find(task.project):
            return project
        raise Blocked(f"The project {task.project} was deleted. Create it again, and retry.")

    def holder(self, project_name: str | None, role: str) -> Agent | None:
        """The pinned agent, or else the project's first that has the role and is valid for its stage."""
        if (project := self._agents.projects.find(project_name)) is None:
            return None
        if pinned := self._agents.find(self._agents.name_of(project.pinned.get(role))):
            return pinned
        seat = (project.name.lower(), role)
        stage = next((stage for stage, each in ROLE_OF.items() if each == role), None)
        return self._agents.first(
            lambda it: (
                ((it.project or "").lower(), (it.role or "").lower()) == seat and is_valid_for(it, stage)
            )
        )

    def intended(self, task: Work) -> Agent | None:
        if task.assignee:
            return self._board.assignee(task)
        return self.holder(task.project, ROLE_OF.get(task.type, ""))

    async def assign(self, task: Work) -> Agent:
        agent = self.intended(task)
        if agent is None and task.assignee:
            raise Blocked(f"Its agent {task.assignee} was deleted. Restore it, or reassign the task.")
        agent = agent or await self._hire(task, self.project(task), ROLE_OF[task.type])
        require_valid_for(agent, task.stage)
        if agent.needs_repository and task.project is None:
            raise Blocked(
                f"{agent.name} needs a repository, and this task has no project folder. Add the task again "
                "in a project, or assign it to another agent."
            )
        if agent.id != task.assignee_id:
            self._board.change(task, assignee=agent.name, assignee_id=agent.id, mission_id=None, told_at=None)
            self._board.change(task, brief=None)
        return agent

    async def _hire(self, task: Work, project: Project, role: str) -> Agent:
        async with self._hiring:
            if hired_meanwhile := self.holder(project.name, role):
                return hired_meanwhile
            settings = self._roles.defaults(role, project, {})
            coder = self._board.assignee(self._board.root(task)) or self.holder(project.name, "coder")
            if coder and not settings.keys() & {"backend", "profile"}:
                # It is known to work, which the default backend is not.
                settings |= {"backend": coder.backend, "profile": coder.profile}
            settings |= {"cwd": project.folder, "project": project.name, "role": role}
            docs = {SYSTEM_PROMPT: f"You are the {role} of the project {project.name}.\n"}
            name = self._free_name(project, role)
            # Whoever set the role's defaults had the right to. The task's owner chooses nothing here.
            hirer = replace(Principal.system(project.owner), kind="user", name=project.owner)
            return await self._agents.create(hirer, name, docs, settings)

    def _free_name(self, project: Project, role: str) -> str:
        stem = f"{(nearest_name(project.name) or 'project')[: LONGEST_NAME - len(role) - 5]}.{role}"
        taken = self._agents.names()
        return next(name for n in range(1, 1000) if (name := stem + (f"-{n}" if n > 1 else "")) not in taken)
