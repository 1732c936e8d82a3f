"""A point in time as people write it in a filter."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from .errors import TimonError

UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_moment(name: str, text: str, *, end_of_day: bool = False) -> datetime:
    """An age, a date or an ISO time. Without an offset it is local time, as `datetime.now()` is."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        if age := re.fullmatch(r"(\d+)([mhdw])", text):
            return datetime.now(UTC) - timedelta(**{UNITS[age[2]]: int(age[1])})
        with suppress(ValueError):
            day = date.fromisoformat(text)
            return datetime.combine(day, time.max if end_of_day else time.min).astimezone(UTC)
        return datetime.fromisoformat(text).astimezone(UTC)
    raise TimonError(
        "invalid",
        f"{name}: {text[:50]!r} is not a time. Give a date (2026-03-01), a time (2026-03-01T09:30+01:00) "
        "or an age (30m, 12h, 7d, 2w).",
    )
