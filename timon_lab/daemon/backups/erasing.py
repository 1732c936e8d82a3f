"""Erasing history that is older than the operator allows. What was spent stays, for budgets and usage."""

import asyncio
import json
from datetime import datetime
from functools import partial
from pathlib import Path

from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.repos.removal import erase
from timon_lab.daemon.store.database import Connection
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.missions import Mission

TITLE = "(erased)"
NOTICE = (
    "This conversation was erased, because it was older than this server keeps history. Its usage is kept."
)
AT_ONCE = 200
"""Missions in one commit, which others' writes wait for."""
WITH_TEXT = ("parts", "chunks", "queued", "results", "replies", "prompts", "injections", "recap_missions")
_OLD = """
    SELECT id, task_id FROM store.missions m
    WHERE updated_at < $cutoff AND detail IS DISTINCT FROM $notice AND open_requests = 0
        AND state IN ('turn_done', 'interrupted', 'closed')
        AND NOT (origin = 'workflow' AND EXISTS (
            FROM store.workflow_runs r
            WHERE r.status IN ('running', 'waiting') AND r.started_at <= m.started_at
        ))
    ORDER BY id
"""
_ENDED = (
    "status IN ('done', 'failed', 'cancelled')"
    " AND coalesce((data->>'ended_at')::TIMESTAMPTZ, started_at) < $1"
)
_OTHER_ROWS = (
    'store.audit WHERE "at" < $1',
    "store.notifications WHERE sent_at < $1",
    "store.inbox WHERE sent_at < $1 AND status <> 'pending'",
    "store.automation_runs WHERE started_at < $1 AND status <> 'running'",
    f"store.pipeline_runs WHERE {_ENDED}",
    f"store.workflow_nodes WHERE run_id IN (SELECT id FROM store.workflow_runs WHERE {_ENDED})",
    f"store.workflow_runs WHERE {_ENDED}",
)


def refuse_if_erased(mission: Mission) -> None:
    """Its agent would go on with neither its prompt nor its past."""
    if mission.detail == NOTICE:
        raise TimonError("conflict", f"{NOTICE} Start a new one.")


async def erase_history(kanban: Kanban, cutoff: datetime) -> int:
    """Returns the number of conversations."""
    around, board = kanban.missions.around, kanban.board

    def is_needed(task_id: str | None) -> bool:
        task = board.tasks.get(task_id or "")
        return task is not None and board.root(task).id in board.open

    values = {"cutoff": cutoff, "notice": NOTICE}
    rows = await around.store.read(lambda connection: connection.execute(_OLD, values).fetchall())
    old, erased = [key for key, task_id in rows if not is_needed(task_id)], 0
    for start in range(0, len(old), AT_ONCE):
        erased += await _erase_missions(kanban.missions, old[start : start + AT_ONCE], cutoff)
    runs = await around.store.rows(
        f"SELECT workflow_id, id FROM store.workflow_runs WHERE {_ENDED}", [cutoff]
    )
    await _delete([around.home.root / "workflows" / each["workflow_id"] / each["id"] for each in runs])
    await around.store.write(partial(_delete_other_rows, cutoff))
    for topic in ("notifications", "messages", "routines", "triggers", "pipelines", "workflows"):
        around.events.publish(ChangedEvent(topic=topic))
    return erased


async def _delete(folders: list[Path]) -> None:
    """Before their rows, so that what is cut short is found again."""
    for each in folders:
        await asyncio.to_thread(erase, each)


async def _erase_missions(missions: Missions, keys: list[str], cutoff: datetime) -> int:
    around = missions.around
    # Nobody takes one up meanwhile. One that was taken up since it was chosen stays.
    async with missions.loading:
        unchanged = "SELECT id FROM store.missions WHERE id IN (SELECT unnest(?::TEXT[])) AND updated_at < ?"
        rows = await around.store.rows(unchanged, [keys, cutoff])
        keys = [row["id"] for row in rows if row["id"] not in missions.live]
        await _delete([around.home.mission(key) for key in keys])
        await around.store.write(partial(_erase_rows, keys))
    return len(keys)


def _erase_rows(keys: list[str], connection: Connection) -> None:
    chosen = "IN (SELECT unnest($1::TEXT[]))"
    for table in WITH_TEXT:
        connection.execute(f"DELETE FROM store.{table} WHERE mission_id {chosen}", [keys])
    connection.execute(f"UPDATE store.turns SET detail = NULL WHERE mission_id {chosen}", [keys])
    connection.execute(
        "UPDATE store.missions SET title = $2, state = 'closed', detail = $3, session_id = NULL"
        f" WHERE id {chosen}",
        [keys, TITLE, NOTICE],
    )
    connection.execute(
        "INSERT INTO store.parts BY NAME SELECT id AS mission_id, 1 AS seq, turn, 'notice' AS kind,"
        f' updated_at AS "at", $2 AS text, $3 AS data FROM store.missions WHERE id {chosen}',
        [keys, NOTICE, json.dumps({"warning": True})],
    )


def _delete_other_rows(cutoff: datetime, connection: Connection) -> None:
    for rows in _OTHER_ROWS:
        connection.execute(f"DELETE FROM {rows}", [cutoff])
    connection.execute("DELETE FROM store.texts WHERE hash NOT IN (SELECT hash FROM store.injections)")
