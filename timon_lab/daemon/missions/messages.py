"""What is sent to an agent: a message with its attachments, or a recap of a conversation it has lost."""

import base64
import binascii
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from timon_lab.daemon.backends.contract import Image
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.wording import backticks
from timon_lab.home import write_atomically
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import Offer
from timon_lab.model.missions import Attachment, Caching
from timon_lab.model.transcript import Part, TextPart, ToolPart, UserPart

from .results import result_request
from .uploads import Uploads

MESSAGE_CHARACTERS = 1_000_000
ATTACHED_BYTES = 20_000_000
ATTACHMENTS = 20
IMAGE_BYTES = 5_000_000
RECAP_CHARACTERS = 100_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
TABLE_TYPES = (".parquet", ".csv", ".tsv")


@dataclass(frozen=True)
class Message:
    text: str
    sender: str
    attachments: list[str] = field(default_factory=list)
    appendix: str = ""
    """What the attachments add to the text that the agent reads."""
    images: tuple[Image, ...] = ()
    unattended: bool = False
    """Nobody is there to answer cards."""
    kernel_id: str | None = None
    """The kernel in which a cell waits for this turn."""
    output_schema: dict[str, Any] | None = None
    offer: Offer = field(default_factory=Offer)
    cache_key: str | None = None
    """Under which the finished turn is cached."""
    files: int = 0
    """How many attachments the agent can only reach by their paths."""
    enclosure: str = ""
    """Sent after all the rest, and left out of the record."""

    def out_of_reach(self, backend: Backend) -> str | None:
        """A warning, if the backend cannot use all that comes with the message."""
        can, lost = backend.capabilities, []
        if self.files and not can.files:
            lost.append("read attached files or tables")
        if (self.offer.functions or self.offer.kernel) and not can.tools:
            lost.append("call the notebook's functions")
        fix = "Put what it needs in the message, or use a backend with tools."
        return f"{backend.title} cannot {' or '.join(lost)}. {fix}" if lost else None


@dataclass(frozen=True)
class Order:
    """A message as its sender gave it."""

    text: str
    attachments: Sequence[Attachment] = ()
    unattended: bool = False
    kernel_id: str | None = None
    output_schema: dict[str, Any] | None = None
    offer: Offer = field(default_factory=Offer)
    cache: Caching = "off"
    variant: str = ""
    """Tells apart orders that are the same and want a reply each."""

    def __post_init__(self) -> None:
        attachments = self.attachments
        if not self.text.strip() and not attachments:
            raise TimonError("invalid", "The message is empty. Write what the agent should do.")
        pasted = sum(len(each.text or "") + len(each.note or "") for each in attachments)
        if len(self.text) + pasted > MESSAGE_CHARACTERS:
            raise TimonError(
                "quota", f"A message has {MESSAGE_CHARACTERS:,} characters at most. Attach it as a file."
            )
        if (
            len(attachments) > ATTACHMENTS
            or sum(len(each.data or "") for each in attachments) * 3 // 4 > ATTACHED_BYTES
        ):
            raise TimonError(
                "quota",
                f"A message takes {ATTACHMENTS} attachments and 20 MB at most. Name their paths instead.",
            )
        for each in attachments:
            if [each.text, each.data, each.upload].count(None) != 2:
                raise TimonError(
                    "invalid", f"Give the attachment {each.name!r} either `text` or `data`, or an `upload`."
                )
        if self.cache != "off" and self.offer.kernel:
            raise TimonError(
                "invalid",
                "cache=True cannot go with kernel=True: a recorded reply would not run the agent's code. "
                "Pass what it needs with data= and tools=.",
            )


def decoded(data: str, name: str) -> bytes:
    try:
        return base64.b64decode(data, validate=True)
    except (binascii.Error, ValueError):
        raise TimonError("invalid", f"The `data` of {name!r} must be base64.") from None


def compose(order: Order, sender: str, scratch: Path, uploads: Uploads) -> Message:
    """Saves the order's files in the mission's scratch folder."""
    request = "" if order.output_schema is None else result_request(order.output_schema)
    contents = [decoded(each.data or "", each.name) for each in order.attachments]
    appendix, images = "", []
    for attachment, content in zip(order.attachments, contents, strict=True):
        if attachment.text is not None:
            appendix += f"\n\nAttached, {attachment.name}:\n{_fenced(attachment.text)}"
            continue
        path = scratch / new_id() / (re.sub(r"[^\w.-]+", "_", attachment.name)[-60:].strip(".") or "file")
        if attachment.upload is None:
            write_atomically(path, content)
        else:
            uploads.attach(attachment.upload, path)
        appendix += f"\n\nAttached file: {path}"
        if path.suffix.lower() in TABLE_TYPES:
            appendix += f'\nThe tool `data_query` reads all of it with SQL, as the table "{path.stem}".'
            appendix += "" if path.suffix.lower() == ".parquet" else " Its dates are text, as typed."
        if attachment.note:
            appendix += f"\n{_fenced(attachment.note)}"
        if attachment.media_type.lower() in IMAGE_TYPES and not (attachment.upload and _too_large(path)):
            images.append(Image(attachment.media_type.lower(), path))
    return Message(
        order.text,
        sender,
        [each.name for each in order.attachments],
        appendix + request,
        tuple(images),
        order.unattended,
        order.kernel_id,
        order.output_schema,
        order.offer,
        files=sum(each.text is None for each in order.attachments) - len(images),
    )


def _too_large(image: Path) -> bool:
    """Providers refuse it inside a message, but the agent can still open the file."""
    return image.stat().st_size > IMAGE_BYTES


def _fenced(text: str) -> str:
    fence = backticks(text, 3)
    return f"{fence}\n{text}\n{fence}"


def record_of(parts: Sequence[Part]) -> str:
    """The recorded conversation in a code block, or nothing if there was none."""
    lines = []
    for part in parts:
        if isinstance(part, UserPart):
            lines.append(f"User: {part.text}{part.appendix}")
        elif isinstance(part, TextPart) and part.kind == "text":
            lines.append(f"You: {part.text}")
        elif isinstance(part, ToolPart):
            lines.append(f"Your tool call, {part.call.status}: {part.call.title or part.call.tool}")
    if not lines:
        return ""
    history = "\n\n".join(lines)
    if len(history) > RECAP_CHARACTERS:
        history = "[Earlier messages are left out.]\n" + history[-RECAP_CHARACTERS:]
    return _fenced(history)


def recap(parts: Sequence[Part]) -> str:
    """To put before a message."""
    record = record_of(parts)
    return record and (
        "This conversation began in an earlier process. Here is its record, for context only: "
        f"do not redo what it asks.\n\n{record}\n\nThe new message:\n\n"
    )
