"""Learning which release a database is for, without changing a byte of it."""

import re
from pathlib import Path

import duckdb

from timon_lab.home import Home

from .migrations import MIGRATIONS, format_version, newer_home

# What DuckDB says of a file from a later DuckDB.
_LATER_ENGINE = re.compile(r"version number|storage version|newer version", re.IGNORECASE)


def stored_format(database: Path) -> int | None:
    """None if it is missing or cannot be read. No process may have it open for writing."""
    try:
        # Opening it for writing would fold its log into it.
        with duckdb.connect(database, read_only=True, config={"threads": 1}) as connection:
            return format_version(connection)
    except duckdb.Error as error:
        return len(MIGRATIONS) + 1 if _LATER_ENGINE.search(str(error)) else None


def readable_format(home: Home) -> int | None:
    """As `stored_format`, but it refuses the home of a newer release."""
    if (version := stored_format(home.database)) and version > len(MIGRATIONS):
        raise newer_home(version)
    return version


def refuse_if_newer(home: Home) -> None:
    """For before anything is written to the home. One that a server owns has been checked by it."""
    if held := home.hold_unowned():
        with held:
            readable_format(home)
