"""Keeps the vault's values out of the database, and out of what is read from its earlier rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from timon_lab.daemon.core.masking import masker

if TYPE_CHECKING:
    import pyarrow


def _masked(value: Any) -> Any:
    if isinstance(value, str):
        return masker.json(value)
    if isinstance(value, Mapping):
        return {name: _masked(each) for name, each in value.items()}
    return [_masked(each) for each in value] if isinstance(value, list | tuple) else value


def masked_parameters(parameters: Any) -> Any:
    return _masked(parameters) if masker else parameters


def masked_batch(batch: "pyarrow.RecordBatch") -> "pyarrow.RecordBatch":
    """For rows that were written before the vault had the value."""
    import pyarrow

    for index, field in enumerate(batch.schema if masker else ()):
        if "string" in str(field.type) and (masked := _masked(cells := batch[index].to_pylist())) != cells:
            batch = batch.set_column(index, field, pyarrow.array(masked, field.type))
    return batch
