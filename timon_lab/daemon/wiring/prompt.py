from timon_lab.daemon.missions.prompt_operations import PromptOperations
from timon_lab.daemon.missions.renewal_operations import RenewalOperations
from timon_lab.daemon.prompt.instructions import InstructionOperations
from timon_lab.daemon.prompt.sources import SourceOperations

from .parts import Groups, Parts


def _sources(parts: Parts) -> SourceOperations:
    around = parts.around
    return SourceOperations(
        around.home, around.agents, around.roles, around.skills, around.memory, around.vault, parts.dispatch
    )


GROUPS: Groups = {
    PromptOperations: lambda parts: PromptOperations(parts.around),
    RenewalOperations: lambda parts: RenewalOperations(parts.missions),
    SourceOperations: _sources,
    InstructionOperations: lambda parts: InstructionOperations(
        parts.around.home, parts.around.events, parts.around.vault
    ),
}
