"""A notebook on disk. A change rewrites one cell, and leaves the rest of the JSON as it was."""

import json
import os
import re
import stat
import zlib
from pathlib import Path
from typing import Any

from timon_lab.home import write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellChange, Snapshot, StoredCell
from timon_lab.text import decode, whole_characters

from . import trust
from .cells import changed, position

Json = dict[str, Any]
LARGEST_BYTES = 100_000_000
FIRST_MINOR_WITH_IDS = 5
DEFAULT_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def joined(text: Any) -> str:
    """The format allows a text to be a list of its lines."""
    return whole_characters("".join(map(str, text)) if isinstance(text, list) else str(text))


class NotebookFile:
    """It reads and writes the disk, so use it off the event loop."""

    def __init__(self, path: Path, create: bool = False, copy: Path | None = None) -> None:
        """A write first keeps the file as it was at `copy`."""
        self._path, self._copy = path, copy
        self._found = content = self._content(create)
        self._text = text = decode(content, path)
        self._newline = "\r\n" if b"\r\n" in content else "\n"
        self._indent = found[1] if (found := re.match(r"\s*\{\n([ \t]+)", text)) else " "
        try:
            self._json = self._parsed(text)
            self._cells: list[Json] = self._json["cells"]
            self._name_cells()
            self.snapshot = self._described()
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise TimonError(
                "invalid", f"{path} is JSON, but not a notebook's. Check the path, or restore the file."
            ) from None

    @property
    def content(self) -> Json:
        return self._json

    def apply(self, change: CellChange) -> None:
        lines = (change.new_source or "").splitlines(keepends=True)
        if change.old_source is None:
            cell: Json = {"cell_type": change.type, "id": change.cell, "metadata": {}, "source": lines}
            if change.type == "code":
                cell |= {"execution_count": None, "outputs": []}
            self._cells.insert(self._below(change.after), dict(sorted(cell.items())))
        elif change.new_source is None:
            del self._cells[self._unchanged(change.cell, change.old_source)]
        else:
            self._cells[self._unchanged(change.cell, change.old_source)]["source"] = lines
        self._save(keep_trust=True)

    def show(self, ran: StoredCell) -> None:
        cell = self._cells[self._unchanged(ran.id, ran.source)]
        cell.update(execution_count=ran.execution_count, outputs=list(map(_in_lines, ran.outputs or [])))
        self._save(keep_trust=all(map(trust.is_inert, ran.outputs or [])))

    def _below(self, after: str | None) -> int:
        return len(self._cells) if after is None else position(self.snapshot, after) + 1 if after else 0

    def _unchanged(self, cell_id: str, source: str) -> int:
        for index, cell in enumerate(self.snapshot.cells):
            if (cell.id, cell.source) == (cell_id, source):
                return index
        raise changed(cell_id)

    def _content(self, create: bool) -> bytes:
        path = self._path
        if not path.exists():
            if create:
                return b""
            raise TimonError(
                "not_found", f"There is no notebook {path}. Check the path, or insert a cell to start it."
            )
        if not path.is_file():
            raise TimonError("invalid", f"{path} is not a file. Name a notebook.")
        if path.stat().st_size > LARGEST_BYTES:
            raise TimonError("quota", f"{path} is larger than 100 MB. Clear its outputs first.")
        return path.read_bytes()

    def _parsed(self, text: str) -> Json:
        if not text.strip():
            metadata = {"kernelspec": DEFAULT_KERNEL}
            return {"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": FIRST_MINOR_WITH_IDS}
        try:
            parsed: Json = json.loads(text)
        except json.JSONDecodeError as error:
            raise TimonError(
                "invalid",
                f"{self._path} is not valid JSON (line {error.lineno}: {error.msg}). "
                "Repair it as text, or restore it. A merge conflict is a common cause.",
            ) from None
        if parsed["nbformat"] != 4:
            raise TimonError(
                "invalid",
                f"{self._path} has notebook format {parsed['nbformat']}, not 4. "
                "Convert it with `jupyter nbconvert --to notebook --inplace`.",
            )
        return parsed

    def _name_cells(self) -> None:
        """A missing or repeated ID is made from the source, so every read gives the same without a write."""
        taken: set[str] = set()
        for index, cell in enumerate(self._cells):
            name = cell.get("id")
            if not isinstance(name, str) or not name or name in taken:
                # A tab makes the same ones, in lab/cells/ids.ts.
                name = stem = f"{zlib.crc32(joined(cell['source']).encode()):08x}"
                if name in taken:
                    name = f"{stem}-{index + 1}"
                self._cells[index] = dict(sorted((cell | {"id": name}).items()))
            taken.add(name)
        self._json["nbformat_minor"] = max(self._json.get("nbformat_minor", 0), FIRST_MINOR_WITH_IDS)

    def _described(self) -> Snapshot:
        metadata = self._json.get("metadata", {})
        kernel = metadata.get("kernelspec", {})
        cells = [
            StoredCell(
                id=cell["id"],
                type=cell["cell_type"],
                source=joined(cell["source"]),
                execution_count=cell.get("execution_count"),
                outputs=cell.get("outputs", []),
                editable=cell.get("metadata", {}).get("editable") is not False,
                deletable=cell.get("metadata", {}).get("deletable") is not False,
            )
            for cell in self._cells
        ]
        language = kernel.get("language") or metadata.get("language_info", {}).get("name") or "python"
        return Snapshot(cells=cells, language=language, kernel_name=kernel.get("name", ""))

    def _save(self, keep_trust: bool) -> None:
        path = self._path
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()  # So that the user's umask decides its mode.
        mode = stat.S_IMODE(path.stat().st_mode)
        # Replacing a file takes no right to write to it.
        if not mode & 0o222 or not os.access(path, os.W_OK):
            raise TimonError("forbidden", f"{path} is read-only. Make it writable, or work on a copy.")
        text = json.dumps(self._json, indent=self._indent, ensure_ascii=False) + "\n"
        # Also the empty one of a new notebook, or a later state would be taken for its first.
        if self._copy:
            write_atomically(self._copy, self._found)
        if keep_trust and self._text.strip():
            trust.carry_over(self._text, text)
        # Half a surrogate pair becomes the JSON escape that it was read from.
        write_atomically(path, text.replace("\n", self._newline).encode(errors="backslashreplace"))
        path.chmod(mode)


def _in_lines(output: Json) -> Json:
    """As Jupyter writes an output, so that its next save changes no line."""
    output = dict(sorted(output.items()))
    if "text" in output:
        output["text"] = output["text"].splitlines(keepends=True)
    if "data" in output:
        output["data"] = {
            kind: value.splitlines(keepends=True)
            if kind.startswith("text/") and isinstance(value, str)
            else value
            for kind, value in sorted(output["data"].items())
        }
    return output
