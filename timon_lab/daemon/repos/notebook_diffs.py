"""Which cells of a notebook changed, and how. Outputs, counts and metadata are not looked at."""

from difflib import SequenceMatcher
from typing import Literal

from timon_lab.model.diffs import CellDiff, DiffLine, Hunk

from .notebook_cells import Cell, content_of, match, source_of


def diff_cells(old: list[Cell], new: list[Cell]) -> list[CellDiff]:
    pairs = match(old, new)
    order = [pairs[place] for place in sorted(pairs)]
    blocks = SequenceMatcher(None, sorted(order), order, autojunk=False).get_matching_blocks()
    in_place = {was for _, start, size in blocks for was in order[start : start + size]}
    deleted, cells = sorted(set(range(len(old))).difference(order)), []
    for place, cell in enumerate(new):
        was = pairs.get(place)
        while deleted and was in in_place and was is not None and deleted[0] < was:
            cells.append(_cell("deleted", deleted[0], old[deleted.pop(0)], None))
        if was is None:
            cells.append(_cell("added", place, None, cell))
        elif content_of(old[was]) != content_of(cell):
            cells.append(_cell("modified", place, old[was], cell))
        elif was not in in_place:
            cells.append(_cell("moved", place, cell, cell))
    return cells + [_cell("deleted", was, old[was], None) for was in deleted]


def _lines(cell: Cell | None) -> list[str]:
    text = source_of(cell).encode(errors="replace").decode() if cell else ""
    return [line.removesuffix("\r") for line in text.split("\n")] if text else []


def _cell(
    change: Literal["added", "modified", "deleted", "moved"], place: int, old: Cell | None, new: Cell | None
) -> CellDiff:
    before, after, hunks = _lines(old), _lines(new), []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes() if before != after else ():
        lines = []
        for tag, i, i_end, j, j_end in group:
            if tag == "equal":
                same = range(i, i_end)
                lines += [DiffLine(kind="same", old=n + 1, new=n - i + j + 1, text=before[n]) for n in same]
            else:
                lines += [DiffLine(kind="removed", old=n + 1, text=before[n]) for n in range(i, i_end)]
                lines += [DiffLine(kind="added", new=n + 1, text=after[n]) for n in range(j, j_end)]
        hunks.append(Hunk(lines=lines))
    cell = new or old or {}
    return CellDiff(
        change=change, number=place + 1, cell_id=cell.get("id"), cell_type=cell["cell_type"], hunks=hunks
    )
