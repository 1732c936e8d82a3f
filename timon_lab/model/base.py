"""What all records share: tolerant parsing, a notebook display, and lists that become DataFrames."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler
from pydantic_core import CoreSchema

from .field_docs import field_docs

if TYPE_CHECKING:
    import pandas

CELL_WIDTH = 200
ROWS_SHOWN = 50
# For MathJax 2 and later versions: a formula in an agent's text could load an image.
NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    shown = text if len(text) <= CELL_WIDTH else text[:CELL_WIDTH] + "…"
    return f'<td style="text-align:left">{escape(shown)}</td>'


def _heading(name: str) -> str:
    return f'<th style="text-align:left">{escape(name)}</th>'


def _table(rows: Iterable[str]) -> str:
    return f"<table {NO_MATH}>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


class Record(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True, defer_build=True)

    headline: ClassVar[tuple[str, ...]] = ()
    """The fields that a table of these records shows; all of them if empty."""

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, text in field_docs(cls).items():
            if name in properties:
                properties[name].setdefault("description", text)
        return schema

    def _repr_html_(self) -> str:
        return _table(_heading(name) + _cell(value) for name, value in self.model_dump(mode="json").items())


R = TypeVar("R", bound=Record)


class Records(list[R]):
    """A list of records that shows as a table."""

    def __init__(self, record: type[R], records: Iterable[R]) -> None:
        super().__init__(records)
        self._record = record

    def df(self) -> "pandas.DataFrame":
        """One row per record, one column per field."""
        import pandas

        rows = [record.model_dump() for record in self]
        return pandas.DataFrame(rows, columns=None if rows else list(self._record.model_fields))

    def _repr_html_(self) -> str:
        if not self:
            return "<em>Nothing here yet.</em>"
        names = self._record.headline or tuple(self._record.model_fields)
        rows = ["".join(_cell(getattr(record, name, None)) for name in names) for record in self[:ROWS_SHOWN]]
        rest = len(self) - len(rows)
        more = f"<p>And {rest} more: <code>.df()</code> has them all.</p>" if rest else ""
        return _table(["".join(map(_heading, names)), *rows]) + more
