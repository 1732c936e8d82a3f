"""The skills on disk. People change them with any tool, so each look checks every file's status."""

import os
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.model.errors import TimonError
from timon_lab.model.skills import SkillSource

from .allowed_tools import AllowedTools, allowed_tools
from .folders import MAIN, SkillFolder, is_id, main_file, nearest_id
from .header import Document, first_paragraph, split

SYSTEM_FOLDER = Path(__file__).with_name("system")
UNCLOSED = "The header never closes, so it is taken to end at its first blank line. Put `---` there."
HEADER_CHARACTERS = 20_000
_COLOUR = re.compile(r"\x1b(?:\[[0-9;:?]*[A-Za-z]|\(B)")
Signature = tuple[int, ...]


@dataclass(frozen=True)
class Content:
    """What a SKILL.md says."""

    document: Document = field(default_factory=lambda: Document(None, (), ""))
    description: str = ""
    tools: AllowedTools = field(default_factory=AllowedTools)
    tokens: int = 0
    problem: str | None = None

    @property
    def warnings(self) -> list[str]:
        return [*([] if self.document.closed else [UNCLOSED]), *self.tools.warnings]


def parse(text: str, name: str = MAIN) -> Content:
    document, problem = split(text), None
    # In the instructions they may be meant, as a sample of output.
    if "\x1b" in text and (plain := split(_COLOUR.sub("", text))).header != document.header:
        document = plain
        problem = (
            f"The header of {name} has terminal colour codes, such as `ESC[0m`, which hide its fields. "
            "Remove them, or save the text again with colours off."
        )
    elif not text.strip():
        problem = f"{name} is empty. Write the instructions in it."
    elif not document.instructions.strip():
        fix = (
            "Write them below its header."
            if document.closed
            else "Its header never closes: end it with `---`."
        )
        problem = f"{name} has no instructions. {fix}"
    description = document.text_of("description") or first_paragraph(document.instructions)
    return Content(document, description, allowed_tools(document.fields), estimate_tokens(text), problem)


@dataclass(frozen=True)
class Entry:
    id: str
    path: str
    """Of its SKILL.md."""
    signature: Signature
    content: Content
    system: bool = False
    shipped_by: str | None = None
    """The plugin whose folder it is in."""
    library: bool = False
    """It is in a folder that the operator gives every user."""

    @property
    def source(self) -> SkillSource:
        if self.system:
            return "system"
        return "plugin" if self.shipped_by else "library" if self.library else "home"

    def require_own(self) -> None:
        if self.shipped_by:
            whose = f"comes with the plugin {self.shipped_by}"
        elif self.system or self.library:
            whose = "ships with Timon" if self.system else "comes from the operator's library"
        else:
            return
        raise TimonError("forbidden", f"{self.id} {whose} and is read-only. Save your text under another ID.")

    @cached_property
    def folder(self) -> SkillFolder:
        return SkillFolder(Path(self.path).parent)


def signature(path: str | Path) -> Signature:
    status = os.stat(path)  # noqa: PTH116
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _load(path: Path) -> Content:
    try:
        if path.is_symlink() and path.resolve().parent != path.parent.resolve():
            return Content(
                problem=f"{path.name} links to a file outside its folder. Link the whole folder instead."
            )
        return parse(SkillFolder(path.parent).read(path.name), path.name)
    except TimonError as error:
        # The path is shown beside it, and would push the cause out of a table's cell.
        problem = error.message.replace(str(path), path.name)
        return Content(description=_legible_description(path), problem=problem)


def _legible_description(path: Path) -> str:
    """Of a file that no agent receives, so that its owner still knows which skill it is."""
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        description = split(file.read(HEADER_CHARACTERS)).text_of("description")
    return "" if "\ufffd" in description else description


def _broken(entry: Entry, key: str, problem: str) -> Entry:
    return replace(entry, id=key, content=replace(entry.content, problem=problem))


def _precedence(folder: str, entry: Entry) -> tuple[bool, ...]:
    """A user's skill takes no ID from a read-only one. Of two letter cases, the lowercase folder has it."""
    return not entry.system, not entry.library, not folder.endswith(entry.id)


class Shelf:
    def __init__(self, root: Path, libraries: Sequence[str] = ()) -> None:
        self.root = root
        self._libraries = [Path(each).expanduser() for each in libraries]
        self.entries: dict[str, Entry] = {}
        """By ID, as of the last look."""
        self.by_folder: dict[str, Entry] = {}
        """The same, by the real path of the folder."""
        self.plugin_folders: dict[str, Path] = {}
        """Those with the skills that come with the running plugins, by plugin."""
        self._read: dict[str, Entry] = {}
        self._looking = threading.Lock()

    def look(self) -> bool:
        """Says whether anything changed. Only a file that did is parsed."""
        with self._looking:
            read = {}
            roots = ((None, each) for each in (SYSTEM_FOLDER, *self._libraries, self.root))
            for plugin, root in (*roots, *self.plugin_folders.items()):
                for name in sorted(os.listdir(root)) if root.is_dir() else ():  # noqa: PTH208
                    if entry := self._entry(folder := f"{root}/{name}", name, root):
                        read[folder] = (
                            entry if entry.shipped_by == plugin else replace(entry, shipped_by=plugin)
                        )
            if read == self._read:
                return False
            self._read = read
            self._index()
            return True

    def _entry(self, folder: str, name: str, root: Path) -> Entry | None:
        known, library = self._read.get(folder), root in self._libraries
        try:
            if known is not None and signature(known.path) == known.signature:
                return known
        except OSError:
            pass
        try:
            if not name.isprintable() or (path := main_file(Path(folder))) is None:
                return None
            return Entry(
                name.lower(), str(path), signature(path), _load(path), root is SYSTEM_FOLDER, library=library
            )
        except OSError as error:
            if not Path(folder).is_dir():
                return None
            problem = f"{error.filename} cannot be read: {error.strerror}."
            return Entry(name.lower(), f"{folder}/{MAIN}", (), Content(problem=problem), library=library)

    def _index(self) -> None:
        entries: dict[str, Entry] = {}
        for folder, entry in sorted(self._read.items(), key=lambda each: _precedence(*each)):
            name = Path(folder).name
            if not is_id(entry.id):
                fix = f"Rename it, to {nearest_id(name) or 'my-skill'} for example."
                entry = _broken(entry, name, f"The name of the folder {folder} is not a skill's ID. {fix}")
            elif entry.id in entries:
                problem = (
                    f"{entries[entry.id].path} has the ID {entry.id} already. Rename the folder {folder}."
                )
                entry = _broken(entry, f"{name}/", problem)
            entries[entry.id] = entry
        self.entries = dict(sorted(entries.items()))
        self.by_folder = {str(entry.folder.real): entry for entry in entries.values()}
