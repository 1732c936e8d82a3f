"""What a sandbox may write of a repository: enough for a commit on its worktree's branch."""

import os
from contextlib import suppress
from pathlib import Path

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.repos.checkouts import git_dir_of, linked_worktrees
from timon_lab.daemon.repos.tampering import mark_sandboxed, sandbox_obstacle

from .mounts import Mounts, real

NESTED = (".git", "*/.git", "*/*/.git")
HEADS = "refs/heads/"


def mount_repository(mounts: Mounts, folder: Path) -> None:
    """`folder` is writable already."""
    for pattern in NESTED:
        mounts.protect(*folder.glob(pattern))
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if top is None:
        return
    mounts.reveal(top)
    if (git_dir := _own_git_dir(mounts, top)) is None:
        # In a main checkout, the index's lock is a file beside the configuration: all stays read-only.
        return
    common = git_dir.parents[1]
    if obstacle := sandbox_obstacle(common):
        raise Interrupted("crashed", obstacle)
    mounts.reveal(common.parent, common)
    mark_sandboxed(git_dir)
    _open(mounts, git_dir)
    _open(mounts, common / "objects")
    # Git would follow any of these to another configuration, or another branch.
    (git_dir / "modules").mkdir(exist_ok=True)
    (git_dir / "config.worktree").touch()
    mounts.protect(
        *(git_dir / name for name in ("HEAD", "commondir", "gitdir", "config.worktree", "modules"))
    )
    mounts.protect(*git_dir.glob("timon-*"), common / "objects/info", common / "objects/pack")
    if (common / "lfs").is_dir():
        _open(mounts, common / "lfs")
    head = os.fsdecode((git_dir / "HEAD").read_bytes()).strip()
    if head.startswith(f"ref: {HEADS}"):
        _open_branch(mounts, common, head.removeprefix("ref: "))


def _own_git_dir(mounts: Mounts, top: Path) -> Path | None:
    """Of a linked worktree, if a repository that the agent cannot write says that it is one."""
    git_dir = git_dir_of(top) if (top / ".git").is_file() else None
    if git_dir is None or git_dir.parent.name != "worktrees":
        return None
    common = git_dir.parents[1]
    trusted = mounts.at(common) in ("read", "private") and linked_worktrees(common).get(top) == git_dir
    return git_dir if trusted else None


def _open(mounts: Mounts, folder: Path) -> None:
    if real(folder) == folder:
        folder.mkdir(parents=True, exist_ok=True)
        mounts.put("write", folder)


def _open_branch(mounts: Mounts, common: Path, ref: str) -> None:
    """Git moves a branch by renaming a file beside it, so its folder is opened and the rest of it closed."""
    for own in (common / ref, common / "logs" / ref):
        _open(mounts, own.parent)
    _unpack_neighbours(common, ref)
    for own in (common / ref, common / "logs" / ref):
        mounts.protect(*(each for each in own.parent.glob("*") if each != own and each.suffix != ".lock"))


def _unpack_neighbours(common: Path, ref: str) -> None:
    """A branch that is only in packed-refs has no file to close, and a new file would outrank it."""
    packed, folder = common / "packed-refs", ref.rpartition("/")[0] + "/"
    for line in os.fsdecode(packed.read_bytes()).splitlines() if packed.exists() else ():
        commit, _, name = line.partition(" ")
        file = common / name
        if name.startswith(folder) and real(file) == file and not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError), file.open("x") as loose:
                loose.write(f"{commit}\n")
