"""Where a repository is, and where Timon keeps its locks and notes on it: in the home, not in `.git`."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from timon_lab.home import Home

from .checkouts import git_dir_of
from .git import Git
from .steps import locked
from .tampering import is_sandboxed

Confinement = Callable[[Path, Path], Callable[[Path], list[str]]]
"""From a worktree and git's folder for it, to `Git.confine`."""


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


@dataclass(frozen=True)
class Places:
    home: Home
    top: Path
    """Of the user's checkout."""
    common: Path
    """Git's own folder, which all worktrees share."""
    confine: Confinement | None = None

    @property
    def _folder(self) -> Path:
        return self.home.root / ".repositories" / _key(self.common)

    def notes(self, worktree: Path) -> Path:
        return self._folder / _key(worktree)

    def locked(self, *, shared: bool = False) -> AbstractContextManager[Git]:
        """For the base branch and the list of worktrees. Taken after a worktree's lock, never before."""
        return locked(self._folder / "lock", self.top, shared=shared)

    @contextmanager
    def worktree_locked(self, worktree: Path) -> Iterator[Git]:
        """A filter could run a sandboxed agent's files, so git runs in the sandbox too."""
        with locked(self._folder / f"{_key(worktree)}.lock", worktree) as git:
            yield self.confined(git)

    def confined(self, git: Git) -> Git:
        """In the sandbox, if its worktree is marked for that."""
        if self.confine and (git_dir := git_dir_of(git.folder)) and is_sandboxed(git_dir):
            return replace(git, confine=self.confine(git.folder, git_dir))
        return git
