"""What a task's branch changes, by line, and in a notebook by cell."""

from typing import Literal

from .base import Record

FileChangeKind = Literal["added", "modified", "deleted", "renamed"]


class DiffLine(Record):
    kind: Literal["same", "added", "removed"]
    old: int | None = None
    """Its number before the change, from 1: in the file, or in the cell."""
    new: int | None = None
    text: str


class Hunk(Record):
    lines: list[DiffLine]


class CellDiff(Record):
    """A cell whose source differs. Outputs and execution counts are left out."""

    change: Literal["added", "modified", "deleted", "moved"]
    number: int
    """Its place in the new notebook, from 1; in the old one if it was deleted."""
    cell_id: str | None = None
    cell_type: str
    hunks: list[Hunk]


class FileDiff(Record):
    headline = ("path", "change", "added", "removed", "note")

    path: str
    """From the top of the repository."""
    old_path: str | None = None
    change: FileChangeKind
    added: int = 0
    removed: int = 0
    hunks: list[Hunk] = []
    cells: list[CellDiff] | None = None
    """For a notebook, in place of `hunks`."""
    note: str | None = None
    """Why no lines are shown, or not all: it is binary or too large, or only outputs changed."""


class Diff(Record):
    files: list[FileDiff] = []
    added: int = 0
    removed: int = 0
    base: str | None = None
    """The commit that it is compared with."""
    head: str | None = None
    note: str | None = None
    """What is left out, or why there is nothing to show."""

    def as_text(self) -> str:
        """For an agent or a terminal."""
        parts = [_file_text(file) for file in self.files] or ["No changes."]
        return "\n\n".join([*parts, *filter(None, [self.note])])


def _hunks_text(hunks: list[Hunk]) -> list[str]:
    signs, lines = {"same": " ", "added": "+", "removed": "-"}, []
    for hunk in hunks:
        lines.append(f"@@ line {next((line.new for line in hunk.lines if line.new), 1)}")
        lines += [signs[line.kind] + line.text for line in hunk.lines]
    return lines


def _file_text(file: FileDiff) -> str:
    was = f" from {file.old_path}" if file.old_path else ""
    lines = [f"=== {file.path} ({file.change}{was})", *_hunks_text(file.hunks)]
    for cell in file.cells or ():
        name = f", id {cell.cell_id}" if cell.cell_id else ""
        lines += [f"--- cell {cell.number} ({cell.cell_type}{name}, {cell.change})", *_hunks_text(cell.hunks)]
    return "\n".join([*lines, *filter(None, [file.note])])
