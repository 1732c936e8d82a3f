"""Text as people save it, and as terminals show it."""

import io
import re
from pathlib import Path

from timon_lab.model.errors import TimonError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def decode(content: bytes, source: object) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise TimonError("invalid", f"{source} is not UTF-8 text. Save it with the UTF-8 encoding.")
    return text


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path)


def printable(text: str) -> str:
    """Control characters shown, not obeyed: an agent's text must not redraw a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def whole_characters(text: str) -> str:
    """JSON can carry the halves of a surrogate pair, and UTF-8 cannot. A lone half is replaced."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
