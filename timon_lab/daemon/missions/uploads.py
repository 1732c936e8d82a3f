"""Files too large for a request, sent in pieces and then attached to messages."""

import hashlib
import os
import shutil
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from timon_lab.daemon.core.clock import new_id
from timon_lab.home import Home
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import UPLOAD_BYTES, Upload

UNUSED_SECONDS = 24 * 3600
# File systems allow a file only so many.
MOST_LINKS = 30_000


@dataclass
class _Held:
    digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)
    size: int = 0
    used_at: float = field(default_factory=time.monotonic)
    attached: bool = False


class Uploads:
    """Its methods use the disk, so call them off the event loop."""

    def __init__(self, home: Home) -> None:
        self._folder = home.root / ".uploads"
        self._held: dict[str, _Held] = {}
        self._linking = threading.Lock()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def append(self, upload_id: str | None, content: bytes) -> Upload:
        if upload_id is None:
            self._drop_unused()
            self._folder.mkdir(exist_ok=True)
            self._held[upload_id := new_id()] = _Held()
        held = self._find(upload_id)
        if held.attached:
            raise TimonError("conflict", "This upload was attached already. Start another.")
        if held.size + len(content) > UPLOAD_BYTES:
            raise TimonError("quota", f"A file has {UPLOAD_BYTES / 1e9:g} GB at most. Name its path instead.")
        with (self._folder / upload_id).open("ab") as file:
            file.write(content)
        held.digest.update(content)
        held.size += len(content)
        return Upload(id=upload_id, size=held.size)

    def digest(self, upload_id: str) -> str:
        return self._find(upload_id).digest.hexdigest()

    def attach(self, upload_id: str, path: Path) -> None:
        """As a read-only link, so that the rows of a map share one copy."""
        self._find(upload_id).attached = True
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._linking:
            if (shared := self._folder / upload_id).stat().st_nlink >= MOST_LINKS:
                Path(shutil.copy(shared, shared.with_suffix(".next"))).replace(shared)
            os.link(shared, path)
        path.chmod(0o400)

    def drop(self, upload_id: str) -> None:
        if self._held.pop(upload_id, None):
            (self._folder / upload_id).unlink(missing_ok=True)

    def _find(self, upload_id: str) -> _Held:
        if (held := self._held.get(upload_id)) is None:
            raise TimonError("not_found", "The data is gone, as it is after a restart. Send it again.")
        held.used_at = time.monotonic()
        return held

    def _drop_unused(self) -> None:
        for upload_id, held in list(self._held.items()):
            if time.monotonic() - held.used_at > UNUSED_SECONDS:
                self.drop(upload_id)
