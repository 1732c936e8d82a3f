"""Putting a backup in the place of a home's contents, which become a backup in their turn.

All is unpacked and checked beside the home first. The exchange is then a row of renames, which the next
start finishes if they are cut short.
"""

import logging
import tempfile
from pathlib import Path

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.repos.removal import erase
from timon_lab.home import Home, write_atomically
from timon_lab.model.backups import Restoration
from timon_lab.model.errors import TimonError

from .archive import SUFFIX, described
from .contents import KEPT_IF_PRESENT, SET_ASIDE, has_left_out, is_content
from .packing import DRAFT, free_name, pack_at_rest, sync_folder
from .unpacking import unpack

log = logging.getLogger(__name__)


def _staged(home: Home) -> Path:
    """Holds `new`, `old` and `name`. `new` is renamed `arriving` once all that is old has left the home."""
    return home.root / ".restore"


def _to_replace(home: Home) -> list[Path]:
    return [
        each for each in home.root.iterdir() if is_content(each.name) and each.name not in KEPT_IF_PRESENT
    ]


def stage(home: Home, path: Path) -> Restoration:
    """Nothing in the home changes until `finish`."""
    if _staged(home).exists():
        raise TimonError("conflict", "Another restore waits for Timon to start. Restart the server first.")
    draft = Path(tempfile.mkdtemp(dir=home.root, prefix=f"{DRAFT}restore-"))
    try:
        for each in ("new", "old"):
            (draft / each).mkdir()
        unpack(path, home, draft / "new")
        replaced = free_name(home.backups, now(), "restore") if _to_replace(home) else None
        write_atomically(draft / "name", replaced or "")
        draft.rename(_staged(home))
    finally:
        erase(draft)
    return Restoration(backup=described(path), home=str(home.root), replaced=replaced)


def finish(home: Home) -> Path | None:
    """Does nothing unless a restore is staged. The caller holds the home, with its database closed.

    Returns where the home's former contents are.
    """
    staged = _staged(home)
    if not (staged / "name").exists():
        erase(staged)
        return None
    new, arriving, old = staged / "new", staged / "arriving", staged / "old"
    if new.exists():
        for each in _to_replace(home):
            each.rename(old / each.name)
        new.rename(arriving)
    for each in list(arriving.iterdir()):
        if not (each.name in KEPT_IF_PRESENT and (home.root / each.name).exists()):
            each.rename(home.root / each.name)
    sync_folder(home.root)
    name = (staged / "name").read_text()
    kept = _keep(home, old, name) if name and old.exists() else None
    (staged / "name").unlink()
    erase(staged)
    return kept


def _keep(home: Home, old: Path, name: str) -> Path:
    """As a backup. If that fails or lacks something, the folder itself stays."""
    try:
        packer = pack_at_rest(home, "restore", files_in=Home(old), name=name)
        has_link = any(each.is_symlink() for each in old.iterdir())
        if not (packer.manifest.unreadable or has_link or has_left_out(Home(old))):
            return home.backups / f"{name}{SUFFIX}"
    except Exception as error:
        log.warning("No backup could be made of what the restore replaced: %s", error)
    folder = old.rename(home.root / f".{SET_ASIDE}{name}")
    log.warning("What the restore replaced is in %s", folder)
    return folder


def restore_at_rest(home: Home, path: Path) -> Restoration:
    """With no daemon."""
    # First, so that a file which is plainly no backup makes no home.
    if problem := described(path).problem:
        raise TimonError("invalid", problem)
    home.create()
    if (lock := home.claim()) is None:
        if (owner := home.read_address()) and owner.problem:
            # Under a Hub, stopping that server would take the user's terminal with it.
            return stage(home, path).model_copy(update={"needs_restart": True})
        raise TimonError("conflict", f"A daemon is starting for {home.root}. Try again.")
    with lock:
        finish(home)
        restoration = stage(home, path)
        if (kept := finish(home)) and kept.is_dir():
            restoration.replaced = str(kept)
        return restoration


def clear_drafts(home: Home) -> None:
    """What a crash left of a backup or a restore."""
    for each in (*home.backups.glob(f"{DRAFT}*"), *home.root.glob(f"{DRAFT}restore-*")):
        erase(each)
    erase(home.database_copy.parent)
