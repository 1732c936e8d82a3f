"""The difference between two commits, within limits."""

import re
from dataclasses import dataclass
from functools import lru_cache

from timon_lab.model.diffs import Diff, DiffLine, FileChangeKind, FileDiff, Hunk

from .git import Git, GitError, shown
from .history import blob, merge_base
from .notebook_cells import parse
from .notebook_diffs import diff_cells

MOST_FILES = 300
MOST_LINES = 20_000
MOST_CHARACTERS = 1_000_000
MOST_LINES_PER_FILE = 2_000
LINE_CHARACTERS = 1_000
FILE_BYTES = 1_000_000
NOTEBOOK_BYTES = 50_000_000
PATCH_BYTES = 20_000_000
KINDS: dict[str, FileChangeKind] = {"A": "added", "D": "deleted", "R": "renamed"}
HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
TOO_MUCH = "Its lines are left out: the diff is too large."


@dataclass
class Entry:
    paths: list[str]
    """The old and the new one, or the only one."""
    modes: list[str]
    blobs: tuple[str, str]
    letter: str
    counts: tuple[int, int] | None = None
    """Lines added and removed. None if git does not compare it by line."""


@dataclass
class Allowance:
    """What may still be shown."""

    lines: int = MOST_LINES
    characters: int = MOST_CHARACTERS
    notebook_bytes: int = 4 * NOTEBOOK_BYTES
    in_file: int = 0
    cut: bool = False

    def spend(self, hunks: list[Hunk]) -> list[Hunk]:
        kept = []
        for hunk in hunks:
            lines = []
            for line in hunk.lines:
                if min(self.lines, self.characters, self.in_file) <= 0:
                    self.cut = True
                    break
                text = line.text[:LINE_CHARACTERS]
                self.cut |= text != line.text
                lines.append(line if text == line.text else line.model_copy(update={"text": text + "…"}))
                self.lines, self.in_file = self.lines - 1, self.in_file - 1
                self.characters -= len(text)
            kept += [Hunk(lines=lines)] if lines else []
        return kept


@lru_cache(maxsize=4)
def diff_commits(git: Git, base: str, head: str) -> Diff:
    """Of full SHAs, so the pipeline, the reviewer's brief and the panel can share one reading."""
    if (start := merge_base(git, base, head)) is None:
        raise GitError(f"Commits {base} and {head} have no history in common.")
    git = git.configured({"core.bigFileThreshold": str(FILE_BYTES)})
    compare = ["diff-tree", "-r", "-M", "--ignore-submodules=none", start, head]
    entries = _entries(git.run(*compare, "-z", "--raw", "--numstat").fields)
    listed, rest = entries[:MOST_FILES], entries[MOST_FILES:]
    notebooks = [entry for entry in listed if entry.paths[-1].lower().endswith(".ipynb")]
    sizes = _sizes(git, [name for entry in notebooks for name in entry.blobs])
    patches, allowance, files = _patches(git, compare, listed), Allowance(), []
    for entry in listed:
        allowance.in_file, allowance.cut = MOST_LINES_PER_FILE, False
        file = _as_notebook(git, entry, sizes, allowance) if entry in notebooks else None
        files.append(file or _as_text(entry, patches, allowance))
    counts = [(file.added, file.removed) for file in files] + [entry.counts or (0, 0) for entry in rest]
    return Diff(
        files=files,
        added=sum(added for added, _ in counts),
        removed=sum(removed for _, removed in counts),
        base=start,
        head=head,
        note=f"Only the first {MOST_FILES} of {len(entries)} files are listed." if rest else None,
    )


def _entries(fields: list[str]) -> list[Entry]:
    """Git prints a raw record for every file, then the counts in the same order."""
    entries: list[Entry] = []
    remaining, counted = iter(fields), 0
    for field in remaining:
        if field.startswith(":"):
            *modes, old, new, letter = field[1:].split()
            paths = [next(remaining) for _ in range(2 if letter[0] == "R" else 1)]
            entries.append(Entry(paths, modes, (old, new), letter[0]))
            continue
        added, removed, path = field.split("\t", 2)
        for _ in range(0 if path else 2):
            next(remaining)
        entries[counted].counts = None if added == "-" else (int(added), int(removed))
        counted += 1
    return entries


