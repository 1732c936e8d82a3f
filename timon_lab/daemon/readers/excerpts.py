"""The lines of a file that a reader is shown."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from timon_lab.daemon.backends.reading import SEEN_NOT_READ, SNIFFED_BYTES
from timon_lab.model.errors import TimonError

# With the line numbers. It leaves room in a context of 128,000 tokens.
MOST_BYTES = 400_000
PIECE = 1 << 16


@dataclass(frozen=True)
class Excerpt:
    text: str
    """Each line after its number and a tab."""
    first_line: int
    last_line: int


def _encoding(file: Path) -> str:
    if not file.is_file():
        problem = "is a folder, or no ordinary file" if file.exists() else "does not exist"
        raise TimonError("not_found", f"{file} {problem}. Give the path of one text file.")
    with file.open("rb") as content:
        start = content.read(SNIFFED_BYTES)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in start or file.suffix.lower() in SEEN_NOT_READ:
        raise TimonError("invalid", f"{file} is not text, and the reader takes only text. Open it yourself.")
    return "utf-8-sig"


def _pieces(content: TextIO) -> Iterator[tuple[int, str]]:
    """With the number of their line. One line can be larger than the memory."""
    number = 1
    while piece := content.readline(PIECE):
        yield number, piece
        number += piece.endswith("\n")


def _too_large(file: Path, first_line: int, overflowing: int) -> TimonError:
    size = f"{file} has {file.stat().st_size // 1000:,} KB, and the reader takes {MOST_BYTES // 1000} KB."
    if overflowing == first_line:
        return TimonError("quota", f"{size} Line {first_line} alone is longer. Search the file instead.")
    return TimonError(
        "quota",
        f"{size} Ask about a part: first_line={first_line} with last_line={overflowing - 1} fits. "
        "Or search the file first, to find the part that matters.",
    )


def excerpt(file: Path, first_line: int = 1, last_line: int | None = None) -> Excerpt:
    if last_line is not None and last_line < first_line:
        raise TimonError("invalid", f"last_line ({last_line}) is before first_line ({first_line}).")
    taken: list[str] = []
    size = seen = 0
    with file.open(encoding=_encoding(file), errors="replace") as content:
        for number, piece in _pieces(content):
            if last_line is not None and number > last_line:
                break
            if number >= first_line:
                taken.append(piece if number == seen else f"{number}\t{piece}")
                if (size := size + len(taken[-1].encode())) > MOST_BYTES:
                    raise _too_large(file, first_line, number)
            seen = number
    if not taken:
        fix = f"ends at line {seen}. Give a first_line up to that" if seen else "is empty"
        raise TimonError("invalid", f"{file} {fix}.")
    return Excerpt("".join(taken).removesuffix("\n"), first_line, seen)
