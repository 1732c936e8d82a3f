"""Where a branch is checked out, and what there would not survive its moving."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from .git import Git, GitError, listing, shown
from .history import changed_paths, is_ancestor, ref
from .status import read_status

OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisect",
    "sequencer": "a cherry-pick or revert",
}
# HEAD is detached meanwhile, and these name the branches that git will come back to or rewrite.
RETURN_ADDRESSES = (
    *("rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name", "BISECT_START"),
)


class BaseMoved(GitError):
    """The base branch is no longer where the merge began. Merge again."""


class InTheWay(GitError):
    """The user's own work stops the base branch from moving for now."""

    def __init__(self, message: str, files: list[str] | None = None) -> None:
        super().__init__(message)
        self.files = files or []


@dataclass(frozen=True)
class Checkout:
    folder: Path
    git_dir: Path


def operation_in(git_dir: Path) -> str | None:
    return next((name for file, name in OPERATIONS.items() if (git_dir / file).exists()), None)


def _pointer(file: Path) -> Path | None:
    try:
        text = os.fsdecode(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    return (file.parent / text.removeprefix("gitdir: ").rstrip("\r\n")).resolve()


def git_dir_of(folder: Path) -> Path | None:
    return folder / ".git" if (folder / ".git").is_dir() else _pointer(folder / ".git")


def linked_worktrees(common: Path) -> dict[Path, Path]:
    """Git's folder for each, by the worktree's own, which may be gone."""
    found = ((_pointer(file), file.parent) for file in common.glob("worktrees/*/gitdir"))
    return {link.parent: git_dir for link, git_dir in found if link}


def checkouts_of(git: Git, common: Path, branch: str) -> list[Checkout]:
    """Also those that are in the middle of rebasing or bisecting it."""
    linked, found = linked_worktrees(common), []
    for number, record in enumerate(git.run("worktree", "list", "--porcelain").text.split("\n\n")):
        first, *facts = record.split("\n")
        folder = Path(first.removeprefix("worktree ")).resolve()
        git_dir = linked.get(folder) if number else common
        if git_dir and (f"branch {ref(branch)}" in facts or _returns_to(git_dir, branch)):
            found.append(Checkout(_main_folder(git, common) if folder == common else folder, git_dir))
    return found


def _main_folder(git: Git, common: Path) -> Path:
    """Where git's folder is kept apart, as a submodule's is, git lists that one instead."""
    if git_dir_of(git.folder) == common:
        return git.folder
    return Path(git.at(common).run("rev-parse", "--show-toplevel").text)


def _returns_to(git_dir: Path, branch: str) -> bool:
    files = [git_dir / name for name in RETURN_ADDRESSES]
    lines = {line for file in files if file.exists() for line in os.fsdecode(file.read_bytes()).split("\n")}
    return not lines.isdisjoint([branch, ref(branch)])


def obstacle(git: Git, checkout: Checkout, base: str, old: str, new: str) -> InTheWay | None:
    """Reads only, and takes none of git's locks."""
    folder, lock = checkout.folder, checkout.git_dir / "index.lock"
    if not (folder / ".git").exists():
        fix = "Bring it back, or run `git worktree prune`."
        return InTheWay(f"{base} is checked out in {folder}, which is missing. {fix}")
    if operation := operation_in(checkout.git_dir):
        return InTheWay(
            f"{base} cannot move while {operation} is in progress in {folder}. Finish or abort it."
        )
    if lock.exists():
        return InTheWay(f"Git is busy in {folder}. If no git program is running there, delete {lock}.")
    if files := _endangered(git.at(folder), changed_paths(git, old, new)):
        return InTheWay(
            f"Merging into {base} would overwrite your work in {folder}: {listing(files)}. "
            "Commit, stash or move it.",
            sorted(map(shown, files)),
        )
    return None


def _parents(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents][:-1]


def _endangered(git: Git, incoming: dict[str, str]) -> set[str]:
    added = [path for path, letter in incoming.items() if letter == "A"]
    needed_folders = {parent for path in added for parent in _parents(path)}
    files = {
        change.path
        for change in read_status(git, untracked=False).changes
        if change.unmerged
        or change.path in needed_folders
        or not incoming.keys().isdisjoint([change.path, *_parents(change.path)])
    }
    # Whatever is on disk where the commit adds something, and is not git's to delete: ignored files too.
    for path in needed_folders - incoming.keys():
        if (git.folder / path).is_symlink() or (git.folder / path).is_file():
            files.add(path)
    # Git would also wipe a submodule that turns into a file.
    emptied = [path for path, letter in incoming.items() if letter == "T" and _is_folder(git.folder / path)]
    deleted = {path.casefold(): git.folder / path for path, letter in incoming.items() if letter == "D"}
    for path in added + emptied:
        if all(_is_folder(git.folder / parent) for parent in _parents(path)):
            files.update(_strangers(git.folder, path, incoming, deleted.get(path.casefold())))
    return files.union(_hidden_edits(git, incoming))


def _is_folder(place: Path) -> bool:
    return place.is_dir() and not place.is_symlink()


def _strangers(root: Path, path: str, incoming: dict[str, str], twin: Path | None) -> list[str]:
    """`twin` is a deleted file with the same name but for case, which on some disks is the same file."""
    place = root / path
    if _is_folder(place):
        inside = (each for each in place.rglob("*") if not _is_folder(each))
        return [name for each in inside if incoming.get(name := str(each.relative_to(root))) != "D"]
    renamed = twin and twin.exists() and place.exists() and twin.samefile(place)
    return [path] if os.path.lexists(place) and not renamed else []


def _hidden_edits(git: Git, incoming: dict[str, str]) -> list[str]:
    """Edits to files marked skip-worktree or assume-unchanged, which `status` does not look at."""
    hidden = (each for each in git.index(incoming) if each.flag != "H" and (git.folder / each.path).is_file())
    return [each.path for each in hidden if git.run("hash-object", "--", each.path).text != each.blob]


def _head(git: Git) -> str:
    return git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).text


def fast_forward(git: Git, checkout: Checkout, base: str, new: str) -> None:
    git = git.at(checkout.folder).configured({f"branch.{base}.mergeOptions": ""})
    left = f"{checkout.folder} left {base} while Timon was merging"
    # As late as can be, and again afterwards: `merge` moves whichever branch is checked out.
    if _head(git) != ref(base):
        raise BaseMoved(f"{left}.")
    output = git.run("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", new, ok=None)
    if not output.code and is_ancestor(git, new, ref(base)):
        return
    if not output.code:
        before = git.run("rev-parse", "ORIG_HEAD").text
        raise GitError(
            f"{left}, so {_head(git).removeprefix('refs/heads/') or 'HEAD'} was fast-forwarded in its place. "
            f"To undo that, run `git reset --keep {before[:12]}` there. Then retry."
        )
    if _head(git) != ref(base):
        raise BaseMoved(f"{left}.")
    if "index.lock" in output.errors:
        raise InTheWay(f"Git is busy in {checkout.folder}.")
    raise output.failure()
