from timon_lab.daemon.agents.pole_operations import PoleOperations
from timon_lab.daemon.agents.team_operations import TeamOperations

from .parts import Groups

GROUPS: Groups = {
    PoleOperations: lambda parts: PoleOperations(parts.around.agents),
    TeamOperations: lambda parts: TeamOperations(parts.around.agents),
}
