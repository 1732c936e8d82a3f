"""The cursor that Timon's own reads and writes use."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, cast

from duckdb import DuckDBPyConnection, Statement

from .masked import masked_parameters

KEPT_STATEMENTS = 512
LONGEST_KEPT = 2_000


class Statements:
    """Parsing is a quarter of what a small statement costs, so each is parsed once."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection
        self._parse = lru_cache(KEPT_STATEMENTS)(self._parse_anew)

    def reading(self, cursor: DuckDBPyConnection) -> DuckDBPyConnection:
        return cast(DuckDBPyConnection, _Cursor(cursor, self._parsed, lambda parameters: parameters))

    def writing(self, cursor: DuckDBPyConnection) -> DuckDBPyConnection:
        """Vault values are masked in its parameters."""
        return cast(DuckDBPyConnection, _Cursor(cursor, self._parsed, masked_parameters))

    def _parsed(self, sql: str) -> Statement | str:
        return self._parse(sql) if len(sql) <= LONGEST_KEPT else sql

    def _parse_anew(self, sql: str) -> Statement | str:
        with self._connection.cursor() as parser:
            statements = parser.extract_statements(sql)
        return statements[0] if len(statements) == 1 else sql


class _Cursor:
    def __init__(
        self,
        cursor: DuckDBPyConnection,
        parsed: Callable[[str], Statement | str],
        prepared: Callable[[Any], Any],
    ) -> None:
        self._cursor, self._parsed, self._prepared = cursor, parsed, prepared

    def execute(self, sql: str, parameters: Any = None) -> DuckDBPyConnection:
        return self._cursor.execute(self._parsed(sql), self._prepared(parameters))

    def executemany(self, sql: str, parameters: Iterable[Any]) -> DuckDBPyConnection:
        return self._cursor.executemany(sql, self._prepared(list(parameters)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)
