"""A DataFrame or an array as a file that holds all of it, and as a few lines for the prompt."""

import warnings
from collections.abc import Hashable, Iterable
from datetime import datetime
from numbers import Integral
from typing import IO, Any

import numpy
import pandas
import pyarrow
import pyarrow.parquet

from .values import from_numpy

COLUMNS_SHOWN = 40
ROWS_SHOWN = 3
CELL_WIDTH = 40
SAMPLE_CHARACTERS = 1500


def _short(value: object) -> str:
    text = " ".join(str(value)[: CELL_WIDTH * 4].split())
    return text if len(text) <= CELL_WIDTH else text[: CELL_WIDTH - 1] + "…"


def _distinct(labels: Iterable[Hashable]) -> list[str]:
    """As SQL needs them: text, and different in any letter case."""
    seen: dict[str, int] = {}
    names = []
    for label in labels:
        levels = label if isinstance(label, tuple) else (label,)
        name = base = "_".join(filter(None, map(str, levels))) or "unnamed"
        while name.lower() in seen:
            seen[base.lower()] += 1
            name = f"{base}_{seen[base.lower()]}"
        seen[name.lower()] = 1
        names.append(name)
    return names


def _is_mixed(column: "pandas.Series[Any]") -> bool:
    """Arrow would take the first value's type, and bend the others to it."""
    kinds = {(type(each), isinstance(each, datetime) and bool(each.tzinfo)) for each in column.dropna()}
    families = ((Integral, float), (str,), (list, tuple, numpy.ndarray))
    alike = any(
        all(issubclass(kind, family) and kind is not bool for kind, _ in kinds) for family in families
    )
    return len(kinds) > 1 and not alike


def _whole_text(value: object) -> str:
    """NumPy would leave out the middle of an array."""
    return str(from_numpy(value) if isinstance(value, numpy.ndarray) else value)


def _storable(column: "pandas.Series[Any]") -> "pandas.Series[Any]":
    """Values that Parquet has no type for, such as a mix of numbers and words, become text."""
    if isinstance(column.dtype, pandas.SparseDtype):
        column = pandas.Series(numpy.asarray(column))
    if isinstance(column.dtype, numpy.dtype) and not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder("="))
    # SQL would show a period as a count, and an interval as its parts.
    kind = (
        column.dtype.categories.dtype if isinstance(column.dtype, pandas.CategoricalDtype) else column.dtype
    )
    mixed = pandas.api.types.is_object_dtype(column.dtype) and _is_mixed(column)
    if not mixed and not isinstance(kind, pandas.PeriodDtype | pandas.IntervalDtype):
        try:
            arrow_type = pyarrow.array(column, from_pandas=True).type
            pyarrow.parquet.write_table(
                pyarrow.table({"": pyarrow.nulls(0, arrow_type)}), pyarrow.BufferOutputStream()
            )
            return column
        except (pyarrow.ArrowException, TypeError, ValueError, OverflowError):
            pass
    return column.astype(object).map(_whole_text, na_action="ignore").astype("string")


def _flat(frame: pandas.DataFrame) -> tuple[pandas.DataFrame, list[str]]:
    """With the index as its first columns, whose names are returned too."""
    index = frame.index
    plain = index.names == [None] and index.equals(pandas.RangeIndex(len(frame)))
    levels = [] if plain else [pandas.Series(index.get_level_values(n)) for n in range(index.nlevels)]
    unnamed = "index" if len(levels) == 1 else "level_{}"
    labels = [unnamed.format(n) if each.name is None else each.name for n, each in enumerate(levels)]
    names, width = _distinct([*frame.columns, *labels]), frame.shape[1]
    columns = [*levels, *(column.reset_index(drop=True) for _, column in frame.items())]
    flat = dict(zip([*names[width:], *names[:width]], map(_storable, columns), strict=True))
    return pandas.DataFrame(flat or {"index": pandas.Series(range(len(frame)))}, copy=False), names[width:]


def _summary(flat: pandas.DataFrame, index: list[str]) -> str:
    lines = [f"{len(flat):,} rows, {flat.shape[1] - len(index):,} columns"]
    shown = flat.iloc[:, :COLUMNS_SHOWN]
    for name, column in shown.items():
        facts = [str(column.dtype), *(["index"] if name in index else [])]
        if isinstance(column.dtype, pandas.CategoricalDtype):
            categories = column.dtype.categories
            facts[0] += f" ({', '.join(map(_short, categories[:5]))}{', …' if len(categories) > 5 else ''})"
        if isinstance(column.dtype, pandas.DatetimeTZDtype):
            facts.append(f"UTC in SQL, unless you add AT TIME ZONE '{column.dtype.tz}'")
        if column.dtype.kind == "m":
            facts.append("in SQL a count of that unit")
        if missing := int(column.isna().sum()):
            facts.append(f"{missing:,} missing")
        lines.append(f'"{str(name)[:100]}": {", ".join(facts)}')
    if more := flat.shape[1] - shown.shape[1]:
        lines.append(f"And {more:,} more columns, which DESCRIBE lists.")
    sample = (
        shown.head(ROWS_SHOWN)
        .astype(object)
        .map(_short, na_action="ignore")
        .to_csv(index=False, header=False)
    )
    return "\n".join([*lines, "First rows:", sample[:SAMPLE_CHARACTERS].rstrip()])


def frame_summary(frame: pandas.DataFrame) -> str:
    return _summary(*_flat(frame))


def write_frame(frame: pandas.DataFrame, file: IO[bytes]) -> str:
    """Writes Parquet, from which pandas restores the index, and returns the summary."""
    flat, index = _flat(frame)
    whole = flat.set_index(index) if index else flat
    if frame.columns.dtype.kind in "iu" and frame.columns.is_unique and len(frame.columns):
        whole = whole.set_axis(list(frame.columns), axis="columns")
    with warnings.catch_warnings(action="ignore"):
        table = pyarrow.Table.from_pandas(whole, preserve_index=bool(index))
    # In one piece, so that equal content gives equal bytes.
    pyarrow.parquet.write_table(table.combine_chunks(), file)
    return _summary(flat, index)


def write_array(array: "numpy.ndarray[Any, Any]", file: IO[bytes]) -> str:
    numpy.save(file, numpy.asarray(array, order="C"), allow_pickle=False)
    start = numpy.array2string(array.reshape(-1)[:8])[:SAMPLE_CHARACTERS]
    return f"An array for numpy.load, of shape {array.shape} and type {array.dtype}. It starts: {start}"
