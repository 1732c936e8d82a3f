from timon_lab.daemon.agents.operations import AgentOperations, DocOperations

from .parts import Groups

GROUPS: Groups = {
    AgentOperations: lambda parts: AgentOperations(parts.around.agents, parts.missions.retire),
    DocOperations: lambda parts: DocOperations(parts.around.agents),
}
