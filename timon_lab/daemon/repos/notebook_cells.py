"""Reading a notebook's cells, and telling which cell of one version is which in another."""

import json
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any

Cell = dict[str, Any]
Notebook = dict[str, Any]
MOST_COMPARISONS = 2_500
COMPARED_CHARACTERS = 500


def parse(content: bytes) -> Notebook | None:
    """None unless it has the outline of a version 4 notebook."""
    try:
        notebook: Notebook = json.loads(content)
        for cell in notebook["cells"]:
            "".join([cell["cell_type"], cell.get("id", ""), source_of(cell)])
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    return notebook if isinstance(notebook["cells"], list) else None


def source_of(cell: Cell) -> str:
    return "".join(cell["source"])


def content_of(cell: Cell) -> tuple[str, str]:
    return cell["cell_type"], source_of(cell)


def match(old: list[Cell], new: list[Cell]) -> dict[int, int]:
    """The place in `old` of each cell of `new` that has one: by ID, by source, by likeness, by position."""
    pairs: dict[int, int] = {}

    def rest() -> tuple[list[int], list[int]]:
        taken = set(pairs.values())
        return [i for i in range(len(old)) if i not in taken], [j for j in range(len(new)) if j not in pairs]

    def pair_equal(key: Callable[[Cell], object]) -> None:
        olds, news = rest()
        places = {key(old[i]): i for i in reversed(olds) if key(old[i])}
        pairs.update({j: places.pop(key(new[j])) for j in news if key(new[j]) in places})

    # nbstripout renumbers the cells, so there an ID says only where a cell stands.
    if any(cell.get("id") != str(place) for place, cell in enumerate(new)):
        pair_equal(lambda cell: cell.get("id"))
    olds, news = rest()
    sides = [content_of(old[i]) for i in olds], [content_of(new[j]) for j in news]
    for i, j, size in SequenceMatcher(None, *sides, autojunk=False).get_matching_blocks():
        pairs.update(zip(news[j : j + size], olds[i : i + size], strict=True))
    pair_equal(content_of)
    olds, news = rest()
    if 0 < len(olds) * len(news) <= MOST_COMPARISONS:
        pairs.update({news[j]: olds[i] for i, j in _alike([old[i] for i in olds], [new[j] for j in news])})
    # A cell that was rewritten from scratch follows the same cell as before.
    free = set(rest()[0])
    for j in rest()[1]:
        i = pairs.get(j - 1, -2) + 1 if j else 0
        if i in free and old[i]["cell_type"] == new[j]["cell_type"]:
            pairs[j] = i
            free.remove(i)
    return pairs


def _alike(old: list[Cell], new: list[Cell]) -> Iterator[tuple[int, int]]:
    from nbdime.diffing.notebooks import compare_text_approximate
    from nbdime.diffing.snakes import compute_snakes

    def compare(one: Cell, other: Cell) -> bool:
        texts = source_of(one)[:COMPARED_CHARACTERS], source_of(other)[:COMPARED_CHARACTERS]
        return one["cell_type"] == other["cell_type"] and bool(compare_text_approximate(*texts))

    for i, j, size in compute_snakes(old, new, compare):
        yield from zip(range(i, i + size), range(j, j + size), strict=True)
