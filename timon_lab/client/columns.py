"""An agent's values as a column of a DataFrame."""

from typing import Any

import numpy
import pandas


def typed_column(values: list[Any]) -> "pandas.Series[Any]":
    """Gaps would turn whole numbers into floats, and truth values into objects."""
    kinds = {type(value) for value in values}
    if kinds == {bool, type(None)}:
        return pandas.Series(values, dtype="boolean")
    if kinds == {int, type(None)}:
        fits = all(abs(each or 0) < 2**63 for each in values)
        return pandas.Series(values, dtype="Int64" if fits else object)
    return pandas.Series(numpy.fromiter(values, dtype=object, count=len(values))).infer_objects()
