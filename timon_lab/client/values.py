"""A notebook's objects as JSON or as a picture."""

import base64
import io
import json
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python


def is_a(value: object, module: str, name: str) -> bool:
    """Without importing a library that the notebook does not use."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def png_of(value: Any) -> bytes | None:
    """The picture, if the value is a figure, its axes or an image."""
    if is_a(value, "matplotlib.axes", "Axes"):
        value = value.figure
    if isinstance(value, type):
        return None
    if hasattr(type(value), "savefig"):
        value.savefig(picture := io.BytesIO(), format="png", bbox_inches="tight", dpi=100)
        return picture.getvalue()
    shown = value._repr_png_() if hasattr(type(value), "_repr_png_") else None
    shown = shown[0] if isinstance(shown, tuple) else shown
    return base64.b64decode(shown) if isinstance(shown, str) else shown


def from_numpy(value: Any) -> Any:
    """As `tolist`, which alone makes counts of times in nanoseconds, and adds digits to short floats."""
    if is_a(value, "numpy", "ndarray") or is_a(value, "numpy", "generic"):
        if value.dtype.kind in "mM" and value.dtype.name.endswith("[ns]"):
            coarse = value.astype(f"{value.dtype.kind}8[us]")
            # Python's times end at microseconds.
            if (coarse < value).any():
                return list(map(from_numpy, value)) if value.ndim else str(value)
            value = coarse
        elif value.dtype.name in ("float16", "float32"):
            value = value.astype(str).astype(float)
    return value.tolist()


def _plain(value: Any, most_rows: int | None) -> Any:
    """Labels are kept, and a set is sorted because its order changes from run to run."""
    again = partial(_plain, most_rows=most_rows)
    if isinstance(value, Mapping):
        return {key if isinstance(key, str | int) else str(key): again(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(again, value if isinstance(value, list | tuple) else sorted(value, key=repr)))
    if is_a(value, "pandas", "Series") and value.index.is_unique and len(value) <= (most_rows or len(value)):
        return again(value.to_dict())
    if is_a(value, "pandas", "Series") or is_a(value, "pandas", "DataFrame"):
        table = (value if value.ndim == 2 else value.to_frame()).iloc[:most_rows].to_dict("split")
        return again(table) | (
            {"cut": f"{len(value):,} rows in all"} if len(table["data"]) < len(value) else {}
        )
    if "pandas" in sys.modules and any(value is getattr(sys.modules["pandas"], gap) for gap in ("NA", "NaT")):
        return None
    if is_a(value, "pandas", "Period") or is_a(value, "pandas", "Interval"):
        return str(value)
    return from_numpy(value) if hasattr(type(value), "tolist") else value


def json_text(value: Any, most_rows: int | None = None) -> str:
    def fallback(inner: Any) -> Any:
        if (plain := _plain(inner, most_rows)) is inner:
            raise TypeError(f"it holds a {type(inner).__name__}")
        return plain

    return json.dumps(to_jsonable_python(_plain(value, most_rows), fallback=fallback), ensure_ascii=False)
