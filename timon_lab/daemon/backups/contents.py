"""Which of a home's files a backup holds: all but those named here, so that a new kind is never missed."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from timon_lab.home import Home

DATABASE = ".store/timon.duckdb"
DATABASE_LOG = f"{DATABASE}.wal"
OF_THE_PLACE = frozenset(
    {
        *(".backups", ".restore", "daemon.lock", "daemon.log", ".daemon.json", ".hub-user", ".spent.json"),
        *("backends", "worktrees", ".runs", ".kernels", ".uploads", "lost+found"),
    }
)
"""They belong to this machine, to running processes or to repositories. A restore leaves them as they are."""
KEPT_IF_PRESENT = frozenset({".tokens.json", ".repositories"})
"""Older ones would revive a revoked token, or describe worktrees that have moved on."""
AUTHORED = frozenset({"agents", "skills", "plugins"})
REBUILDABLE = frozenset({"node_modules", ".venv", ".cache", "__pycache__"})
"""Left out, except within what is `AUTHORED`."""
SET_ASIDE = "replaced-"
"""Starts the name of a folder with what a restore replaced, where no backup could hold all of it."""


def is_content(name: str) -> bool:
    return name not in OF_THE_PLACE and not name.startswith((".draft-", f".{SET_ASIDE}"))


def top_entries(home: Home) -> list[str]:
    """Without the database's folder."""
    return sorted(name for name in os.listdir(home.root) if is_content(name) and name != ".store")  # noqa: PTH208


def has_left_out(home: Home) -> bool:
    """Whether a backup would lack something that may have taken long to make. Bytecode does not count."""
    costly = REBUILDABLE - {"__pycache__"}
    tops = (home.root / name for name in top_entries(home) if name not in AUTHORED)
    return any(costly & {*folders, *files} for top in tops for _, folders, files in os.walk(top))


def sections(home: Home, missions: set[str]) -> tuple[list[str], list[str]]:
    """What changes together with the rows of agents and skills, and the rest, which can be large."""
    tied: list[str] = []
    rest: list[str] = []
    for name in top_entries(home):
        if name == home.missions.name:
            # The folder of a mission that began since would look like history that was lost.
            rest += [f"{name}/{each.name}" for each in home.missions.glob("*") if each.name in missions]
        elif name == home.trash.name:
            for each in home.trash.glob("*"):
                (rest if each.name == "worktrees" else tied).append(f"{name}/{each.name}")
        else:
            (tied if name in ("agents", "skills", ".vault") else rest).append(name)
    return tied, rest


def walk(home: Home, name: str, unreadable: Callable[[str], None]) -> Iterator[tuple[str, Path]]:
    """`name` and all under it, by name in the backup.

    Only a link at the top of the home is followed, and one to a file of the vault.
    """
    top = name.partition("/")[0]
    waiting = [(name, (home.root / name).resolve() if name == top else home.root / name)]
    while waiting:
        name, path = waiting.pop()
        # A restore refuses a link there, as it would lead the vault to any file.
        if top == ".vault" and path.is_symlink():
            if not os.path.isfile(path):  # noqa: PTH113
                unreadable(name)
                continue
            path = path.resolve()
        yield name, path
        try:
            children = [] if path.is_symlink() or not path.is_dir() else sorted(path.iterdir(), reverse=True)
        except FileNotFoundError:
            continue
        except PermissionError:
            unreadable(name)
            continue
        waiting += [
            (f"{name}/{child.name}", child)
            for child in children
            if not child.name.startswith(".draft-") and (top in AUTHORED or child.name not in REBUILDABLE)
        ]
