"""A task's own checkout of its branch, where all of Timon's commits and merges are made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import private, removal, submodules
from .checkouts import checkouts_of, git_dir_of, linked_worktrees, operation_in
from .git import IDENTITY, Git, GitError, encoded, listing, shown
from .history import is_ancestor, look_up, merge_base, ref, resolve
from .merging import Merger, stage
from .notes import Notes
from .places import Places
from .status import Change, Status, read_status
from .steps import threaded
from .tampering import mark_sandboxed, require_untampered, sandbox_obstacle


class Unsaved(GitError):
    pass


class Abandoned(GitError):
    pass


@dataclass(frozen=True)
class Worktree:
    places: Places
    path: Path
    branch: str
    prefix: str

    @property
    def cwd(self) -> Path:
        """The twin of the project's folder. Opening the worktree makes it."""
        return self.path / self.prefix

    def _git_dir(self) -> Path | None:
        """None unless the folder is a linked worktree of this repository."""
        found = git_dir_of(self.path)
        ours = found and found.parent == self.places.common / "worktrees" and found.is_dir()
        return found if ours else None

    @contextmanager
    def _held(self) -> Iterator[tuple[Git, Notes]]:
        path = self.path.resolve()
        if self.places.top.is_relative_to(path):
            raise GitError(f"{path} holds the project itself, so it cannot be a task's worktree.")
        with self.places.worktree_locked(path) as git:
            yield git, Notes.read(self.places.notes(path))

    @contextmanager
    def _entered(self) -> Iterator[Merger]:
        with self._held() as (git, notes):
            if (git_dir := self._git_dir()) is None:
                raise GitError(f"The worktree {self.path} is gone. What was committed is on {self.branch}.")
            require_untampered(git, git_dir, self.branch)
            with private.uncovered(git, notes):
                yield Merger(git, notes, git_dir, self.branch, self.places.top)

    def _status(self, merger: Merger) -> Status:
        """Raises unless the worktree is as Timon left it."""
        if (operation := operation_in(merger.git_dir)) and not merger.merging:
            raise GitError(f"The worktree {self.path} is in the middle of {operation}. Finish or abort it.")
        status = read_status(merger.git)
        if status.branch != self.branch:
            where = "no branch (detached)" if status.branch == "(detached)" else status.branch
            raise GitError(
                f"The worktree {self.path} is on {where}, not on {self.branch}. "
                f"Bring the work to {self.branch}, switch to it there, and retry."
            )
        return status

    @threaded
    def open(self, start_sha: str, *, confined: bool = False) -> None:
        """With `confined`, git runs in the sandbox here from now on."""
        if confined and (obstacle := sandbox_obstacle(self.places.common)):
            raise GitError(obstacle)
        with self._held() as (git, notes):
            if (git_dir := self._git_dir()) is None:
                # What was noted about an earlier folder's files does not hold for the new one.
                notes = Notes(notes.folder, start=notes.start, copied=notes.copied, merges=notes.merges)
                if notes.folder.exists():
                    notes.inventory.unlink(missing_ok=True)
                    notes.write()
                self._register(git.folder, start_sha)
            else:
                require_untampered(git, git_dir, self.branch)
            # Checking out the agent's own commits may run its files, through a filter.
            if confined and len(set(look_up(git.at(self.places.top), self.branch, start_sha))) > 1:
                git = self._confine(git)
            if not notes.opened:
                # Git writes the index last, so without one nobody has worked here yet.
                if not (git_dir and (git_dir / "index").exists()):
                    git.configured(IDENTITY).run("reset", "-q", "--hard")
                submodules.update(git, self.places.top)
                notes.opened, notes.start = True, notes.start or start_sha
                notes.write()
            elif not notes.inventory.exists():
                self._before_another_set_up(git, notes, start_sha)
            if confined and not git.confine:
                git = self._confine(git)
            with private.uncovered(git, notes):
                self.cwd.mkdir(parents=True, exist_ok=True)

    def _before_another_set_up(self, git: Git, notes: Notes, start_sha: str) -> None:
        """What made the last one fail may have been mended since: in the base branch, or here by hand."""
        status = read_status(git)
        is_unused = (status.branch, status.head) == (self.branch, notes.start) and not notes.merge
        if is_unused and status.head != start_sha and is_ancestor(git, status.head, start_sha):
            mover = git.configured(IDENTITY)
            # Where edits here are in the way, they stand.
            if not mover.run("read-tree", "-mu", status.head, start_sha, ok=None).code:
                mover.run("update-ref", ref(self.branch), start_sha, status.head)
                submodules.update(git, self.places.top)
                notes.start = start_sha
        found = {*private.outside_git(git), *(change.path for change in status.changes)}
        notes.by_hand = sorted(found.difference(notes.copied))
        notes.write()

    def _register(self, path: Path, start_sha: str) -> None:
        """Only this needs the repository's lock. The files are checked out afterwards, side by side."""
        if path.exists() and any(path.iterdir()):
            raise GitError(f"{path} exists, but is not a worktree of this repository. Move it and retry.")
        with self.places.locked() as git:
            if path in linked_worktrees(self.places.common):
                removal.delete(path)
                git.run("worktree", "remove", "--force", "--force", str(path))
            for each in checkouts_of(git, self.places.common, self.branch):
                # It was in a home that has since moved, or been lost.
                if each.folder.name == path.name and not each.folder.exists():
                    git.run("worktree", "remove", "--force", "--force", str(each.folder))
            tip, start = look_up(git, self.branch, start_sha)
            if tip:
                what = ["--", str(path), self.branch]
            else:
                what = ["--no-track", "-b", self.branch, "--", str(path), start or resolve(git, start_sha)[0]]
            git.configured(IDENTITY).run("worktree", "add", "-q", "--no-checkout", *what)

    def _confine(self, git: Git) -> Git:
        if git_dir := self._git_dir():
            mark_sandboxed(git_dir)
        return self.places.confined(git)

    @threaded
    def head(self) -> str:
        """The tip of its branch."""
        with self._held() as (git, _):
            return resolve(git.at(self.places.top), self.branch)[0]

    @threaded
    def copy_in(self, folder: Path, patterns: Sequence[str]) -> list[str]:
        """Returns the patterns that matched nothing."""
        with self._entered() as merger:
            root = merger.git.folder
            return private.copy_in(merger.notes, Path(folder), root / self.prefix, root, patterns)

    @threaded
    def keep_private(self) -> None:
        """What is untracked or modified now will never be committed."""
        with self._entered() as merger:
            private.record(merger.git, merger.notes, self._status(merger))

    @threaded
    def set_aside(self, trash: Path, *, only_new: bool = False) -> list[str]:
        """Moves what is uncommitted to `trash`. Returns the tracked files that it put back."""
        with self._entered() as merger:
            work = [] if merger.merging else private.work_in(self._status(merger), merger.notes)
            loose = [each for each in work if not each.submodule and (each.is_new or not only_new)]
            return removal.set_aside(merger.git, loose, trash)

    @threaded
    def save(self, message: str) -> str:
        """Commit what the agent left, and return the head."""
        with self._entered() as merger:
            git = merger.git
            status, _ = self._finish(merger)
            work, head = self._committable(merger, status), status.head
            if merger.merging or any(change.unmerged for change in work):
                merger.require_resolved(status, None)
            stage(git, work, list(set(status.changes).difference(work)))
            if not (work or merger.merging):
                return head
            options = ["-q", "--cleanup=whitespace", "-F-"]
            made = git.as_author().run("commit", *options, stdin=encoded(message), ok=None)
            # A change can vanish as it is staged, as one of line endings does.
            if made.code and (merger.merging or git.run("diff-index", "--cached", head, "--").data):
                raise made.failure()
            return git.run("rev-parse", "HEAD").text

    def _committable(self, merger: Merger, status: Status) -> list[Change]:
        """Raises if a commit would leave work behind, or the branch holds what it must not."""
        git, notes = merger.git, merger.notes
        private.refuse_committed(git, notes, self.branch)
        if mixed := private.edited_since(git.folder, status, notes):
            raise GitError(
                f"Copying or set-up changed {listing(mixed)}, so Timon will not commit it, but it was edited "
                f"again since. In {self.path}, run `git update-index --no-skip-worktree` on it, then commit "
                "or restore it, and retry."
            )
        work = private.work_in(status, notes)
        nested = [each.submodule or each.path for each in work if each.submodule or each.path.endswith("/")]
        nested += submodules.unpublished(git, self.places.top)
        if notes.start and notes.start != status.head:
            nested += submodules.undeclared(git, notes.start, status.head)
        if nested:
            raise submodules.stranded(nested, self.path)
        return work

    def _finish(self, merger: Merger) -> tuple[Status, bool]:
        """Conclude Timon's merge, if there is one. Returns the status afterwards, and whether there was."""
        status = self._status(merger)
        if not merger.notes.merge or merger.notes.merge.abandoned:
            return status, False
        merge = merger.current(status.head)
        status = self._status(merger)
        if merge is None:
            return status, False
        merger.require_resolved(status, merge)
        merger.conclude(status, merge, self._committable(merger, status))
        return self._status(merger), True

    @threaded
    def has_changes(self, base: str) -> bool:
        """Whether the branch's files differ from where it left `base`."""
        with self._held() as (git, _):
            git = git.at(self.places.top)
            tip, head = resolve(git, base, self.branch)
            start = merge_base(git, tip, head) or tip
            compare = ["--quiet", "-r", "--ignore-submodules=none", start, head]
            return start != head and git.run("diff-tree", *compare, ok=(0, 1)).code == 1

    @threaded
    def is_clean(self) -> bool:
        """Private files, ignored files and caches do not count."""
        with self._entered() as merger:
            return not (
                operation_in(merger.git_dir) or private.work_in(read_status(merger.git), merger.notes)
            )

    @threaded
    def merge(self, commit: str, message: str, *, onto: bool, saved: bool = False) -> list[str]:
        """Returns the conflicts, with the merge left in progress. With `onto`, `commit` is the first parent.

        An earlier merge comes first: its conflicts are returned again, or it is concluded. With `saved`,
        uncommitted work raises `Unsaved`.
        """
        with self._entered() as merger:
            if merger.notes.merge:
                merge = merger.current(self._status(merger).head)
                if merge and (conflicts := merger.unresolved(self._status(merger), merge)):
                    return list(map(shown, conflicts))
            status, _ = self._finish(merger)
            if merger.merging:
                raise GitError(f"The worktree {self.path} is in the middle of a merge. Finish or abort it.")
            if saved and private.work_in(status, merger.notes):
                raise Unsaved(f"The worktree {self.path} has uncommitted work.")
            return list(map(shown, merger.start(status, resolve(merger.git, commit)[0], message, onto)))

    @threaded
    def conflicts(self) -> list[str]:
        with self._entered() as merger:
            merge = merger.current(self._status(merger).head)
            return list(map(shown, merger.unresolved(self._status(merger), merge)))

    @threaded
    def finish_merge(self) -> str:
        with self._entered() as merger:
            status, concluded = self._finish(merger)
            if not concluded and (merger.notes.merge or status.head not in merger.notes.merges):
                raise Abandoned(f"The merge in {self.path} was abandoned before it was finished. Retry it.")
            return status.head

    @threaded
    def abort_merge(self) -> None:
        if self._git_dir() is None:
            return
        with self._entered() as merger:
            merge = merger.current(merger.git.run("rev-parse", "HEAD").text) if merger.notes.merge else None
            if merger.merging:
                merger.abort(merge)

    @threaded
    def added_since(self, approved_sha: str) -> bool:
        """False only if nothing but Timon's own merges came after that commit."""
        with self._held() as (git, notes):
            commit = resolve(git.at(self.places.top), self.branch)[0]
            while commit != approved_sha and commit in notes.merges:
                commit = notes.merges[commit]
            return commit != approved_sha

    @threaded
    def remove(self, base: str, trash: Path, *, force: bool = False) -> str | None:
        """With its branch. Returns why it was kept instead."""
        with self._held() as (git, notes):
            path, outer, git_dir = git.folder, git.at(self.places.top), self._git_dir()
            if git_dir is None and path.exists() and not force:
                return f"{path} is no longer a worktree of this repository."
            registered = linked_worktrees(self.places.common).get(path)
            if registered and (registered / "locked").exists():
                return f"It is locked. Run `git worktree unlock {path}` first."
            (base_tip,), (tip,) = resolve(outer, base), look_up(outer, self.branch)
            merged = tip is None or is_ancestor(outer, tip, base_tip)
            if base == self.branch or not (merged or force):
                return f"{self.branch} has commits that are not in {base}."
            if git_dir:
                require_untampered(git, git_dir, self.branch)
                with private.uncovered(git, notes):
                    if reason := self._empty(git, notes, git_dir, base_tip, trash, force):
                        return reason
                    notes.private = {}
            elif path.exists():
                removal.move_into(path, trash / path.name)
            if not merged:
                removal.rescue_commits(outer, [ref(self.branch)], base_tip, trash)
            removal.rescue_displaced(notes, trash)
            removal.delete(removal.doomed(path))
            if git_dir:
                path.rename(removal.doomed(path))
            with self.places.locked() as shared:
                if registered:
                    shared.run("worktree", "remove", "--force", str(path))
                elsewhere = checkouts_of(shared, self.places.common, self.branch) if tip else []
                if tip and not elsewhere:
                    removal.delete_branch(shared, self.branch, tip)
            removal.delete(removal.doomed(path))
            removal.delete(notes.folder)
            return f"{self.branch} is checked out in {elsewhere[0].folder}." if elsewhere else None

    def _empty(
        self, git: Git, notes: Notes, git_dir: Path, base: str, trash: Path, force: bool
    ) -> str | None:
        """Move what is worth keeping to the trash, or say why the worktree must stay."""
        status, operation = read_status(git), operation_in(git_dir)
        work = private.work_in(status, notes)
        nested = submodules.unpublished(git, self.places.top, branches=True)
        if not force:
            if operation:
                return f"It is in the middle of {operation}."
            if status.branch != self.branch:
                return f"It is no longer on {self.branch}."
            if work or nested:
                return f"It has uncommitted work in {listing([each.path for each in work] + nested)}."
        if status.branch == "(detached)":
            removal.rescue_commits(git, ["HEAD"], base, trash)
        changed = [each.path for each in work if each.disk != "?" and not (git.folder / each.path).is_dir()]
        changed += [path for path in notes.by_hand if notes.private.get(path)]
        removal.rescue_files(git, notes, changed + private.edited_since(git.folder, status, notes), trash)
        for module in nested:
            if (git.folder / module / ".git").exists():
                removal.rescue_commits(git.at(git.folder / module), ["--all"], None, trash / module)
        return None
