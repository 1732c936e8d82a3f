from timon_lab.daemon.kanban.column_operations import ColumnOperations
from timon_lab.daemon.kanban.ending_operations import EndingOperations
from timon_lab.daemon.kanban.operations import TaskOperations
from timon_lab.daemon.kanban.plan_operations import PlanOperations
from timon_lab.daemon.kanban.stage_operations import StageOperations
from timon_lab.daemon.kanban.steering_operations import SteeringOperations
from timon_lab.daemon.kanban.thread_operations import ThreadOperations

from .parts import Groups

GROUPS: Groups = {
    TaskOperations: lambda parts: TaskOperations(parts.kanban),
    SteeringOperations: lambda parts: SteeringOperations(parts.kanban),
    ThreadOperations: lambda parts: ThreadOperations(parts.kanban),
    PlanOperations: lambda parts: PlanOperations(parts.kanban),
    EndingOperations: lambda parts: EndingOperations(parts.kanban),
    ColumnOperations: lambda parts: ColumnOperations(parts.kanban),
    StageOperations: lambda parts: StageOperations(parts.around),
}
