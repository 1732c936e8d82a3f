from timon_lab.daemon.automations.routine_operations import RoutineOperations
from timon_lab.daemon.automations.trigger_operations import TriggerOperations

from .parts import Groups

GROUPS: Groups = {
    RoutineOperations: lambda parts: RoutineOperations(parts.automations),
    TriggerOperations: lambda parts: TriggerOperations(parts.automations),
}
