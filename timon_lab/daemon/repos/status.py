"""What a working folder holds beyond its last commit."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .git import Git

CACHES = frozenset(
    {"__pycache__", ".ipynb_checkpoints", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
    | {".tox", ".nox", ".venv", "node_modules", ".DS_Store"}
)
FIELDS_BEFORE_PATH = {"1": 8, "u": 10}


@dataclass(frozen=True)
class Change:
    path: str
    """Ends with a slash for a repository that git does not know as a submodule."""
    index: str = "."
    """Git's letter for what is staged."""
    disk: str = "?"
    unmerged: bool = False
    submodule: str | None = None
    """The one that the file is in."""

    @property
    def is_new(self) -> bool:
        return self.disk in "?A" or self.index == "A"


@dataclass(frozen=True)
class Status:
    head: str
    branch: str
    changes: list[Change]


def read_status(git: Git, *, untracked: bool = True) -> Status:
    """With `untracked`, also what differs inside submodules."""
    scope = ["-uall", "--ignore-submodules=none"] if untracked else ["-uno", "--ignore-submodules=all"]
    options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", *scope]
    headers, changes = {}, []
    for line in git.run("status", *options).fields:
        if line[0] == "#":
            key, _, value = line[2:].partition(" ")
            headers[key] = value
        elif line[0] == "?":
            changes.append(Change(line[2:]))
        else:
            _, letters, module, *_, path = line.split(" ", FIELDS_BEFORE_PATH[line[0]])
            index, disk = letters[0], letters[1]
            if module[0] == "S" and module[2:] != "..":
                inner = read_status(git.at(git.folder / path)).changes
                changes += [replace(each, path=f"{path}/{each.path}", submodule=path) for each in inner]
                disk = disk if module[1] == "C" else "."
            if index + disk != "..":
                changes.append(Change(path, index, disk, unmerged=line[0] == "u"))
    return Status(headers["branch.oid"], headers["branch.head"], changes)


def cache_of(path: str) -> str | None:
    """The cache that the path is, or is in."""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        if part in CACHES or part.endswith(".pyc"):
            return "/".join(parts[:depth])
    return None


def files_under(root: Path, relative: str = "") -> Iterator[str]:
    """Every file and link there, caches aside, named from `root`. Links are not followed."""
    pending = [relative.rstrip("/")]
    while pending:
        path = pending.pop()
        if cache_of(path):
            continue
        place = root / path
        if path and (place.is_symlink() or not place.is_dir()):
            yield path
        elif os.access(place, os.R_OK | os.X_OK):
            pending += [f"{path}/{child.name}".lstrip("/") for child in place.iterdir()]


def signature(file: Path) -> str:
    """Changes when the file does. Empty if there is none."""
    try:
        found = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{found.st_size}:{found.st_mtime_ns}"
