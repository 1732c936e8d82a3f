"""The one connection to DuckDB: a writer thread with group commit, and reads off the event loop."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import duckdb

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.room import lacks_room
from timon_lab.model.errors import TimonError

from .migrations import migrate
from .runaways import stop_runaways
from .statements import Statements
from .views import create_views

log = logging.getLogger(__name__)

T = TypeVar("T")
Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Job = tuple[Callable[[Connection], object], Future[None]]

MEMORY_LIMIT = "1GB"
WRITING_MEMORY_LIMIT = "4GB"
RUNAWAY_BYTES = 2_000_000_000
STARVED_ATTEMPTS = 5
CHECKPOINT_BYTES = 8_000_000
"""Until they are folded in, the log's rows take nearly twice its size in memory."""


def fetch(connection: Connection, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
    result = connection.execute(sql, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def insert(connection: Connection, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """`table` and the rows' keys come from code, never from a caller."""
    if rows:
        columns = ", ".join(f'"{name}"' for name in rows[0])
        slots = ", ".join(["(" + ", ".join("?" * len(rows[0])) + ")"] * len(rows))
        values = [value for row in rows for value in row.values()]
        connection.execute(f"INSERT INTO store.{table} ({columns}) VALUES {slots}", values)


def update(connection: Connection, table: str, row: Mapping[str, Any], key: Sequence[str]) -> None:
    changed = [name for name in row if name not in key]
    assignments = ", ".join(f'"{name}" = ?' for name in changed)
    match = " AND ".join(f'"{name}" = ?' for name in key)
    values = [row[name] for name in (*changed, *key)]
    connection.execute(f"UPDATE store.{table} SET {assignments} WHERE {match}", values)


async def interruptible(connection: Connection, work: Callable[[], T], afterwards: Callable[[], None]) -> T:
    """Runs `work` in a thread. Cancelling interrupts its query, and `afterwards` runs once that has ended."""
    running = asyncio.ensure_future(asyncio.to_thread(work))

    def ended(_: object) -> None:
        running.exception()
        afterwards()

    async def interrupt() -> None:
        # Repeated, because an interrupt that lands between two statements is forgotten.
        while not running.done():
            with suppress(duckdb.Error):
                connection.interrupt()
            await asyncio.wait([running], timeout=0.05)

    running.add_done_callback(ended)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        # In a task of its own: an MCP request is cancelled again at each wait.
        in_background(interrupt())
        raise


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _connect(path: Path, memory_limit: str) -> Connection:
    if path.exists() and path.stat().st_size == 0:
        raise duckdb.IOException("The file is empty.")
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = duckdb.connect(
        path,
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": memory_limit,
            "max_temp_directory_size": "1GB",
            "threads": 2,
            # Otherwise the server keeps, for good, the memory that its largest query took.
            "allocator_background_threads": True,
            # The writer checkpoints: one of DuckDB's own that runs out of memory invalidates the database.
            "checkpoint_threshold": "1TB",
        },
    )
    try:
        migrate(connection)
        create_views(connection)
        # The one folder that it may write: that of `Home.database_copy`.
        connection.execute("SET allowed_directories = [?]", [f"{path.parent}/copy/"])
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false")
        connection.execute("SET allowed_configs = ['memory_limit']; SET lock_configuration = true")
    except BaseException:
        connection.close()
        raise
    return connection


class Store:
    def __init__(
        self, path: Path, memory_limit: str = MEMORY_LIMIT, runaway_bytes: int = RUNAWAY_BYTES
    ) -> None:
        """Opens and migrates the database, so call it off the event loop."""
        self._path = path
        self.stuck = False
        """DuckDB gave up for lack of room, and does nothing more until it is opened again."""
        self._usual_limit = self._limit_now = memory_limit
        try:
            self._connection = _connect(path, memory_limit)
        except (duckdb.Error, OSError) as error:
            raise self._unusable("open", error) from error
        self._statements = Statements(self._connection)
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._readers = ThreadPoolExecutor(4, thread_name_prefix="timon-read")
        self._queries: set[Connection] = set()
        self._runaway_bytes = runaway_bytes
        self._guard: asyncio.Future[None] | None = None
        self._checkpointing = threading.Lock()
        self._closed = False
        self._writer = threading.Thread(target=self._write_until_closed, name="timon-write", daemon=True)
        self._writer.start()

    async def write(self, change: Callable[[Connection], object]) -> None:
        """Returns once `change` is committed. It may be run twice, so it must do nothing but SQL.

        Vault values are masked in its parameters.
        """
        self.require_open()
        committed: Future[None] = Future()
        self._jobs.put((change, committed))
        await asyncio.shield(asyncio.wrap_future(committed))

    async def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        await self.write(lambda connection: connection.execute(sql, parameters))

    async def read(self, query: Callable[[Connection], T]) -> T:
        """Runs `query` on one snapshot of what is committed."""

        def run(attempt: int = 1) -> T:
            try:
                with self._connection.cursor() as cursor:
                    reading = self._statements.reading(cursor)
                    reading.execute("BEGIN TRANSACTION READ ONLY")
                    return query(reading)
            except duckdb.Error as error:
                if self._make_room(error, attempt):
                    return run(attempt + 1)
                raise self._unusable("read", error) from error

        self.require_open()
        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return await self.read(lambda connection: fetch(connection, sql, parameters))

    async def run_query(self, work: Callable[[Connection], T]) -> T:
        """For users' queries, which stop when cancelled, and give way when they leave Timon no memory."""
        self.require_open()
        cursor = self._connection.cursor()
        self._queries.add(cursor)
        if self._guard is None or self._guard.done():
            self._guard = in_background(
                stop_runaways(self._queries, self._interrupt_queries, self._runaway_bytes)
            )

        def run() -> T:
            with self._checkpointing:
                pass
            return work(cursor)

        def release() -> None:
            cursor.close()
            self._queries.discard(cursor)

        return await interruptible(cursor, run, release)

    async def close(self) -> None:
        self._closed = True
        while self._queries:
            self._interrupt_queries()
            await asyncio.sleep(0.05)
        self._jobs.put(None)
        await asyncio.to_thread(self._writer.join)
        await asyncio.to_thread(self._readers.shutdown)
        await asyncio.to_thread(self._connection.close)

    def require_open(self) -> None:
        if self._closed:
            raise TimonError.stopping()

    def _interrupt_queries(self) -> None:
        for cursor in list(self._queries):
            with suppress(duckdb.Error):
                cursor.interrupt()

    def _make_room(self, error: Exception, attempt: int) -> bool:
        """Whether to try again: the error was a lack of memory, and users' queries were told to stop."""
        if not _starved(error) or attempt >= STARVED_ATTEMPTS:
            return False
        self._interrupt_queries()
        time.sleep(0.05 * attempt**2)
        return True

    def _write_until_closed(self) -> None:
        with self._connection.cursor() as cursor:
            while True:
                waiting = [self._jobs.get(), *(self._jobs.get() for _ in range(self._jobs.qsize()))]
                if batch := [job for job in waiting if job is not None]:
                    if self._queries:
                        # A commit that runs out of memory can report failure and still keep its rows.
                        self._set_limit(cursor, WRITING_MEMORY_LIMIT)
                    self._commit(cursor, batch)
                    self._set_limit(cursor, self._usual_limit)
                if None in waiting:
                    return
                self._checkpoint_if_due(cursor)

    def _set_limit(self, cursor: Connection, limit: str, attempt: int = 1) -> None:
        try:
            if limit != self._limit_now:
                cursor.execute(f"SET memory_limit = '{limit}'")
                self._limit_now = limit
        except duckdb.Error as error:
            if self._make_room(error, attempt):
                self._set_limit(cursor, limit, attempt + 1)

    def _checkpoint_if_due(self, cursor: Connection) -> None:
        """Never beside a user's query, which may take all the memory."""
        try:
            if not self.stuck and Path(f"{self._path}.wal").stat().st_size > CHECKPOINT_BYTES:
                with self._checkpointing:
                    if not self._queries:
                        cursor.execute("CHECKPOINT")
        except (FileNotFoundError, duckdb.TransactionException):
            pass  # Nothing is logged, or a read is in the way until the next write.
        except (duckdb.Error, OSError) as error:
            log.exception("The database could not be checkpointed")
            self._note(error)

    def _commit(self, cursor: Connection, batch: list[Job], attempt: int = 1) -> None:
        try:
            writing = self._statements.writing(cursor)
            writing.execute("BEGIN")
            for change, _ in batch:
                change(writing)
            writing.execute("COMMIT")
        except Exception as error:
            with suppress(duckdb.Error):
                cursor.rollback()
            if self._make_room(error, attempt):
                self._commit(cursor, batch, attempt + 1)
            elif len(batch) > 1:
                # One bad change must not fail those that shared its transaction.
                for job in batch:
                    self._commit(cursor, [job])
            else:
                failure = self._unusable("write to", error) if isinstance(error, duckdb.Error) else error
                batch[0][1].set_exception(failure)
        else:
            for _, committed in batch:
                committed.set_result(None)

    def _note(self, error: Exception) -> None:
        if isinstance(error, duckdb.FatalException) and lacks_room(error):
            self.stuck = True

    def _unusable(self, action: str, error: Exception) -> TimonError:
        self._note(error)
        if self.stuck or lacks_room(error):
            # Once DuckDB has given up, the cause is on the last line.
            cause = str(error).strip().splitlines()[-1]
            problem = f"{cause}. The disk is full: free some space, and try again."
        else:
            problem = (
                f"{_first_line(error)} Restart Timon. If the file is damaged, put back a copy of it, "
                "or run `timon backup restore`; Timon never replaces it by itself."
            )
        return TimonError("unavailable", f"Timon cannot {action} its database, {self._path}: {problem}")


def _starved(error: Exception) -> bool:
    # A commit that runs out of memory is reported as a transaction error.
    return isinstance(error, duckdb.OutOfMemoryException) or any(
        sign in str(error).lower()
        for sign in ("out of memory", "could not allocate", "failed to allocate", "failed to pin")
    )
