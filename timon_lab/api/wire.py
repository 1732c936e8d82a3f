"""What the generated methods need to send arguments and read results."""

import os
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any, TypeVar

from pydantic_core import from_json

from timon_lab.home import typed_path
from timon_lab.model.base import Record, Records

R = TypeVar("R", bound=Record)
Folder = str | os.PathLike[str]
Call = Callable[[str, dict[str, Any]], bytes]
AsyncCall = Callable[[str, dict[str, Any]], Awaitable[bytes]]


def absolute(folder: Folder | None) -> str | None:
    """The daemon cannot know the caller's working folder. An empty text names none, and stays empty."""
    if folder is None or folder == "":
        return folder
    return os.path.abspath(typed_path(folder))  # noqa: PTH100


def one(record: type[R], body: bytes) -> R:
    return record.model_validate_json(body)


def many(record: type[R], body: bytes) -> Records[R]:
    return Records(record, map(record.model_validate, from_json(body)))


def moments(body: bytes) -> list[datetime]:
    return [datetime.fromisoformat(each) for each in from_json(body)]
