"""The working folder's own instruction files, which a CLI may read with no help from Timon."""

from pathlib import Path

from timon_lab.daemon.agents.docs import read_doc
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError
from timon_lab.model.prompt import Injection

from .items import item_of

NAMES = ("AGENTS.md", "CLAUDE.md")


def folder_files(cwd: str, backend: Backend) -> list[Injection]:
    """Never fails: a file that Timon does not inject must not keep a mission from starting."""
    note = "The CLI may read this file by itself. Timon does not inject it."
    if not backend.capabilities.files:
        note = f"Timon does not inject this file, and {backend.title} reads no files."
    items = []
    for path in (Path(cwd, name) for name in NAMES):
        text, problem = "", ""
        try:
            if not path.is_file():
                continue
            # A cloned repository must not get any file that it likes copied into history.
            if (real := path.resolve()).suffix.lower() == ".md" or real.is_relative_to(Path(cwd).resolve()):
                text = read_doc(path)
            else:
                problem = f"It is not shown, because it links to {real}."
        except TimonError as error:
            problem = error.message
        except OSError as error:
            problem = f"It cannot be read: {error.strerror}."
        item = item_of(path.name, "folder_file", text, key=path.name, source=path)
        items.append(item.model_copy(update={"note": f"{note} {problem}".strip()}))
    return items
