"""Masks the vault's values in whatever the server logs, Jupyter's own lines included."""

import logging
import traceback
from functools import cache
from typing import Any

from .masking import masker


@cache
def mask_logs() -> None:
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if masker:
            _mask(record)
        return record

    logging.setLogRecordFactory(make_masked_record)


def _mask(record: logging.LogRecord) -> None:
    try:
        message = record.getMessage()
    except (TypeError, ValueError):
        message = f"{record.msg} {record.args}"
    if masker.holds(message):
        record.msg, record.args = masker.text(message), None
    if record.exc_info and masker.holds(trace := "".join(traceback.format_exception(*record.exc_info))):
        record.exc_info, record.exc_text = None, masker.text(trace.rstrip())
