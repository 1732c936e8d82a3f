"""Pictures of agents and projects, each stored once under a version made from its bytes."""

import base64
import hashlib
import re
from typing import Annotated

from timon_lab.daemon.store.database import Connection, Store
from timon_lab.model.agents import Portrait
from timon_lab.model.errors import TimonError

PICTURE_BYTES = 2 * 1024 * 1024
InlineBytes = Annotated[str, "binary"]
"""Base64 on the wire. The Python clients take bytes, and the CLI a file."""
# No SVG: it can hold scripts, and load what it likes.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n....IHDR",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBPVP8",
    "image/avif": rb"....ftypavi[fs]",
}


def decode_picture(data: str) -> tuple[str, bytes]:
    """Its media type and bytes."""
    too_large = TimonError("invalid", "The picture is over 2 MB. Scale it down: 256 pixels across is plenty.")
    if len(data) > 2 * PICTURE_BYTES:
        raise too_large
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise TimonError("invalid", "Send the picture's own bytes, as base64, not a URL or a path.") from None
    if len(content) > PICTURE_BYTES:
        raise too_large
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return media_type, content
    raise TimonError("invalid", "These are not the bytes of a PNG, JPEG, GIF, WebP or AVIF image. Send one.")


def drop_unused_pictures(connection: Connection, versions: list[str]) -> None:
    """Those of `versions` that no project has, and no agent could get back from its history."""
    connection.execute(
        "DELETE FROM store.pictures WHERE version IN (SELECT unnest(?::TEXT[]) EXCEPT"
        " SELECT settings ->> 'picture'"
        " FROM (SELECT settings FROM store.agent_history UNION ALL SELECT settings FROM store.projects))",
        [versions],
    )


class Pictures:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def keep(self, data: str) -> str:
        """Returns its version."""
        media_type, content = decode_picture(data)
        version = hashlib.sha256(content).hexdigest()[:16]
        await self._store.execute(
            "INSERT OR IGNORE INTO store.pictures VALUES (?, ?, ?)", [version, media_type, content]
        )
        return version

    async def get(self, version: str | None, whose: str) -> Portrait:
        for row in await self._store.rows("FROM store.pictures WHERE version = ?", [version]):
            return Portrait(**row | {"data": base64.b64encode(row["data"]).decode()})
        raise TimonError("not_found", f"{whose} has no picture.")
