"""SQL over the tables in a mission's scratch folder, so that an agent reads all rows without a shell."""

import asyncio
from pathlib import Path

import duckdb
from pydantic_core import to_json

from timon_lab.daemon.store.database import Connection, interruptible
from timon_lab.daemon.store.history import as_rows
from timon_lab.model.errors import TimonError
from timon_lab.model.system import Table

from .messages import TABLE_TYPES

QUERY_SECONDS = 45
QUERIES_AT_ONCE = 3
ROWS = 1000
RESULT_BYTES = 60_000
# No dates: DuckDB would guess whether 01/02 is in January.
CSV_TYPES = ["BIGINT", "HUGEINT", "DOUBLE", "VARCHAR"]
CSV_LAYOUT = """
    SELECT Delimiter, Quote, Escape, Comment, SkipRows, Columns
    FROM sniff_csv(?, header = true, sample_size = -1, strict_mode = false, auto_type_candidates = ?)
"""
SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "1GB",
    "temp_directory": "",
    "threads": 2,
}


def _attached(scratch: Path) -> dict[str, Path]:
    """By name. A later attachment replaces an earlier one."""
    files = sorted(each for each in scratch.glob("*/*") if each.suffix.lower() in TABLE_TYPES)
    return {each.stem.lower(): each for each in files if each.resolve().is_relative_to(scratch)}


def _read_csv(connection: Connection, path: Path) -> duckdb.DuckDBPyRelation:
    """Types and quoting come from all rows: a sample of whole numbers would round the decimals after it.

    `read_csv` could find them too, but would go through the file three times for it.
    """
    if not path.stat().st_size:
        return connection.read_csv(str(path))
    [(*marks, skipped, columns)] = connection.execute(CSV_LAYOUT, [str(path), CSV_TYPES]).fetchall()
    delimiter, quote, escape, comment = ("" if each == "(empty)" else each for each in marks)
    return connection.read_csv(
        str(path),
        auto_detect=False,
        header=True,
        strict_mode=False,
        delimiter=delimiter,
        quotechar=quote,
        # It may find none where quotes are doubled.
        escapechar=escape or quote,
        comment=comment,
        skiprows=skipped,
        columns={each["name"]: each["type"] for each in columns},
    )


def _run(connection: Connection, tables: dict[str, Path], sql: str) -> Table:
    import pyarrow

    statements = connection.extract_statements(sql)
    if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
        raise TimonError("invalid", "Send one SELECT, DESCRIBE or SUMMARIZE statement.")
    connection.execute("SET TimeZone = 'UTC'")
    connection.execute("SET allowed_paths = ?", [[str(path) for path in tables.values()]])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    for name, path in tables.items():
        if name in sql.lower() and path.suffix.lower() == ".parquet":
            connection.read_parquet(str(path)).create_view(name)
        elif name in sql.lower():
            _read_csv(connection, path).create_view(name)
    table = pyarrow.table(connection.sql(sql).limit(ROWS + 1))
    result = None if table.num_rows > ROWS or table.nbytes > 10 * RESULT_BYTES else as_rows(table)
    if result is None or len(to_json(result.rows)) > RESULT_BYTES:
        raise TimonError(
            "quota",
            f"The result is over {ROWS:,} rows or {RESULT_BYTES // 1000} KB. "
            "Aggregate, select fewer columns, or page with LIMIT and OFFSET.",
        )
    return result


class Tables:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(QUERIES_AT_ONCE)

    async def query(self, scratch: Path, sql: str) -> Table:
        if not (tables := await asyncio.to_thread(_attached, scratch)):
            raise TimonError("not_found", "No table is attached to this conversation.")
        try:
            async with asyncio.timeout(QUERY_SECONDS), self._places:
                return await self._query(tables, sql)
        except TimeoutError:
            raise TimonError(
                "quota", f"The query was stopped after {QUERY_SECONDS} s. Simplify it."
            ) from None
        except (duckdb.Error, OSError, OverflowError, ValueError) as error:
            raise TimonError("invalid", f"{error}\nThe tables are: {', '.join(tables)}.") from None

    async def _query(self, tables: dict[str, Path], sql: str) -> Table:
        """In a database of its own, which shares no memory limit with the history."""
        connection = await asyncio.to_thread(duckdb.connect, ":memory:", False, SETTINGS)
        return await interruptible(connection, lambda: _run(connection, tables, sql), connection.close)
