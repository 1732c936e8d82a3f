"""What changed in a folder that is not in git, judged by each file's size and time."""

import itertools
import json
from pathlib import Path

from timon_lab.home import write_atomically
from timon_lab.model.diffs import Diff, FileChangeKind, FileDiff

from .diffs import MOST_FILES
from .git import shown
from .status import files_under, signature
from .steps import threaded

MOST_WATCHED = 20_000


def _scan(folder: Path, file: Path) -> dict[str, str] | None:
    paths = list(itertools.islice(files_under(folder), MOST_WATCHED + 1))
    if len(paths) > MOST_WATCHED:
        return None
    return {path: signature(folder / path) for path in paths if folder / path != file}


@threaded
def take(folder: Path, file: Path) -> None:
    """Keeps a snapshot that `file` already holds, so that a repeated start does not hide changes."""
    if not file.exists():
        write_atomically(file, json.dumps(_scan(folder, file)))


@threaded
def changed_since(folder: Path, file: Path) -> Diff | None:
    """None if it cannot be told: there is no snapshot, or more than `MOST_WATCHED` files."""
    before = json.loads(file.read_text()) if file.exists() else None
    if before is None or (now := _scan(folder, file)) is None:
        return None
    changed = sorted(path for path in before | now if before.get(path) != now.get(path))

    def kind(path: str) -> FileChangeKind:
        return "added" if path not in before else "modified" if path in now else "deleted"

    note = "The folder is not in git, so no lines are shown."
    if len(changed) > MOST_FILES:
        note += f" Only the first {MOST_FILES} of {len(changed)} files are listed."
    files = [FileDiff(path=shown(path), change=kind(path)) for path in changed[:MOST_FILES]]
    return Diff(files=files, note=note if files else None)
