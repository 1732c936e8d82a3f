"""Cells and their outputs as text and pictures, in portions that fit a model's context."""

import base64
import re
from typing import Any

from timon_lab.model.notebooks import Cell, NotebookContents, Snapshot, StoredCell
from timon_lab.model.tools import Picture

from .cells import Place, position
from .files import joined

PAGE_CHARACTERS = 40_000
SOURCE_CHARACTERS = 40_000
BRIEF_OUTPUT = 2_000
LONG_OUTPUT = 16_000
CELL_OVERHEAD = 100
PICTURES = 6
# In base64. Model providers refuse more.
PICTURE_CHARACTERS = 5_000_000
SIGNATURES = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8", "image/gif": b"GIF8", "image/webp": b"RIFF"}
TEXT_TYPES = ("text/markdown", "text/latex", "text/plain", "text/html")
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
BARE_OBJECT = re.compile(r"<[\w.]+ (object|at 0x\w+)[^<>]*>")


def _picture(data: dict[str, Any], pictures: list[Picture]) -> str | None:
    kind = next((each for each in SIGNATURES if each in data), None)
    if kind is None:
        return None
    encoded = "".join(joined(data[kind]).split())
    if len(encoded) > PICTURE_CHARACTERS:
        return "[a picture too large to show]"
    try:
        content = base64.b64decode(encoded, validate=True)
    except ValueError:
        content = b""
    # A provider that cannot decode a picture refuses the whole conversation from then on.
    true_kind = next((each for each, start in SIGNATURES.items() if content.startswith(start)), None)
    if true_kind is None:
        return "[a damaged picture]"
    if len(pictures) >= PICTURES:
        return f"[a picture, left out: a call shows {PICTURES}]"
    pictures.append(Picture(media_type=true_kind, data=encoded))
    return f"[picture {len(pictures)}]"


def _text(output: dict[str, Any], pictures: list[Picture]) -> str:
    if output.get("output_type") == "error":
        lines = output.get("traceback") or [f"{output.get('ename')}: {output.get('evalue')}"]
        return "\n".join(map(joined, lines if isinstance(lines, list) else [lines]))
    if not isinstance(data := output.get("data"), dict):
        return joined(output.get("text", ""))
    if picture := _picture(data, pictures):
        return picture
    texts = [joined(data[kind]) for kind in TEXT_TYPES if kind in data]
    telling = [text for text in texts if not BARE_OBJECT.fullmatch(text)]
    return next(iter(telling or texts), joined(f"[output of type {', '.join(data)}]"))


def _as_displayed(text: str) -> str:
    """A progress bar redraws its line with carriage returns."""
    lines = TERMINAL_CODES.sub("", text).removesuffix("\n").split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def output_text(cell: StoredCell, pictures: list[Picture], limit: int = LONG_OUTPUT, offset: int = 0) -> str:
    """Adds the cell's pictures to `pictures`. Of a long text it keeps the end too, where an error is."""
    text = "\n".join(_as_displayed(_text(each, pictures)) for each in cell.outputs or [])[offset:]
    if len(text) <= limit:
        return text
    head, tail = limit * 3 // 4, limit // 4
    hint = f"read with cell={cell.id!r} and offset={offset + head} for them"
    return f"{text[:head]}\n[cut: {len(text) - head - tail:,} characters; {hint}]\n{text[-tail:]}"


def source_text(cell: StoredCell) -> str:
    if (rest := len(cell.source) - SOURCE_CHARACTERS) <= 0:
        return cell.source
    return f"{cell.source[:SOURCE_CHARACTERS]}\n[cut: {rest:,} more characters]"


def _shown(cell: StoredCell, index: int, output: str) -> Cell:
    return Cell(
        id=cell.id,
        number=index + 1,
        type=cell.type,
        source=source_text(cell),
        execution_count=cell.execution_count,
        output=output,
    )


def _contents(
    place: Place, snapshot: Snapshot, cells: list[Cell], pictures: list[Picture], rest: str | None = None
) -> NotebookContents:
    return NotebookContents(
        path=str(place.path),
        language=snapshot.language,
        cell_count=len(snapshot.cells),
        cells=cells,
        pictures=pictures,
        next=rest,
    )


def one_cell(place: Place, snapshot: Snapshot, cell_id: str, offset: int) -> NotebookContents:
    index, pictures = position(snapshot, cell_id), list[Picture]()
    output = output_text(snapshot.cells[index], pictures, offset=offset)
    return _contents(place, snapshot, [_shown(snapshot.cells[index], index, output)], pictures)


def many_cells(place: Place, snapshot: Snapshot, start: str | None) -> NotebookContents:
    cells, pictures, room = list[Cell](), list[Picture](), PAGE_CHARACTERS
    first = position(snapshot, start) if start else 0
    for index, stored in enumerate(snapshot.cells[first:], first):
        with_its_own = [*pictures]
        cell = _shown(stored, index, output_text(stored, with_its_own, BRIEF_OUTPUT))
        room -= len(cell.source) + len(cell.output) + CELL_OVERHEAD
        crowded = len(with_its_own) >= PICTURES and len(pictures) + _picture_count(stored) > PICTURES
        if cells and (room < 0 or crowded or stored.outputs is None):
            return _contents(place, snapshot, cells, pictures, stored.id)
        cells.append(cell)
        pictures = with_its_own
    return _contents(place, snapshot, cells, pictures)


def _picture_count(cell: StoredCell) -> int:
    own: list[Picture] = []
    output_text(cell, own)
    return len(own)
