"""Writing a home's usage into a folder that many homes may share."""

import asyncio
import os
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from timon_lab.daemon.automations.system import SystemRoutine
from timon_lab.daemon.core.arguments import FolderPath
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import counted
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.store.database import Connection
from timon_lab.daemon.store.export import require_folder
from timon_lab.daemon.store.masked import masked_batch
from timon_lab.model.errors import TimonError
from timon_lab.model.usage import UsageExport

from .eras import Era, default_name, load_eras

if TYPE_CHECKING:
    import pyarrow

ROW_GROUP = 100_000
KEY = ["mission_id", "turn", "started_at"]
"""With the time, since a database that was put back gives out a lost turn's number again."""
# Names, closed sets, times and figures only. Analysts rely on these columns: add, and never rename.
TURNS = """
    SELECT $name::TEXT AS home, $id::TEXT AS home_id, m.owner AS account, a.name AS agent, m.agent_id,
        m.project, m.backend, t.model, m.origin, m.stage, m.task_id, t.mission_id, t.turn, t.state, t.reason,
        t.started_at, t.ended_at, date_diff('millisecond', t.started_at, t.ended_at) AS duration_ms,
        t.input_tokens, t.cached_tokens, t.output_tokens, t.cost_usd
    FROM store.turns t JOIN store.missions m ON m.id = t.mission_id JOIN store.agents a ON a.id = m.agent_id
    WHERE t.started_at >= coalesce($since::TIMESTAMPTZ, '-infinity')
        AND t.started_at < coalesce($until::TIMESTAMPTZ, 'infinity')
"""


class Usage:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._store = around, around.store
        self.name: str = around.policy.usage_name or default_name()
        self.folder: str | None = around.policy.usage_folder
        self._eras: list[Era] = []
        self._exporting = asyncio.Lock()

    async def load(self) -> None:
        self._eras = await load_eras(self._store, self._around.home, self.name)

    def routines(self, minute: int) -> list[SystemRoutine]:
        async def job() -> str:
            done = await self.export(None)
            return f"Wrote {counted(done.rows, 'turn')} to {done.path}."

        about = f"Writes this home's usage, without any text, into {self.folder}."
        routine = SystemRoutine("usage-export", "Usage export", about, f"{minute} * * * *", job)
        return [routine] if self.folder else []

    async def export(self, folder: str | None) -> UsageExport:
        if not (folder := folder or (self.folder and os.path.expanduser(self.folder))):  # noqa: PTH111
            raise TimonError("invalid", "Name a `folder`. The operator has set no TimonPolicy.usage_folder.")
        try:
            async with self._exporting:
                return await self._store.run_query(lambda cursor: self._write_all(cursor, folder))
        except (duckdb.Error, OSError) as error:
            self._store.require_open()
            raise TimonError(
                "unavailable",
                f"The export to {folder} failed: {error}. "
                "Check the folder's permissions and the disk's free space.",
            ) from None

    def _write_all(self, cursor: Connection, folder: str) -> UsageExport:
        place, present = require_folder(folder), self._eras[-1]
        cursor.execute("BEGIN TRANSACTION READ ONLY")
        for era, following in zip(self._eras, self._eras[1:], strict=False):
            # The home that this one came from may have gone on, and then its own file knows more.
            [(known,)] = cursor.execute(
                f"SELECT count(*) FROM ({TURNS})", _values(era, following.since)
            ).fetchall()
            with suppress(PermissionError):
                if known > _rows_in(place / era.file_name):
                    _write(cursor, _values(era, following.since), place / era.file_name)
        path = place / present.file_name
        return UsageExport(path=str(path), home=self.name, rows=_write(cursor, _values(present, None), path))


def _values(era: Era, until: datetime | None) -> dict[str, object]:
    return {"name": era.name, "id": era.id, "since": era.since, "until": until}


def _rows_in(path: Path) -> int:
    from pyarrow import ArrowInvalid
    from pyarrow.parquet import read_metadata

    try:
        return int(read_metadata(path).num_rows)
    except (FileNotFoundError, ArrowInvalid):
        return 0


def _only_in(path: Path, known: "pyarrow.Table", schema: "pyarrow.Schema") -> "pyarrow.Table":
    """The file's turns that are not `known`. Timon deletes none, so an older database was put back."""
    from pyarrow import ArrowInvalid, concat_tables
    from pyarrow.parquet import ParquetFile

    found = schema.empty_table()
    # A file that is missing or damaged is written anew.
    with suppress(OSError, ArrowInvalid), ParquetFile(path) as file:
        if lost := file.read(KEY).cast(known.schema).join(known, KEY, join_type="left anti"):
            # Another release may have written other columns.
            whole = concat_tables([found, file.read()], promote_options="permissive")
            found = whole.select(schema.names).cast(schema).join(lost, KEY, join_type="left semi")
    return found


def _write(cursor: Connection, values: dict[str, object], path: Path) -> int:
    """A reader of `*.parquet` sees the old file or the new one. Who may read it is up to the folder."""
    from pyarrow.parquet import ParquetWriter

    known = cursor.sql(f"SELECT {', '.join(KEY)} FROM ({TURNS})", params=values).to_arrow_table()
    reader = cursor.sql(f"{TURNS} ORDER BY t.started_at", params=values).to_arrow_reader(ROW_GROUP)
    draft, rows = path.with_name(f".{path.stem}.{new_id()}.draft"), 0
    try:
        with draft.open("xb") as file:
            with ParquetWriter(file, reader.schema, compression="zstd") as writer:
                for batch in chain(reader, _only_in(path, known, reader.schema).to_batches()):
                    writer.write_batch(masked_batch(batch))
                    rows += batch.num_rows
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return rows


class UsageOperations:
    def __init__(self, usage: Usage) -> None:
        self._usage = usage

    @operation("usage.export", right="history:read", writes=True)
    async def export(self, caller: Principal, folder: FolderPath | None = None) -> UsageExport:
        """Write tokens, cost and times, one row per turn and with no text, to a Parquet file in a folder.

        Many homes can share the folder: each replaces only its own file. Without `folder`, it is the one that
        the operator has named.
        """
        return await self._usage.export(folder)
