"""A worktree that a sandboxed agent wrote may be set up to lead git out of the sandbox."""

import os
from collections.abc import Iterator
from pathlib import Path

from .checkouts import git_dir_of
from .git import Git, GitError, listing

MARK = "timon-sandboxed"


def sandbox_obstacle(common: Path) -> str | None:
    """Why no worktree of this repository can be a sandbox's."""
    if not (common / "reftable").is_dir():
        return None
    return (
        f"The sandbox cannot open one branch alone in {common}, which keeps them all in a reftable. "
        "Use a clone made with `git clone --ref-format=files`, or another launcher."
    )


def mark_sandboxed(git_dir: Path) -> None:
    (git_dir / MARK).touch()


def is_sandboxed(git_dir: Path) -> bool:
    return (git_dir / MARK).exists()


def require_untampered(git: Git, git_dir: Path, branch: str) -> None:
    """Raises if git would write through the agent's link, or obey a configuration of the agent's."""
    if not is_sandboxed(git_dir):
        return
    common = git_dir.parents[1]
    own = [common / "refs/heads" / branch, common / "logs/refs/heads" / branch, *common.glob("objects/*")]
    if links := [str(path) for path in (*_files(git_dir), *own) if path.is_symlink()]:
        raise GitError(
            f"Timon runs no git in {git.folder}, as a sandboxed agent left links among git's own files: "
            f"{listing(links)}. Delete them and retry."
        )
    if foreign := [str(each.relative_to(git.folder)) for each in _foreign(git, git_dir / "modules")]:
        raise GitError(
            f"Timon runs no git in {git.folder}, as a sandboxed agent added a repository of its own there, "
            f"whose configuration can run commands. Delete the .git in {listing(foreign)} and retry."
        )


def _files(git_dir: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(git_dir):
        yield from (Path(parent, name) for name in (*folders, *files))
        if Path(parent) == git_dir and "modules" in folders:
            folders.remove("modules")


def _foreign(git: Git, modules: Path) -> Iterator[Path]:
    """The repositories that `git status` would enter, other than the submodules that Timon set up."""
    for entry in git.run("ls-files", "-zs").fields:
        if entry.startswith("160000 ") and (
            found := git_dir_of(folder := git.folder / entry.partition("\t")[2])
        ):
            if found.resolve().is_relative_to(modules) and folder.resolve() == folder:
                yield from _foreign(git.at(folder), modules)
            else:
                yield folder
