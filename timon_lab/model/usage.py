from .base import Record


class UsageExport(Record):
    """A home's usage, written as Parquet."""

    path: str
    home: str
    """The value of its `home` column."""
    rows: int
    """One for each turn."""
