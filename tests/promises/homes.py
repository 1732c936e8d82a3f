"""A home as text: its files, and its database as SQL. `ROOT` stands for the folder that it was in."""

from pathlib import Path

import duckdb

import timon_lab
from timon_lab.home import Home

HOMES = Path(__file__).with_name("homes")
ROOT = "/ROOT"
# Or the linters would take a plugin for the project's code.
SUFFIX = ".kept"
LEFT_OUT = (".store", ".backups", "daemon.lock", "daemon.log", "__pycache__")


def _literal(text):
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def dump(database):
    """Each table as it was declared, with its rows. Views hold nothing, and each start makes them."""
    lines = ["CREATE SCHEMA store;"]
    with duckdb.connect(database, read_only=True) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        tables = "SELECT schema_name || '.' || table_name, sql FROM duckdb_tables() ORDER BY 1"
        for name, declaration in connection.execute(tables).fetchall():
            rows = connection.execute(f"SELECT COLUMNS(*)::TEXT FROM {name}").fetchall()
            values = ",\n".join(f"({', '.join(map(_literal, row))})" for row in rows)
            lines += [declaration, *[f"INSERT INTO {name} VALUES\n{values};"] * bool(rows)]
    return "\n".join(lines) + "\n"


def unplaced(content, home):
    """Without this machine's paths."""
    package = Path(timon_lab.__file__).parent
    return content.replace(bytes(home.root.parent), ROOT.encode()).replace(bytes(package), b"/timon_lab")


def keep(home, kept):
    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(unplaced(content, home))

    write(kept / "database.sql", dump(home.database).encode())
    for path in home.root.rglob("*"):
        if path.is_file() and not set((name := path.relative_to(home.root)).parts) & set(LEFT_OUT):
            write(kept / "files" / f"{name}{SUFFIX}", path.read_bytes())


def placed(path, folder):
    return path.read_bytes().replace(ROOT.encode(), bytes(folder))


def unpack(kept, folder):
    """As `folder / "timon"`, without any of the present release's migrations."""
    home = Home(folder / "timon")
    for path in (kept / "files").rglob(f"*{SUFFIX}"):
        target = home.root / path.relative_to(kept / "files").with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(placed(path, folder))
    home.database.parent.mkdir()
    with duckdb.connect(home.database) as connection:
        connection.execute("BEGIN;" + placed(kept / "database.sql", folder).decode() + "COMMIT;")
    return home
