"""A map's prompt for each row. Only the template is read for braces, never the data."""

import re
from functools import cache, partial
from string import Formatter
from typing import Any

import numpy
import pandas

from timon_lab.model.errors import TimonError

from .values import from_numpy

MISSING = "(missing)"
MOST_CHARACTERS = 1_000_000
"""Those of a message."""
BRACES = "Write {{ and }} for a brace that is only text."


def _column(frame: pandas.DataFrame, name: str) -> list[Any]:
    """A column by its label as text, so that {0} and {unit price} work, or else a level of the index."""
    labels, levels = [str(each) for each in frame.columns], [str(each) for each in frame.index.names]
    if labels.count(name) > 1:
        raise TimonError("invalid", f"Several columns are named {name!r}. Rename or drop all but one.")
    if name in labels:
        column = frame.iloc[:, labels.index(name)]
        is_short = str(column.dtype).lower() in ("float16", "float32")
        return list(from_numpy(column.to_numpy(na_value=numpy.nan)) if is_short else column.tolist())
    if name in levels and name != "None":
        return frame.index.get_level_values(levels.index(name)).tolist()
    known = ", ".join(f"{{{label}}}" for label in labels[:30])
    raise TimonError(
        "invalid", f"The prompt has {{{name}}}, which is no column. There are: {known}. {BRACES}"
    )


def _written(value: Any, spec: str, conversion: str | None) -> str:
    if pandas.isna(value) is True:
        return MISSING
    value = from_numpy(value) if isinstance(value, numpy.ndarray) else value
    return format(Formatter().convert_field(value, conversion), spec).encode(errors="replace").decode()


def prompts_for(frame: pandas.DataFrame, template: str) -> list[str]:
    """All at once, so that a mistake shows before anything is spent."""
    if len(template) > MOST_CHARACTERS:
        raise TimonError(
            "quota", f"A prompt has {MOST_CHARACTERS:,} characters at most. Pass the rest as data."
        )
    try:
        pieces = list(Formatter().parse(template))
    except ValueError as error:
        raise TimonError("invalid", f"The prompt's braces do not match: {error}. {BRACES}") from None
    if all(name is None for _, name, _, _ in pieces):
        raise TimonError(
            "invalid", 'The prompt is the same for each row. Name a column, as in "Classify {text}".'
        )
    # A width is filled in for every row before anything can refuse the message.
    widths = (float(number) for _, _, spec, _ in pieces for number in re.findall(r"\d+", spec or ""))
    if sum(widths) > MOST_CHARACTERS:
        raise TimonError(
            "quota", f"The prompt's formats ask for over {MOST_CHARACTERS:,} characters. Use smaller widths."
        )
    texts, column = [], cache(partial(_column, frame))
    for literal, name, spec, conversion in pieces:
        texts.append([literal] * len(frame))
        if name is not None:
            try:
                texts.append([_written(value, spec or "", conversion) for value in column(name)])
            except (TypeError, ValueError, OverflowError) as error:
                raise TimonError(
                    "invalid", f"The format of {{{name}}} does not suit its values: {error}."
                ) from None
    return ["".join(row) for row in zip(*texts, strict=True)]
