"""What is sent to an agent: a message with its attachments, or a recap of a conversation it has lost."""

import base64
import binascii
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from timon_lab.daemon.backends.contract import Image
from timon_lab.daemon.core.clock import new_id
from timon_lab.home import write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Attachment
from timon_lab.model.transcript import Part, TextPart, ToolPart, UserPart

MESSAGE_CHARACTERS = 1_000_000
ATTACHED_BYTES = 20_000_000
ATTACHMENTS = 20
RECAP_CHARACTERS = 100_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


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


def compose(
    text: str, sender: str, attachments: Sequence[Attachment], scratch: Path, unattended: bool
) -> Message:
    """Checks a message, and saves its files in the mission's scratch folder."""
    if not text.strip() and not attachments:
        raise TimonError("invalid", "The message is empty. Write what the agent should do.")
    if len(text) + sum(len(each.text or "") for each in attachments) > MESSAGE_CHARACTERS:
        raise TimonError(
            "quota", f"A message has {MESSAGE_CHARACTERS:,} characters at most. Attach it as a file."
        )
    if (
        len(attachments) > ATTACHMENTS
        or sum(len(each.data or "") for each in attachments) * 3 // 4 > ATTACHED_BYTES
    ):
        raise TimonError(
            "quota",
            f"A message takes {ATTACHMENTS} attachments and 20 MB at most. Name the files' paths instead.",
        )
    contents = [_content(each) for each in attachments]
    appendix, images = "", []
    for attachment, content in zip(attachments, contents, strict=True):
        if isinstance(content, str):
            appendix += f"\n\nAttached, {attachment.name}:\n{_fenced(content)}"
            continue
        path = scratch / new_id() / (re.sub(r"[^\w.-]+", "_", attachment.name)[-60:].strip(".") or "file")
        write_atomically(path, content)
        appendix += f"\n\nAttached file: {path}"
        if attachment.media_type.lower() in IMAGE_TYPES:
            images.append(Image(attachment.media_type.lower(), path))
    return Message(text, sender, [each.name for each in attachments], appendix, tuple(images), unattended)


def _content(attachment: Attachment) -> str | bytes:
    if (attachment.text is None) == (attachment.data is None):
        raise TimonError("invalid", f"Give the attachment {attachment.name!r} either `text` or `data`.")
    if attachment.text is not None:
        return attachment.text
    try:
        return base64.b64decode(attachment.data or "", validate=True)
    except (binascii.Error, ValueError):
        raise TimonError("invalid", f"The `data` of {attachment.name!r} must be base64.") from None


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}\n{text}\n{fence}"


def recap(parts: Sequence[Part]) -> str:
    """The recorded conversation as text to put before a message, or nothing if there was none."""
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
    return (
        "This conversation began in an earlier process. Here is its record, for context only: "
        f"do not redo what it asks.\n\n{_fenced(history)}\n\nThe new message:\n\n"
    )
