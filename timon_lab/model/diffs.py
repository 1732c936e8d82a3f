"""What a task's branch changes, by line, and in a notebook by cell."""

from html import escape
from typing import Literal

from .base import NO_MATH, Record

FileChangeKind = Literal["added", "modified", "deleted", "renamed"]
SIGNS = {"same": " ", "added": "+", "removed": "-"}
# See-through, so that they suit a light and a dark page.
TINTS = {"+": "rgba(46,160,67,.2)", "-": "rgba(248,81,73,.2)"}
HEADING = "--- "
LINES_DISPLAYED = 2000

Line = tuple[str, str]
"""Its sign and its text."""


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

    def totals(self) -> str:
        count = len(self.files)
        return f"{count} file{'s' * (count != 1)} changed, +{self.added} -{self.removed}"

    def _repr_html_(self) -> str:
        parts, room = [f"<p>{self.totals() if self.files else 'No changes.'}</p>"], LINES_DISPLAYED
        for file in self.files:
            lines = _file_lines(file)
            shown = lines[:room]
            room -= len(shown)
            rest = len(lines) - len(shown)
            more = f"<p>And {rest} more lines: <code>.as_text()</code> has them all.</p>" if rest else ""
            parts.append(
                f"<details{' open' if shown else ''}><summary>{escape(_file_title(file))} "
                f"+{file.added} -{file.removed}</summary>"
                f"<pre>{''.join(map(_line_html, shown))}</pre>{more}</details>"
            )
        return f"<div {NO_MATH}>{''.join(parts)}<p>{escape(self.note or '')}</p></div>"


def _line_html(line: Line) -> str:
    sign, text = line
    if sign == HEADING:
        return f"<strong>{escape(text)}</strong>\n"
    tint, shown = TINTS.get(sign), escape(sign + text)
    return f'<span style="background-color:{tint}">{shown}</span>\n' if tint else f"{shown}\n"


def _hunk_lines(hunks: list[Hunk]) -> list[Line]:
    lines = []
    for hunk in hunks:
        lines.append(("@@ ", f"line {next((line.new for line in hunk.lines if line.new), 1)}"))
        lines += [(SIGNS[line.kind], line.text) for line in hunk.lines]
    return lines


def _file_title(file: FileDiff) -> str:
    was = f" from {file.old_path}" if file.old_path else ""
    return f"{file.path} ({file.change}{was})"


def _file_text(file: FileDiff) -> str:
    return "\n".join([f"=== {_file_title(file)}", *map("".join, _file_lines(file))])


def _file_lines(file: FileDiff) -> list[Line]:
    lines = _hunk_lines(file.hunks)
    for cell in file.cells or ():
        name = f", id {cell.cell_id}" if cell.cell_id else ""
        lines.append((HEADING, f"cell {cell.number} ({cell.cell_type}{name}, {cell.change})"))
        lines += _hunk_lines(cell.hunks)
    return [*lines, ("", file.note)] if file.note else lines
