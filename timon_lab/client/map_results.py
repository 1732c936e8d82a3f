"""A map's rows, gathered into a DataFrame."""

from collections.abc import Mapping
from typing import Any

import pandas

from timon_lab.model.errors import TimonError

from .columns import typed_column
from .outputs import Output
from .replies import Reply, cause_of

OWN_COLUMNS = ("mission_id", "error")


class MapResults:
    def __init__(self, index: "pandas.Index[Any]", output: Output | None) -> None:
        self._index, self._output = index, output
        self._fields = output.fields if output else None
        if taken := [name for name in self._fields or () if name in OWN_COLUMNS]:
            raise TimonError(
                "invalid", f"map adds a column {taken[0]!r} itself. Rename that field of the output."
            )
        self._columns = self._fields or ["value" if output else "text"]
        self._rows: dict[int, dict[str, Any]] = {}

    def __contains__(self, number: int) -> bool:
        return number in self._rows

    @property
    def mission_ids(self) -> list[str]:
        return [row["mission_id"] for row in self._rows.values()]

    def put(self, number: int, reply: Reply) -> None:
        value = reply.value if self._output else reply.text
        cells = {self._columns[0]: value}
        if self._fields:
            cells = {
                name: value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
                for name in self._fields
            }
        self._rows[number] = {**cells, "mission_id": reply.mission_id}

    def fail(self, number: int, error: TimonError, reply: Reply | None) -> None:
        self._rows[number] = {"mission_id": reply and reply.mission_id, "error": cause_of(error)}

    def frame(self, why_not_run: str | None) -> pandas.DataFrame:
        not_run = {"error": f"Not run. {why_not_run}"}
        rows = [self._rows.get(number, not_run) for number in range(len(self._index))]
        columns = {name: typed_column([row.get(name) for row in rows]) for name in self._columns}
        columns |= {
            name: pandas.Series([row.get(name) for row in rows], dtype=object) for name in OWN_COLUMNS
        }
        return pandas.DataFrame(columns).set_axis(self._index)
