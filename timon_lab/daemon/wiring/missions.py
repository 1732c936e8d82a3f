from timon_lab.daemon.backends.operations import BackendOperations
from timon_lab.daemon.health import HealthOperations
from timon_lab.daemon.missions.activity_operations import ActivityOperations
from timon_lab.daemon.missions.budget_operations import BudgetOperations
from timon_lab.daemon.missions.card_operations import CardOperations
from timon_lab.daemon.missions.client_operations import ClientOperations
from timon_lab.daemon.missions.export_operations import ExportOperations
from timon_lab.daemon.missions.function_operations import FunctionOperations
from timon_lab.daemon.missions.policy_operations import PolicyOperations
from timon_lab.daemon.missions.read_operations import ReadOperations
from timon_lab.daemon.missions.run_operations import RunOperations
from timon_lab.daemon.multichats.operations import MultichatOperations
from timon_lab.daemon.notebooks.operations import NotebookOperations
from timon_lab.daemon.notebooks.page_operations import PageOperations
from timon_lab.daemon.store.history import HistoryOperations

from .parts import Groups

GROUPS: Groups = {
    BackendOperations: lambda parts: BackendOperations(parts.around.backends),
    RunOperations: lambda parts: RunOperations(parts.missions, parts.tool_names),
    ReadOperations: lambda parts: ReadOperations(parts.missions),
    ActivityOperations: lambda parts: ActivityOperations(parts.missions),
    ExportOperations: lambda parts: ExportOperations(parts.missions),
    CardOperations: lambda parts: CardOperations(parts.missions, parts.kanban.plans),
    FunctionOperations: lambda parts: FunctionOperations(parts.missions),
    ClientOperations: lambda parts: ClientOperations(parts.missions),
    BudgetOperations: lambda parts: BudgetOperations(parts.missions),
    PolicyOperations: lambda parts: PolicyOperations(parts.around),
    MultichatOperations: lambda parts: MultichatOperations(parts.missions),
    NotebookOperations: lambda parts: NotebookOperations(parts.notebooks),
    PageOperations: lambda parts: PageOperations(parts.notebooks),
    HistoryOperations: lambda parts: HistoryOperations(parts.around.store, parts.limits),
    HealthOperations: lambda parts: HealthOperations(parts.missions, parts.hosting, parts.plugins),
}
