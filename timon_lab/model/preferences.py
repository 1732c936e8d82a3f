from typing import Any

from .base import Record


class Preference(Record):
    key: str
    value: Any = None
    """None if it is not set."""
