"""An agent's folder of Markdown files. People edit them with any editor, so nothing is cached."""

import hashlib
import shutil
from datetime import UTC, datetime
from pathlib import Path

from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.home import write_atomically
from timon_lab.model.agents import Doc, DocInfo
from timon_lab.model.errors import TimonError
from timon_lab.text import read_text

from .credentials import refuse_credentials

SYSTEM_PROMPT = "system-prompt.md"
SOUL = "SOUL.md"
DIRECTIVES = "directives.md"
STAGE_PROMPTS = "prompts/"
DOC_BYTES = 2 * 1024 * 1024
_USUAL_SPELLING = {name.lower(): name for name in (SYSTEM_PROMPT, SOUL, DIRECTIVES)}


def require_fit(name: str, text: str, given: str | None = None) -> None:
    """`given` is the text before the file's own vault values were put back in it."""
    if "\0" in text:
        raise TimonError("invalid", f"{name} is not plain text: it holds a NUL character. Save it as UTF-8.")
    if not text.removeprefix("\ufeff").strip():
        raise TimonError("invalid", f"{name} would be empty. Write something in it.")
    if len(text.encode()) > DOC_BYTES:
        raise TimonError("invalid", f"{name} is over 2 MB. Shorten it, or split it in two docs.")
    refuse_credentials(name, given or text)


def read_doc(path: Path) -> str:
    if path.stat().st_size > DOC_BYTES:
        raise TimonError("invalid", f"{path} is over 2 MB. Shorten it, or split it in two docs.")
    return read_text(path)


def as_read(text: str) -> str:
    """As it will come back from its file."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def require_doc_name(name: str) -> None:
    if not _is_doc_name(name):
        raise TimonError(
            "invalid",
            f"{name!r} is not a doc's name. Use a plain file name, such as {SOUL}, or prompts/STAGE.md.",
        )


def stage_of_doc(name: str) -> str | None:
    """The stage whose prompt it is. None for a doc at the folder's root."""
    lower = name.lower()
    return lower.removeprefix(STAGE_PROMPTS).removesuffix(".md") if lower.startswith(STAGE_PROMPTS) else None


def _is_doc_name(name: str) -> bool:
    name = name[len(STAGE_PROMPTS) :] if stage_of_doc(name) else name
    plain = name.isprintable() and not name.startswith(".") and not set(name) & set("/\\")
    return plain and name.lower().endswith(".md") and len(name.encode()) <= 128


class DocFolder:
    """Names match in any letter case, as they do on macOS."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder)

    def describe_all(self) -> list[DocInfo]:
        return [self._describe(path) for path in self._paths()]

    def get(self, name: str) -> Doc:
        path = self._existing(name)
        return Doc(**dict(self._describe(path)), text=read_doc(path))

    def texts(self) -> dict[str, str]:
        """For a copy or an export, which would not run without a prompt. Empty files are left out."""
        docs = [self.get(self._name(path)) for path in self._paths()]
        texts = {doc.name: doc.text for doc in docs if doc.text.strip()}
        if SYSTEM_PROMPT not in map(str.lower, texts):
            raise TimonError(
                "invalid", f"{self._folder / SYSTEM_PROMPT} is empty or missing. Write it first."
            )
        return texts

    def find(self, name: str) -> Doc | None:
        """None if it is missing, or is no text that Timon can read."""
        self._path(name)
        try:
            return self.get(name)
        except TimonError:
            return None

    def put(self, name: str, text: str, given: str | None = None) -> DocInfo:
        path = self._path(name)
        require_fit(name, text, given)
        self.copy_if_unreadable(name)
        # Resolved, so that a doc linked to a file elsewhere stays linked.
        write_atomically(path.resolve(), text)
        return self._describe(path)

    def remove(self, name: str) -> None:
        path = self._existing(name)
        if name.lower() == SYSTEM_PROMPT:
            raise TimonError("invalid", f"{SYSTEM_PROMPT} cannot be removed. Rewrite it instead.")
        self.copy_if_unreadable(name)
        path.unlink()

    def copy_if_unreadable(self, name: str) -> Path | None:
        """No version holds such a file. The copy is named by its content, so it replaces no other."""
        if not (path := self._path(name)).is_file() or self.find(name):
            return None
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        copy = path.with_name(f"{path.name}.{digest[:8]}.bak")
        # Not over a link that has that name.
        copy.unlink(missing_ok=True)
        return Path(shutil.copy(path, copy))

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _describe(self, path: Path) -> DocInfo:
        status = path.stat()
        modified_at = datetime.fromtimestamp(status.st_mtime, UTC)
        return DocInfo(name=self._name(path), size=status.st_size, modified_at=modified_at)

    def _paths(self) -> list[Path]:
        listed = (*self._folder.glob("*"), *self._folder.glob(STAGE_PROMPTS + "*"))
        found = [path for path in listed if _is_doc_name(path.name) and path.is_file()]
        return sorted(found, key=lambda path: (path.parent != self._folder, path.name.lower()))

    def _path(self, name: str) -> Path:
        require_doc_name(name)
        matches = [path for path in self._paths() if self._name(path).lower() == name.lower()]
        if len(matches) > 1:
            raise TimonError(
                "conflict",
                f"{matches[0]} and {matches[1].name} differ only in letter case. Remove or rename one.",
            )
        usual = name.lower() if stage_of_doc(name) else _USUAL_SPELLING.get(name.lower(), name)
        return matches[0] if matches else self._folder / usual

    def _existing(self, name: str) -> Path:
        path = self._path(name)
        if not path.is_file():
            hint = did_you_mean(name, map(self._name, self._paths()))
            raise TimonError("not_found", f"There is no {name} in {self._folder}.{hint}")
        return path
