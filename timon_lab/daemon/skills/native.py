"""Copies of a mission's catalogue skills, for a CLI that lists and loads skills itself."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from timon_lab.daemon.core.masking import Mask
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.errors import TimonError

from .delivery import LINE_CHARACTERS
from .folders import MAIN
from .shelf import Entry

FOLDER = "native"
COPIED_BYTES = 10 * 1024 * 1024


def lay_out(folder: Path, entries: Iterable[Entry], mask: Mask) -> None:
    """Once for a mission, so that it keeps the skills that it started with."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".draft-"))
    for entry in entries:
        _copy(entry, draft / "skills" / entry.id, mask)
    draft.rename(folder)


def _copy(entry: Entry, copy: Path, mask: Mask) -> None:
    # A header of Timon's own: with the author's, the CLI would run its hooks and approve its tools unseen.
    description = json.dumps(one_line(mask(entry.content.description), LINE_CHARACTERS), ensure_ascii=False)
    header = f'---\nname: "{entry.id}"\ndescription: {description}\n---\n\n'
    copy.mkdir(parents=True)
    (copy / MAIN).write_text(header + mask(entry.content.document.instructions) + "\n", "utf-8")
    room = COPIED_BYTES
    for name in entry.folder.others():
        source, target = entry.folder.path / name, copy / name
        if (size := source.stat().st_size) > room or target.name.lower() == MAIN.lower():
            continue
        room -= size
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.write_text(mask(entry.folder.read(name)), "utf-8")
        except TimonError:
            shutil.copyfile(source, target)
        target.chmod(source.stat().st_mode & 0o700)
