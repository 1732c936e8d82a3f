"""Finding files in a working folder by part of their path."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

LOOKED_AT = 50_000
SHOWN = 30
SKIPPED = {"node_modules", "__pycache__"}


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in SKIPPED and not name.startswith("."))
        base = Path(folder).relative_to(root)
        yield from (str(base / name) for name in sorted(files))


def find_files(root: Path, query: str) -> list[str]:
    wanted = query.lower()
    matches = [
        path for path in islice(_walk(root), LOOKED_AT) if wanted in path.lower() and path.isprintable()
    ]
    return sorted(matches, key=lambda path: (not Path(path).name.lower().startswith(wanted), len(path)))[
        :SHOWN
    ]
