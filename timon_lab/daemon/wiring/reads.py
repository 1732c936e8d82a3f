from timon_lab.daemon.manual.operations import ManualOperations
from timon_lab.daemon.reads.operations import SkillReadOperations
from timon_lab.daemon.reads.trials import TrialOperations

from .parts import Groups

GROUPS: Groups = {
    SkillReadOperations: lambda parts: SkillReadOperations(parts.missions),
    TrialOperations: lambda parts: TrialOperations(parts.missions),
    ManualOperations: lambda parts: ManualOperations(),
}
