from timon_lab.daemon.manual.operations import ManualOperations
from timon_lab.daemon.readers.operations import ReaderOperations
from timon_lab.daemon.readers.readers import Readers
from timon_lab.daemon.reads.operations import SkillReadOperations
from timon_lab.daemon.reads.trials import TrialOperations
from timon_lab.model.missions import Mission

from .parts import Groups, Parts


def _readers(parts: Parts) -> ReaderOperations:
    board = parts.kanban.board

    def add_to_task(asker: Mission, reader: Mission) -> None:
        if (task := board.tasks.get(asker.task_id or "")) and reader.cost_usd is not None:
            board.change(task, spent=task.spent | {reader.id: reader.cost_usd})

    return ReaderOperations(parts.missions, Readers(parts.missions, add_to_task))


GROUPS: Groups = {
    SkillReadOperations: lambda parts: SkillReadOperations(parts.missions),
    TrialOperations: lambda parts: TrialOperations(parts.missions),
    ReaderOperations: _readers,
    ManualOperations: lambda parts: ManualOperations(),
}
