"""A user's repository: its branches, and the one way in which Timon moves them."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from timon_lab.home import Home
from timon_lab.model.diffs import Diff

from .checkouts import BaseMoved, Checkout, InTheWay, checkouts_of, fast_forward, obstacle
from .diffs import diff_commits
from .git import IDENTITY, Git, GitError
from .history import FULL_SHA, is_ancestor, look_up, real_branch, ref, resolve
from .places import Confinement, Places
from .steps import threaded
from .worktree import Worktree

__all__ = ["BaseMoved", "InTheWay", "Repositories", "Repository"]


@dataclass(frozen=True)
class Repository:
    """As seen from one project's folder."""

    places: Places
    prefix: str
    """The folder's path inside the repository, with no slash at either end. Empty at the top."""
    merging: asyncio.Lock = field(compare=False)

    @threaded
    def checked_out(self) -> str | None:
        """The branch of the project's folder, or None if HEAD is detached."""
        head = Git(self.places.top).run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).text
        return head.removeprefix("refs/heads/") or None

    @threaded
    def tip(self, branch: str) -> str:
        with self.places.locked(shared=True) as git:
            return resolve(git, branch)[0]

    @threaded
    def has_branch(self, branch: str) -> bool:
        return look_up(Git(self.places.top), branch) != [None]

    @threaded
    def contains(self, branch_or_sha: str, commit: str) -> bool:
        with self.places.locked(shared=True) as git:
            tip, found = look_up(git, branch_or_sha, commit)
            tip = tip or resolve(git, branch_or_sha)[0]
            return found is not None and is_ancestor(git, found, tip)

    @threaded
    def merge_problem(self, sha: str, base: str, head: str) -> str | None:
        """Why `sha` is no proof that `head` is merged into `base`."""
        sha = sha.strip().lower()
        if not FULL_SHA.fullmatch(sha):
            return f"{sha[:80]!r} is not a full commit SHA. Give all of it, as `git rev-parse` prints it."
        with self.places.locked(shared=True) as git:
            if look_up(git, sha) != [sha]:
                return f"The repository has no commit {sha}."
            tip, work = resolve(git, base, head)
            if not is_ancestor(git, sha, tip):
                return f"Commit {sha} is not on {base}."
            if not is_ancestor(git, work, sha):
                return f"Commit {sha} does not contain the task's commits, which end at {work}."
        return None

    @threaded
    def advance(self, base: str, old: str, new: str) -> None:
        """Fast-forward `base` from `old` to `new`. Does nothing if it already contains `new`."""
        with self.places.locked() as git:
            tip, new = resolve(git, base, new)
            if tip == new or (tip != old and is_ancestor(git, new, tip)):
                return
            if tip != old or not is_ancestor(git, tip, new):
                raise BaseMoved(f"{base} has moved since the merge began.")
            base = real_branch(git, base)
            checkout = self._clear_checkout(git, base, old, new)
            try:
                git = git.configured(IDENTITY)
                if checkout:
                    fast_forward(git, checkout, base, new)
                else:
                    git.run("update-ref", "-m", "timon: fast-forward", ref(base), new, old)
            except GitError:
                # The user may have been quicker.
                if resolve(git, base) != [old]:
                    raise BaseMoved(f"{base} has moved since the merge began.") from None
                self._clear_checkout(git, base, old, new)
                raise

    @threaded
    def in_the_way(self, base: str, new: str) -> bool:
        """Whether `advance` would raise `InTheWay`. False once `base` has moved away from `new`."""
        with self.places.locked(shared=True) as git:
            tip, new = resolve(git, base, new)
            try:
                if tip != new and is_ancestor(git, tip, new):
                    self._clear_checkout(git, real_branch(git, base), tip, new)
            except InTheWay:
                return True
        return False

    def _clear_checkout(self, git: Git, base: str, old: str, new: str) -> Checkout | None:
        checkouts = checkouts_of(git, self.places.common, base)
        for checkout in checkouts:
            if found := obstacle(git, checkout, base, old, new):
                raise found
        if len(checkouts) > 1:
            folders = " and ".join(str(checkout.folder) for checkout in checkouts)
            raise InTheWay(f"{base} is checked out in {folders}. Switch all but one to another branch.")
        return checkouts[0] if checkouts else None

    @threaded
    def diff(self, base: str, head: str) -> Diff:
        """What `head` changes since it left `base`. Each is a branch or a full SHA."""
        git = Git(self.places.top)
        return diff_commits(git, *resolve(git, base, head))

    async def open_worktree(
        self, path: Path, branch: str, start_sha: str, *, confined: bool = False
    ) -> Worktree:
        """`start_sha` counts only until the branch has been set up or worked on."""
        worktree = self.worktree(path, branch)
        await worktree.open(start_sha, confined=confined)
        return worktree

    def worktree(self, path: Path, branch: str) -> Worktree:
        return Worktree(self.places, Path(path), branch, self.prefix)


class Repositories:
    def __init__(self, home: Home, confine: Confinement | None = None) -> None:
        self._home, self._confine = home, confine
        self._found: dict[Path, Repository] = {}
        self._merging: dict[Path, asyncio.Lock] = {}

    async def find(self, folder: Path | str) -> Repository | None:
        """None if the folder is not in git, or is ignored by the repository around it."""
        folder = Path(folder)
        if (known := self._found.get(folder)) and _still_holds(known):
            return known
        if (located := await self._locate(folder)) is None:
            return None
        places, prefix = located
        self._found[folder] = Repository(
            places, prefix, self._merging.setdefault(places.common, asyncio.Lock())
        )
        return self._found[folder]

    @threaded
    def _locate(self, folder: Path) -> tuple[Places, str] | None:
        folder = folder.resolve()
        if not folder.is_dir():
            raise GitError(f"The folder {folder} does not exist.")
        if not any((each / ".git").exists() for each in [folder, *folder.parents]):
            return None
        asked = ["--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"]
        output = Git(folder, search_upwards=True).run("rev-parse", *asked, ok=None)
        if output.code and "not a git repository (or any" in output.errors:
            return None
        if output.code:
            raise output.failure()
        top, common, prefix = output.text.split("\n")
        if prefix and _is_ignored(Git(Path(top)), prefix):
            return None
        return Places(self._home, Path(top), Path(common).resolve(), self._confine), prefix.rstrip("/")


def _is_ignored(git: Git, prefix: str) -> bool:
    if git.run("ls-files", "-z", "--", prefix, limit=1).data:
        return False
    listed = git.run("status", "--porcelain", "-z", "--ignored=matching", "-unormal", "--", prefix).fields
    return any(entry.startswith("!! ") and prefix.startswith(entry[3:]) for entry in listed)


def _still_holds(repository: Repository) -> bool:
    """Not after `git init` in the folder, nor once `.git` is deleted."""
    top, prefix = repository.places.top, repository.prefix
    return (top / ".git").exists() and not (prefix and (top / prefix / ".git").exists())
