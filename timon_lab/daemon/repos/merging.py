"""A merge inside a worktree, from its start to its commit. Each function can be repeated after a crash."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from . import submodules
from .git import IDENTITY, Git, GitError, encoded, listing
from .history import blob, changed_paths, is_ancestor, merge_base, ref
from .notebook_cells import parse, source_of
from .notebook_merge import is_valid, merge_notebooks
from .notes import Merge, Notes
from .private import work_in
from .removal import move_into
from .status import Change, Status, read_status, signature

MARKER = re.compile(rb"^(?:<{7,}|>{7,})(?: [^\r\n]*)?(?=\r?$)", re.MULTILINE)


def stage(git: Git, changes: list[Change], left_out: list[Change]) -> None:
    if staged := [change.path for change in left_out if change.index != "." and not change.submodule]:
        listed = b"\0".join(map(os.fsencode, staged))
        git.run("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=listed)
    gone = {change.path for change in changes if change.disk == "D" and not change.unmerged}
    git.update_index("--force-remove", paths=gone)
    present = [change.path for change in changes if change.disk != "." and change.path not in gone]
    git.update_index("--add", "--remove", "--replace", paths=present)


@dataclass
class Merger:
    git: Git
    notes: Notes
    git_dir: Path
    branch: str
    users: Path
    """The top of the user's checkout."""

    @property
    def merging(self) -> str | None:
        file = self.git_dir / "MERGE_HEAD"
        return file.read_text().split()[0] if file.exists() else None

    def current(self, head: str) -> Merge | None:
        """Timon's merge, if it has yet to be concluded: in progress, or committed by the agent."""
        merge = self.notes.merge
        if merge is None or merge.abandoned:
            return None
        if merge.result == head:
            self._close()
            return None
        if self.merging == merge.commit and head == merge.before:
            if merge.conflicts is None:
                self._examine(merge)
            return merge
        if not self.merging and head != merge.before and is_ancestor(self.git, merge.commit, head):
            return merge
        merge.abandoned = True
        self.notes.write()
        return None

    def start(self, status: Status, commit: str, message: str, onto: bool) -> list[str]:
        git, head = self.git, status.head
        if head == commit or (
            onto and head in self.notes.merges and git.run("rev-parse", f"{head}^").text == commit
        ):
            return self._nothing_to_do()
        merge = Merge(commit, head, message, onto, [change.path for change in work_in(status, self.notes)])
        ancestor = merge_base(git, head, commit)
        if ancestor == commit:
            if not onto:
                return self._nothing_to_do()
            self._commit(merge, f"{head}^{{tree}}", head, head)
            return []
        if ancestor:
            self._make_room(changed_paths(git, ancestor, commit))
        self.notes.merge = merge
        self.notes.write()
        merger = git.configured(IDENTITY | {f"branch.{self.branch}.mergeOptions": ""})
        output = merger.run("merge", "-q", "--no-ff", "--no-commit", "--no-autostash", commit, ok=None)
        if not self.merging:
            raise output.failure()
        self._examine(merge)
        if not merge.conflicts:
            self._commit(merge, git.run("write-tree").text, head, head)
        return sorted(merge.conflicts or ())

    def _nothing_to_do(self) -> list[str]:
        if self.notes.merge:
            self._close()
        return []

    def _make_room(self, incoming: dict[str, str]) -> None:
        """Git would refuse to merge over a private file, and would overwrite an ignored one."""
        git, notes = self.git, self.notes
        modified = [path for path in incoming if notes.private.get(path)]
        added = [path for path, letter in incoming.items() if letter == "A" and (git.folder / path).is_file()]
        tracked = {entry.path for entry in git.index(added + modified)}
        if not (paths := modified + [path for path in added if path not in tracked]):
            return
        for path in paths:
            if os.path.lexists(git.folder / path):
                move_into(git.folder / path, notes.displaced / path)
        if restored := tracked.intersection(modified):
            git.run("checkout-index", "-f", "-u", "--", *restored)
        notes.private = {path: digest for path, digest in notes.private.items() if path not in paths}
        notes.copied = [path for path in notes.copied if path not in paths]

    def _examine(self, merge: Merge) -> None:
        """Redo the notebooks by cell, and note what is left for an agent."""
        git = self.git
        stages: dict[str, dict[str, str]] = {}
        changed = git.run("diff-index", "--cached", "-z", "--name-status", merge.before, "--").fields
        letters = dict(zip(changed[1::2], changed[::2], strict=True))
        for entry in git.index([path for path, letter in letters.items() if letter == "U"]):
            stages.setdefault(entry.path, {})[entry.stage] = entry.blob
        conflicted = set(stages)
        for path, versions in self._notebooks(merge, letters, stages).items():
            file = git.folder / path
            if merged := merge_notebooks(git, *(blob(git, name) if name else None for name in versions)):
                content, clean = merged
                file.write_bytes(content)
            else:
                clean = path not in stages and not self._broke(path, merge.before, merge.commit)
            if clean:
                git.update_index(paths=[path])
            conflicted = conflicted - {path} if clean else conflicted | {path}
        if ".gitmodules" not in conflicted:
            submodules.update(git, self.users)
        merge.conflicts = {
            path: "" if self._is_marked(path, merge.before, merge.commit) else f"={self._signature(path)}"
            for path in conflicted
        }
        if conflicted:
            merge.automatic = self._staged_beside_conflicts(merge)
            self.notes.write()

    def _staged_beside_conflicts(self, merge: Merge) -> dict[str, str]:
        fields = self.git.run("diff-index", "--cached", "-z", "--raw", merge.before, "--").fields
        staged = zip(fields[1::2], fields[::2], strict=True)
        conflicts = merge.conflicts or {}
        return {path: " ".join(facts.split()[1:4:2]) for path, facts in staged if path not in conflicts}

    def _notebooks(
        self, merge: Merge, letters: dict[str, str], stages: dict[str, dict[str, str]]
    ) -> dict[str, list[str | None]]:
        """Those that both sides changed, each with its common, our and their version."""
        names = [
            path
            for path in letters
            if path.lower().endswith(".ipynb") and not (self.git.folder / path).is_symlink()
        ]
        found = {path: [stages[path].get(stage) for stage in "123"] for path in names if path in stages}
        if clean := [path for path in names if path not in stages and letters[path] != "D"]:
            mixed = self.git.run("diff-index", "--cached", "-z", "--name-only", merge.commit, "--").fields
            for path in set(clean).intersection(mixed):
                sides = [merge_base(self.git, merge.before, merge.commit), merge.before, merge.commit]
                found[path] = [f"{side}:{path}" for side in sides]
        return found

    def _signature(self, path: str) -> str:
        return signature(self.git.folder / path)

    def _broke(self, path: str, *parents: str) -> bool:
        """Whether a notebook that was valid on both sides no longer is."""
        file = self.git.folder / path
        if not path.lower().endswith(".ipynb") or not file.is_file() or is_valid(file.read_bytes()):
            return False
        return all(is_valid(old) for parent in parents if (old := blob(self.git, f"{parent}:{path}")))

    def _is_marked(self, path: str, *parents: str) -> bool:
        file = self.git.folder / path
        if not file.is_file() or not (found := _markers(path, file.read_bytes())):
            return False
        # A file may be about markers.
        for parent in parents:
            found -= _markers(path, blob(self.git, f"{parent}:{path}") or b"")
        return bool(found)

    def unresolved(self, status: Status, merge: Merge | None) -> list[str]:
        """A conflict without markers, as in a binary file, counts until its file is changed or added."""
        parents = (merge.before, merge.commit) if merge else (status.head, self.merging or status.head)
        unmerged = {change.path for change in status.changes if change.unmerged}
        known = (merge and merge.conflicts) or {}
        return [
            path
            for path in sorted({*known, *unmerged})
            if self._is_marked(path, *parents)
            or self._broke(path, *parents)
            or (path in unmerged and known.get(path) == f"={self._signature(path)}")
        ]

    def require_resolved(self, status: Status, merge: Merge | None) -> None:
        if paths := self.unresolved(status, merge):
            raise GitError(
                f"The merge still has conflicts in {listing(paths)}. Remove the markers, and leave notebooks "
                "valid. Where a file has no markers, choose with `git add` or `git rm`."
            )

    def conclude(self, status: Status, merge: Merge, work: list[Change]) -> str:
        git, head = self.git, status.head
        # With no conflict to resolve, whatever else has changed is new work, to be saved and reviewed.
        changes = [change for change in work if merge.conflicts and change.path not in merge.strays]
        stage(git, changes, [change for change in status.changes if change.path in self.notes.copied])
        parent = merge.before
        if head != merge.before:
            # The agent's merge commit is replaced. If it made others, they stay, and count as added.
            parents = git.run("rev-parse", f"{head}^@").text.split()
            parent = merge.before if set(parents) == {merge.before, merge.commit} else head
        more = bool(merge.conflicts) and self._staged_beside_conflicts(merge) != merge.automatic
        return self._commit(merge, git.run("write-tree").text, parent, head, has_more=more)

    def _commit(self, merge: Merge, tree: str, parent: str, head: str, *, has_more: bool = False) -> str:
        git, notes = self.git.as_author(), self.notes
        first, second = (merge.commit, parent) if merge.onto else (parent, merge.commit)
        made = git.run("commit-tree", tree, "-p", first, "-p", second, stdin=encoded(merge.message)).text
        merge.result, notes.merges[made] = made, "" if has_more else parent
        notes.merge = merge if self.merging or head != merge.before else None
        notes.write()
        git.run("update-ref", "-m", "timon: merge", ref(self.branch), made, head)
        if notes.merge:
            self._close()
        return made

    def _close(self) -> None:
        if self.merging:
            self.git.run("merge", "--quit")
        self.notes.merge = None
        self.notes.write()

    def abort(self, merge: Merge | None) -> None:
        if merge:
            # Git will not undo a merged file that was edited afterwards, unless the edit is staged.
            work = work_in(read_status(self.git), self.notes)
            edits = [each for each in work if not (each.disk == "?" or each.submodule)]
            stage(self.git, [each for each in edits if each.path not in merge.strays], [])
        self.git.run("merge", "--abort")
        submodules.update(self.git, self.users)


def _markers(path: str, content: bytes) -> Counter[bytes]:
    if path.lower().endswith(".ipynb") and (notebook := parse(content)):
        content = "\n".join(map(source_of, notebook["cells"])).encode(errors="replace")
    return Counter(MARKER.findall(content))
