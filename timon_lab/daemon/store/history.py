"""Users' SQL over the public views, within limits, and their export."""

import asyncio
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb
from pydantic_core import to_jsonable_python

from timon_lab.daemon.core.arguments import FolderPath
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.system import ExportedView, Table

from .database import Connection, Store
from .export import export_views
from .masked import masked_batch
from .sql_gate import require_public_read

if TYPE_CHECKING:
    import pyarrow

T = TypeVar("T")
Parameters = list[Any] | dict[str, Any] | None

QUERY_CHARACTERS = 100_000
JSON_ROWS = 10_000
JSON_BYTES = 20_000_000
QUERIES_AT_ONCE = 3
UNLIKE_JSON = re.compile("decimal|float|double|interval")


@dataclass(frozen=True)
class QueryLimits:
    seconds: float = 30
    result_bytes: int = 256_000_000


def _collect(cursor: Connection, query: str, params: Parameters, limit: int) -> "pyarrow.Table":
    import pyarrow

    syntax = cursor.execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0][0]
    require_public_read(json.loads(syntax))
    cursor.execute("BEGIN TRANSACTION READ ONLY")
    reader = cursor.sql(query, params=params).to_arrow_reader(2048)
    batches, size = [], 0
    for batch in reader:
        batches.append(masked_batch(batch))
        if (size := size + batch.nbytes) > limit:
            raise TimonError("quota", f"The result is over {limit / 1e6:g} MB. Select fewer rows or columns.")
    return pyarrow.Table.from_batches(batches, reader.schema)


def _as_arrow(table: "pyarrow.Table") -> bytes:
    import pyarrow

    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _iso_duration(months: int, days: int, nanoseconds: int) -> str:
    seconds = f"{Decimal(nanoseconds).scaleb(-9).normalize():f}"
    date = "".join(f"{count}{unit}" for count, unit in ((months, "M"), (days, "D")) if count)
    return f"P{date}T{seconds}S" if nanoseconds or not date else f"P{date}"


def _plain(value: Any) -> Any:
    # The sum of an integer column is a decimal, which JSON would turn into a string.
    if isinstance(value, Decimal):
        return float(value) if value.as_tuple().exponent else int(value)
    # JSON has no infinity, and null would read as missing.
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if hasattr(value, "nanoseconds") and isinstance(value, tuple):
        return _iso_duration(*value)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def as_rows(table: "pyarrow.Table") -> Table:
    if table.num_rows > JSON_ROWS:
        raise TimonError("quota", f"The result is over {JSON_ROWS:,} rows. Add a LIMIT, or use lab.sql().")
    columns = [
        _plain(column.to_pylist()) if UNLIKE_JSON.search(str(column.type)) else column.to_pylist()
        for column in table.columns
    ]
    rows = to_jsonable_python(list(zip(*columns, strict=True)), bytes_mode="base64", fallback=str)
    return Table(columns=table.column_names, rows=rows)


def _gave_way(error: Exception) -> bool:
    """The store interrupts users' queries when it is short of memory."""
    return "out of memory" in str(error).lower() or "interrupt" in str(error).lower()[:40]


class HistoryOperations:
    def __init__(self, store: Store, limits: QueryLimits) -> None:
        self._store = store
        self._limits = limits
        self._places = asyncio.Semaphore(QUERIES_AT_ONCE)
        self._exporting = asyncio.Lock()

    @operation("history.query", right="history:read", callers="all", featured=True, aliases=("sql",))
    async def query(self, caller: Principal, query: str, params: Parameters = None) -> Table:
        """Run one read-only DuckDB query on the history views.

        They include missions, turns, messages, tool_calls and tasks; view_columns lists all, with their
        columns. `params` fill the query's `?` or `$name` slots.
        """
        return await self._run(query, params, min(JSON_BYTES, self._limits.result_bytes), as_rows)

    @operation("history.arrow", right="history:read")
    async def arrow(self, caller: Principal, query: str, params: Parameters = None) -> bytes:
        """Run a query as `history.query` does, and return an Arrow IPC stream, which keeps the types."""
        return await self._run(query, params, self._limits.result_bytes, _as_arrow)

    @operation("history.export", right="history:read", writes=True)
    async def export(self, caller: Principal, folder: FolderPath) -> list[ExportedView]:
        """Write each history view to a Parquet file in a folder, all from one moment.

        Files from an earlier export are replaced.
        """
        try:
            async with self._exporting:
                return await self._store.run_query(
                    lambda cursor: export_views(cursor, folder, self._store.require_open)
                )
        except (duckdb.Error, OSError) as error:
            self._store.require_open()
            fix = (
                "Try again when no heavy query runs."
                if _gave_way(error)
                else "Check the folder's permissions and the disk's free space."
            )
            raise TimonError("unavailable", f"The export to {folder} failed: {error}. {fix}") from None

    async def _run(self, query: str, params: Parameters, limit: int, encode: Callable[[Any], T]) -> T:
        if len(query) > QUERY_CHARACTERS:
            raise TimonError("quota", f"A query has {QUERY_CHARACTERS:,} characters at most. Use params.")
        try:
            async with asyncio.timeout(self._limits.seconds), self._places:
                return await self._store.run_query(
                    lambda cursor: encode(_collect(cursor, query, params, limit))
                )
        except TimeoutError:
            raise TimonError(
                "quota",
                f"The query was stopped after {self._limits.seconds:g} s. Filter or aggregate earlier.",
            ) from None
        except RecursionError:
            raise TimonError("quota", "The query is nested too deeply. Flatten it with WITH.") from None
        # An error met while rows are being read comes through Arrow, as an OSError.
        except (duckdb.Error, OSError, OverflowError, ValueError) as error:
            # Closing the store interrupts queries too.
            self._store.require_open()
            if _gave_way(error):
                raise TimonError(
                    "quota", "The query needs too much memory. Filter or aggregate earlier."
                ) from None
            raise TimonError("invalid", str(error)) from None
