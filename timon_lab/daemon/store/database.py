"""The one connection to DuckDB: a writer thread with group commit, and reads off the event loop."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import duckdb

from timon_lab.model.errors import TimonError

from .migrations import migrate
from .views import create_views

T = TypeVar("T")
Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]
Job = tuple[Callable[[Connection], object], Future[None]]

MEMORY_LIMIT = "1GB"
STARVED_ATTEMPTS = 5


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
        },
    )
    try:
        migrate(connection)
        create_views(connection)
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false")
        connection.execute("SET lock_configuration = true")
    except BaseException:
        connection.close()
        raise
    return connection


class Store:
    def __init__(self, path: Path, memory_limit: str = MEMORY_LIMIT) -> None:
        """Opens and migrates the database, so call it off the event loop."""
        self._path = path
        try:
            self._connection = _connect(path, memory_limit)
        except (duckdb.Error, OSError) as error:
            raise self._unusable("open", error) from error
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._readers = ThreadPoolExecutor(4, thread_name_prefix="timon-read")
        self._queries: set[Connection] = set()
        self._closed = False
        self._writer = threading.Thread(target=self._write_until_closed, name="timon-write", daemon=True)
        self._writer.start()

    async def write(self, change: Callable[[Connection], object]) -> None:
        """Returns once `change` is committed. It may be run twice, so it must do nothing but SQL."""
        self._require_open()
        committed: Future[None] = Future()
        self._jobs.put((change, committed))
        await asyncio.shield(asyncio.wrap_future(committed))

    async def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        await self.write(lambda connection: connection.execute(sql, parameters))

    async def read(self, query: Callable[[Connection], T]) -> T:
        """Runs `query` on one snapshot of what is committed."""

        def run() -> T:
            try:
                with self._connection.cursor() as cursor:
                    cursor.execute("BEGIN TRANSACTION READ ONLY")
                    return query(cursor)
            except duckdb.Error as error:
                raise self._unusable("read", error) from error

        self._require_open()
        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return await self.read(lambda connection: fetch(connection, sql, parameters))

    @contextmanager
    def interruptible_cursor(self) -> Iterator[Connection]:
        """For users' queries, which give way when they leave the writer no memory."""
        self._require_open()
        cursor = self._connection.cursor()
        self._queries.add(cursor)
        try:
            yield cursor
        finally:
            self._queries.discard(cursor)
            cursor.close()

    async def close(self) -> None:
        self._closed = True
        self._interrupt_queries()
        self._jobs.put(None)
        await asyncio.to_thread(self._writer.join)
        await asyncio.to_thread(self._readers.shutdown)
        await asyncio.to_thread(self._connection.close)

    def _require_open(self) -> None:
        if self._closed:
            raise TimonError("unavailable", "The daemon is stopping. Try again once it has started.")

    def _interrupt_queries(self) -> None:
        for cursor in list(self._queries):
            with suppress(duckdb.Error):
                cursor.interrupt()

    def _write_until_closed(self) -> None:
        with self._connection.cursor() as cursor:
            while True:
                waiting = [self._jobs.get(), *(self._jobs.get() for _ in range(self._jobs.qsize()))]
                if batch := [job for job in waiting if job is not None]:
                    self._commit(cursor, batch)
                if None in waiting:
                    return

    def _commit(self, cursor: Connection, batch: list[Job], attempt: int = 1) -> None:
        try:
            cursor.begin()
            for change, _ in batch:
                change(cursor)
            cursor.commit()
        except Exception as error:
            with suppress(duckdb.Error):
                cursor.rollback()
            if _starved(error) and attempt < STARVED_ATTEMPTS:
                self._interrupt_queries()
                threading.Event().wait(0.05 * attempt**2)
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

    def _unusable(self, action: str, error: Exception) -> TimonError:
        return TimonError(
            "unavailable",
            f"Timon cannot {action} its database, {self._path}: {_first_line(error)} "
            "If the disk is full, free some space and restart Timon. "
            "If the file is damaged, put back a copy of it; Timon never replaces it by itself.",
        )


def _starved(error: Exception) -> bool:
    # A commit that runs out of memory is reported as a transaction error.
    return isinstance(error, duckdb.OutOfMemoryException) or any(
        sign in str(error).lower()
        for sign in ("out of memory", "could not allocate", "failed to allocate", "failed to pin")
    )
