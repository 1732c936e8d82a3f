"""Where a repository is, and where Timon keeps its locks and notes on it: in the home, not in `.git`."""

import hashlib
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from timon_lab.home import Home

from .git import Git
from .steps import locked


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


@dataclass(frozen=True)
class Places:
    home: Home
    top: Path
    """Of the user's checkout."""
    common: Path
    """Git's own folder, which all worktrees share."""

    @property
    def _folder(self) -> Path:
        return self.home.root / ".repositories" / _key(self.common)

    def notes(self, worktree: Path) -> Path:
        return self._folder / _key(worktree)

    def locked(self, *, shared: bool = False) -> AbstractContextManager[Git]:
        """For the base branch and the list of worktrees. Taken after a worktree's lock, never before."""
        return locked(self._folder / "lock", self.top, shared=shared)

    def worktree_locked(self, worktree: Path) -> AbstractContextManager[Git]:
        return locked(self._folder / f"{_key(worktree)}.lock", worktree)
