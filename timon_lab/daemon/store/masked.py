"""Keeps the vault's values out of the database, and out of what is read from its earlier rows."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from duckdb import DuckDBPyConnection

from timon_lab.daemon.core.masking import masker

if TYPE_CHECKING:
    import pyarrow


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return masker.json(value)
    if isinstance(value, Mapping):
        return {name: _masked(each) for name, each in value.items()}
    return [_masked(each) for each in value] if isinstance(value, list | tuple) else value


class _MaskingCursor:
    def __init__(self, cursor: DuckDBPyConnection) -> None:
        self._cursor = cursor

    def execute(self, sql: str, parameters: Any = None) -> DuckDBPyConnection:
        return self._cursor.execute(sql, _masked(parameters))

    def executemany(self, sql: str, parameters: Iterable[Any]) -> DuckDBPyConnection:
        return self._cursor.executemany(sql, _masked(list(parameters)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)


def masking(cursor: DuckDBPyConnection) -> DuckDBPyConnection:
    return cast(DuckDBPyConnection, _MaskingCursor(cursor)) if masker else cursor


def masked_batch(batch: "pyarrow.RecordBatch") -> "pyarrow.RecordBatch":
    """For rows that were written before the vault had the value."""
    import pyarrow

    for index, field in enumerate(batch.schema if masker else ()):
        if "string" in str(field.type) and (masked := _masked(cells := batch[index].to_pylist())) != cells:
            batch = batch.set_column(index, field, pyarrow.array(masked, field.type))
    return batch
