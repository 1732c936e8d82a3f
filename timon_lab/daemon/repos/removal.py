"""Taking a worktree away without losing anything that someone made in it."""

import itertools
import json
import os
import shutil
import stat
from pathlib import Path

from .git import Git
from .history import ref
from .notes import Notes
from .private import outside_git
from .status import Change, files_under, signature


def _free(wanted: Path) -> Path:
    names = itertools.chain([wanted], (wanted.with_name(f"{wanted.name}.{n}") for n in itertools.count(2)))
    wanted.parent.mkdir(parents=True, exist_ok=True)
    return next(name for name in names if not os.path.lexists(name))


def move_into(file: Path, wanted: Path) -> None:
    """Never over another file."""
    shutil.move(file, _free(wanted))


def rescue_files(git: Git, notes: Notes, changed: list[str], trash: Path) -> None:
    """`changed` are tracked files with uncommitted work."""
    known = json.loads(notes.inventory.read_text()) if notes.inventory.exists() else {}
    made = [path for path in outside_git(git) if known.get(path) != signature(git.folder / path)]
    for path in dict.fromkeys(made + changed):
        if os.path.lexists(git.folder / path):
            move_into(git.folder / path, trash / path)


def set_aside(git: Git, changes: list[Change], trash: Path) -> list[str]:
    """Leaves these paths as they were committed. Returns those that were."""
    files = [each for each in changes if each.disk == "?" or not (git.folder / each.path).is_dir()]
    for each in files:
        if os.path.lexists(git.folder / each.path):
            move_into(git.folder / each.path, trash / each.path)
    git.update_index(
        "--force-remove", paths=[each.path for each in files if each.is_new and each.disk != "?"]
    )
    if tracked := [each.path for each in files if not each.is_new]:
        listed = b"\0".join(map(os.fsencode, tracked))
        git.run("checkout", "-q", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=listed)
    return tracked


def rescue_displaced(notes: Notes, trash: Path) -> None:
    for path in list(files_under(notes.displaced)):
        move_into(notes.displaced / path, trash / path)


def rescue_commits(git: Git, tips: list[str], base: str | None, trash: Path) -> None:
    """`tips` are names, since a bundle cannot hold a commit without one."""
    commits = [*tips, *([f"^{base}"] if base else []), "--"]
    if git.run("rev-list", "-1", *commits).text:
        git.run("bundle", "create", "-q", str(_free(trash.resolve() / "commits.bundle")), *commits)


def doomed(path: Path) -> Path:
    """A worktree is renamed before it is deleted, so that a crash never leaves half of one."""
    return path.with_name(f".{path.name}.removed")


def erase(path: Path) -> None:
    """A file, a link without what it leads to, or a folder."""
    if path.is_dir() and not path.is_symlink():
        delete(path)
    else:
        path.unlink(missing_ok=True)


def delete(folder: Path) -> None:
    if not folder.exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Some tools make their folders read-only.
        for parent, children, _ in os.walk(folder):
            for child in (Path(parent, name) for name in children):
                if not child.is_symlink():
                    child.chmod(stat.S_IRWXU)
        shutil.rmtree(folder)


def delete_branch(git: Git, branch: str, tip: str) -> None:
    """Fails if the branch has moved since it was found to be merged."""
    git.run("update-ref", "-d", ref(branch), tip)
