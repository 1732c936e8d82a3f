"""What runs a sandboxed agent's work runs in the sandbox too: later stages, and the project's commands."""

from timon_lab.daemon.store.database import Store
from timon_lab.model.confinement import SANDBOX

from .board import Board
from .dependencies import taken_in
from .work import Work


async def has_sandboxed_work(store: Store, board: Board, task: Work) -> bool:
    query = (
        "SELECT 1 FROM store.missions WHERE launcher = ? AND workspace IS NOT NULL"
        " AND task_id IN (SELECT unnest(?)) LIMIT 1"
    )
    root = board.root(task)
    related = [each.id for each in (root, *board.family(task), *taken_in(root, board.tasks))]
    return bool(await store.read(lambda connection: connection.execute(query, [SANDBOX, related]).fetchall()))
