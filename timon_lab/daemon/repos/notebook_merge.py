"""A three-way merge of a notebook, in which only the cells' sources and order can conflict."""

import hashlib
import json
import tempfile
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from .git import Git
from .notebook_cells import Cell, Notebook, content_of, match, parse, source_of

OURS, THEIRS = "this branch", "incoming"
MISSING = object()
Cells = dict[Hashable, Cell]


def is_valid(content: bytes) -> bool:
    from nbformat.validator import iter_validate

    if (notebook := parse(content)) is None or notebook.get("nbformat") != 4:
        return False
    ids = [cell["id"] for cell in notebook["cells"] if "id" in cell]
    if len(set(ids)) < len(ids) or not isinstance(notebook.get("nbformat_minor"), int):
        return False
    return next(iter_validate(notebook), None) is None


def merge_notebooks(
    git: Git, base: bytes | None, ours: bytes | None, theirs: bytes | None
) -> tuple[bytes, bool] | None:
    """The notebook, and whether it is free of conflicts. None if a side is not a notebook."""
    old, mine, other = (parse(content or b"") for content in (base, ours, theirs))
    if mine is None or other is None:
        return None
    common: Cells = dict(enumerate(old["cells"] if old else []))
    left, right = _keyed(common, mine["cells"]), _keyed(common, other["cells"])
    order, trouble = _order(common, left, right)
    if old is None and list(left) != list(right):
        trouble = "Both sides made this notebook. The cells of both are below."
    cells, clean = [_note(trouble)] if trouble else [], not trouble
    for key in order:
        cell, agreed = _merge_cell(git, common.get(key), left.get(key), right.get(key))
        cells += [cell] if cell else []
        clean &= agreed
    merged: Notebook = _merge_values(old or {}, mine | {"cells": None}, other | {"cells": None})
    minors = [side.get("nbformat_minor") for side in (mine, other)]
    minor = max((each for each in minors if isinstance(each, int)), default=0)
    merged |= {"cells": _with_ids(cells, wanted=minor >= 5), "nbformat_minor": minor}
    text = json.dumps(merged, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace"), clean


def _keyed(common: Cells, cells: list[Cell]) -> Cells:
    """An old cell by its old place. A new one so that both sides adding the same cell add it once."""
    pairs, keyed, previous = match(list(common.values()), cells), {}, None
    for place, cell in enumerate(cells):
        key: Hashable = pairs.get(place, hash((previous, content_of(cell))).to_bytes(8, signed=True))
        keyed[key], previous = cell, key
    return keyed


def _order(common: Cells, left: Cells, right: Cells) -> tuple[list[Hashable], str | None]:
    old, mine, other = (
        [key for key in side if key in common and key in left and key in right]
        for side in (common, left, right)
    )
    lead, follower = (right, left) if mine == old else (left, right)
    order, place = list(lead), 0
    for key in follower:
        if key not in lead:
            # Where both add cells, each side's stay together.
            while place < len(order) and order[place] not in common and order[place] not in follower:
                place += 1
            order.insert(place, key)
        place = order.index(key) + 1
    agreed = old in (mine, other) or mine == other
    return order, None if agreed else "Both sides moved cells. They are in this branch's order."


def _merge_cell(
    git: Git, old: Cell | None, mine: Cell | None, other: Cell | None
) -> tuple[Cell | None, bool]:
    if mine is None or other is None:
        kept = mine or other
        if old is None or kept is None:
            return kept, True
        if content_of(kept) == content_of(old):
            return None, True
        text = source_of(kept).removesuffix("\n") + "\n"
        return _rewritten(kept, _marked(text if mine else "", text if other else "")), False
    # Outputs belong to a source, so they come whole from the side that the source comes from.
    if content_of(mine) == content_of(other):
        chosen, clean = other if old and mine.get("outputs") == old.get("outputs") else mine, True
    elif old and content_of(old) in (content_of(mine), content_of(other)):
        chosen, clean = other if content_of(old) == content_of(mine) else mine, True
    else:
        text, clean = _merge_text(git, source_of(old) if old else "", source_of(mine), source_of(other))
        chosen = _rewritten(other if old and old["cell_type"] == mine["cell_type"] else mine, text)
    merged = dict(chosen)
    for part in ("metadata", "attachments") if chosen["cell_type"] != "code" else ("metadata",):
        if value := _merge_values(*(side.get(part, {}) for side in (old or {}, mine, other))):
            merged[part] = value
        elif part in merged:
            merged[part] = {}
    return merged, clean


def _merge_values(old: Any, mine: Any, other: Any) -> Any:
    """Where both changed a value, this branch's stands."""
    if isinstance(mine, dict) and isinstance(other, dict):
        old = old if isinstance(old, dict) else {}
        values = {
            key: _merge_values(*(side.get(key, MISSING) for side in (old, mine, other)))
            for key in mine | other
        }
        return {key: value for key, value in values.items() if value is not MISSING}
    return other if mine == old else mine


def _merge_text(git: Git, old: str, mine: str, other: str) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("mine", "old", "other")]
        for file, text in zip(files, (mine, old, other), strict=True):
            file.write_bytes(text.encode(errors="replace") + b"\n")
        labels = ["-L", OURS, "-L", "before", "-L", THEIRS]
        output = git.run("merge-file", "-p", *labels, *map(str, files), ok=None)
    if not output.data:
        return _marked(mine + "\n", other + "\n"), False
    return output.data.decode().removesuffix("\n"), output.code == 0


def _marked(mine: str, other: str) -> str:
    return f"{'<' * 7} {OURS}\n{mine}{'=' * 7}\n{other}{'>' * 7} {THEIRS}"


def _rewritten(cell: Cell, source: str) -> Cell:
    unrun: Cell = {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    return cell | unrun | {"source": source.splitlines(keepends=True)}


def _note(trouble: str) -> Cell:
    text = f"{trouble} Put that right, then delete this cell.\n"
    return _rewritten({"cell_type": "raw", "metadata": {}}, _marked(text, ""))


def _with_ids(cells: list[Cell], *, wanted: bool) -> list[Cell]:
    """Format 4.5 requires unique IDs, and earlier ones allow none."""
    result, seen = [], set()
    for place, cell in enumerate(cells):
        name = cell.get("id")
        if not name or name in seen:
            name = hashlib.sha256(ascii((place, cell)).encode()).hexdigest()[:8]
        seen.add(name)
        result.append({k: v for k, v in cell.items() if k != "id"} | ({"id": name} if wanted else {}))
    return result