def _sizes(git: Git, names: list[str]) -> dict[str, int]:
    """Without the side on which a file does not exist."""
    if not (names := [name for name in names if name.strip("0")]):
        return {}
    sizes = git.run("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(names).encode()).text
    return {name: int(size) for name, size in zip(names, sizes.split("\n"), strict=True) if size.isdigit()}


def _patches(git: Git, compare: list[str], entries: list[Entry]) -> dict[tuple[str, ...], str]:
    """By the blobs that they are between, which unlike names are never quoted."""
    paths = [path for entry in entries if entry.counts and any(entry.counts) for path in entry.paths]
    if not paths:
        return {}
    data = git.run(*compare, "-p", "--full-index", "--", *paths, limit=PATCH_BYTES).data
    sections = data.decode(errors="replace").split("\ndiff --git ")
    whole = sections if len(data) < PATCH_BYTES else sections[:-1]
    return {blobs.groups(): section for section in whole if (blobs := BLOBS.search(section))}


def _hunks(patch: str, most: int) -> list[Hunk]:
    hunks: list[list[DiffLine]] = []
    old = new = 0
    for line in patch.split("\n", most + 20)[: most + 20]:
        sign, text = line[:1], line[1:].removesuffix("\r")
        if header := HUNK.match(line):
            old, new = int(header[1]), int(header[2])
            hunks.append([])
        elif hunks and sign == "+":
            hunks[-1].append(DiffLine(kind="added", new=new, text=text))
            new += 1
        elif hunks and sign == "-":
            hunks[-1].append(DiffLine(kind="removed", old=old, text=text))
            old += 1
        elif hunks and sign == " ":
            hunks[-1].append(DiffLine(kind="same", old=old, new=new, text=text))
            old, new = old + 1, new + 1
    return [Hunk(lines=lines) for lines in hunks]


def _file(entry: Entry, **facts: object) -> FileDiff:
    old_path = shown(entry.paths[0]) if entry.letter == "R" else None
    named = {"path": shown(entry.paths[-1]), "old_path": old_path}
    return FileDiff.model_validate(named | {"change": KINDS.get(entry.letter, "modified")} | facts)


def _as_text(entry: Entry, patches: dict[tuple[str, ...], str], allowance: Allowance) -> FileDiff:
    if entry.counts is None:
        return _file(entry, note=f"It is binary, or larger than {FILE_BYTES // 1_000_000} MB.")
    most = min(allowance.lines, allowance.in_file) if allowance.characters > 0 else 0
    hunks = allowance.spend(_hunks(patches.get(entry.blobs, ""), most))
    changed = sum(line.kind != "same" for hunk in hunks for line in hunk.lines)
    note = None
    if entry.letter == "T":
        note = "It changed between a file, a link and a submodule."
    elif allowance.cut or changed < sum(entry.counts):
        note = "Only part of the change is shown." if hunks else TOO_MUCH
    elif entry.letter in "MR" and entry.modes[0] != entry.modes[1]:
        note = f"Its mode changed from {entry.modes[0][3:]} to {entry.modes[1][3:]}."
    return _file(entry, added=entry.counts[0], removed=entry.counts[1], hunks=hunks, note=note)


def _as_notebook(git: Git, entry: Entry, sizes: dict[str, int], allowance: Allowance) -> FileDiff | None:
    weights = [sizes.get(name, 0) for name in entry.blobs]
    if max(weights) > NOTEBOOK_BYTES or sum(weights) > allowance.notebook_bytes:
        return _file(entry, note="The notebook is too large to compare.")
    allowance.notebook_bytes -= sum(weights)
    contents = (blob(git, name) if name in sizes else b'{"cells": []}' for name in entry.blobs)
    old, new = (parse(content or b"") for content in contents)
    if old is None or new is None:
        return None
    cells = diff_cells(old["cells"], new["cells"])
    kinds = [line.kind for cell in cells for hunk in cell.hunks for line in hunk.lines]
    kept = [
        cell.model_copy(update={"hunks": allowance.spend(cell.hunks)}) for cell in cells[:MOST_LINES_PER_FILE]
    ]
    note = "Only part of the change is shown." if allowance.cut or len(kept) < len(cells) else None
    if not cells and entry.letter in "MR" and len(set(entry.blobs)) == 2:
        note = "Only outputs or metadata changed."
    return _file(entry, added=kinds.count("added"), removed=kinds.count("removed"), cells=kept, note=note)
