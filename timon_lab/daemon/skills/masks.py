"""Saving a file that was read with `***` in place of its vault values."""

from collections import Counter, defaultdict, deque

from timon_lab.daemon.core.masking import MASK, Mask
from timon_lab.model.errors import TimonError


def unmask(edited: str, saved: str, mask: Mask, path: object) -> str:
    """`edited`, with the values back in the lines that were left alone. Refuses to guess about the others."""
    if MASK not in edited or (shown := mask(saved)) == saved:
        return edited
    behind: dict[str, deque[str]] = defaultdict(deque)
    for line in saved.split("\n"):
        behind[mask(line)].append(line)
    hiding = {line for line, originals in behind.items() if set(originals) != {line}}
    lines = edited.split("\n")
    counts = Counter(lines)
    gone = any(counts[line] < len(behind[line]) for line in hiding)
    reworded = gone and any(MASK in line and line not in behind for line in lines)
    mixed_up = any(
        len(set(behind[line])) > 1 and counts[line] not in (0, len(behind[line])) for line in hiding
    )
    spans_lines = not behind.keys() >= set(shown.split("\n"))
    if reworded or mixed_up or spans_lines:
        raise TimonError(
            "conflict",
            f"`{MASK}` stands for a vault value here, and saving would lose it. Leave each line with "
            f"`{MASK}` as it was or remove it, or edit {path} itself.",
        )
    for number, line in enumerate(lines):
        if line in hiding:
            lines[number] = behind[line][0]
            behind[line].rotate(-1)
    return "\n".join(lines)
