from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.memory.operations import MemoryOperations
from timon_lab.daemon.missions.judge import OwnToolJudge
from timon_lab.model.agents import PermissionMode

from .parts import Groups, Parts


def _memory(parts: Parts) -> MemoryOperations:
    async def mode_of(caller: Principal) -> PermissionMode:
        if not caller.mission_id:
            return parts.around.agents.mode_of(caller)
        return (await parts.missions.conversation(caller.mission_id)).mission.permission_mode

    return MemoryOperations(parts.around.memory, parts.around.agents, OwnToolJudge(parts.missions), mode_of)


GROUPS: Groups = {MemoryOperations: _memory}
