from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from timon_lab.daemon.agents.doc_operations import DocOperations
from timon_lab.daemon.agents.operations import AgentOperations
from timon_lab.daemon.agents.project_operations import ProjectOperations
from timon_lab.daemon.agents.role_operations import RoleOperations
from timon_lab.daemon.agents.setting_operations import SettingOperations
from timon_lab.daemon.agents.transfer_operations import AgentTransferOperations
from timon_lab.daemon.agents.trash import Trash
from timon_lab.daemon.agents.trash_operations import TrashOperations
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.agent_operations import AgentMissionOperations
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.multichats.templates import Templates
from timon_lab.daemon.skills.library import Skills
from timon_lab.daemon.skills.rights import require_may_give
from timon_lab.model.agents import Agent

from .parts import Groups, Parts


def _give_skills(
    skills: Skills, caller: Principal, name: str, skill_ids: Sequence[str]
) -> Callable[[Agent], Awaitable[None]]:
    skills.require(skill_ids)
    require_may_give(skills, caller, name, skill_ids)

    async def attach(agent: Agent) -> None:
        if skill_ids:
            await skills.attach_all(agent, skill_ids)

    return attach


def _grants(around: Surroundings, agent: Agent) -> set[str]:
    entries, project = around.skills.shelf.entries, (agent.project or "").lower()
    approving = [
        skill + (f" on the stage {ruling.place.stage}" if ruling.place.stage else "")
        for skill, ruling in around.skills.received(agent)
        if skill in entries and entries[skill].content.tools.entries
    ]
    return {
        *(f"the skill {skill}, which pre-approves tools" for skill in approving),
        *around.tool_servers.held(agent.id),
        # Everyone's are no grant, and an agent's own never pass to another.
        *(f"the secret {name} of the project {project}" for name in around.vault.of_project(project)),
    }


def _agent_operations(parts: Parts) -> AgentOperations:
    around = parts.around
    around.agents.grants = partial(_grants, around)
    return AgentOperations(around.agents, around.roles, partial(_give_skills, around.skills))


GROUPS: Groups = {
    AgentOperations: _agent_operations,
    AgentMissionOperations: lambda parts: AgentMissionOperations(
        parts.missions,
        Templates(parts.around.store, parts.around.events).all,
        parts.kanban.board.assigned_to,
        parts.automations.renames.follow,
        parts.workflows.naming,
        parts.automations.needing,
    ),
    DocOperations: lambda parts: DocOperations(parts.around.agents),
    SettingOperations: lambda parts: SettingOperations(parts.around.agents),
    TrashOperations: lambda parts: TrashOperations(Trash(parts.around.agents)),
    AgentTransferOperations: lambda parts: AgentTransferOperations(parts.around.agents, parts.around.roles),
    RoleOperations: lambda parts: RoleOperations(parts.around.agents, parts.around.roles),
    ProjectOperations: lambda parts: ProjectOperations(parts.around.agents),
}
