"""A task's files, which each of its agents gets with its first message."""

import base64
import mimetypes
from pathlib import Path

from timon_lab.daemon.missions.messages import ATTACHED_BYTES, ATTACHMENTS, decoded
from timon_lab.home import Home, write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Attachment

from .work import Work


def file_of(home: Home, task: Work, name: str) -> Path:
    if not name.isprintable() or set(name) & set("/\\") or name.strip(". ") == "" or len(name.encode()) > 200:
        raise TimonError("invalid", f"{name!r} is not a file's name. Give a short one, without folders.")
    return home.task(task.id) / "files" / name


def keep(home: Home, task: Work, files: dict[str, str]) -> list[str]:
    """Saves base64 contents by name, and returns the names of all the task's files."""
    contents = {file_of(home, task, name): decoded(data, name) for name, data in files.items()}
    kept = [path for name in task.attachments if (path := file_of(home, task, name)) not in contents]
    size = sum(map(len, contents.values())) + sum(path.stat().st_size for path in kept)
    if len(kept) + len(contents) > ATTACHMENTS or size > ATTACHED_BYTES:
        raise TimonError(
            "quota", f"A task takes {ATTACHMENTS} attachments and 20 MB at most. Name their paths instead."
        )
    for path, content in contents.items():
        write_atomically(path, content)
    return [path.name for path in (*kept, *contents)]


def read(home: Home, task: Work, name: str) -> Attachment:
    data = base64.b64encode(file_of(home, task, name).read_bytes()).decode()
    return Attachment(name=name, media_type=mimetypes.guess_type(name)[0] or "text/plain", data=data)
