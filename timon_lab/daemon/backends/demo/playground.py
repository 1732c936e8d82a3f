"""The one folder that the demo changes for a task, so that it is harmless in a real repository."""

import json
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from .tools import Refused
from .wire import Json, Stage

FOLDER = "timon-demo"
LABEL = "Written by Timon's demo agent, which has no model and did not do the task. It is safe to delete."
NAMED = re.compile(rf"(?<![\w./-]){FOLDER}/[\w-]+\.(?:md|ipynb)\b")
CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL
)


def is_inside(path: str) -> bool:
    """For a path from the top of the repository, in which the project may be a subfolder."""
    return PurePosixPath(path).parent.name == FOLDER


def _rewrite(stage: Stage, name: str, change: Callable[[str | None], str]) -> None:
    path = stage.cwd.resolve() / name
    if path.resolve().parent != stage.cwd.resolve() / FOLDER:
        raise Refused(f"`{name}` leads out of `{FOLDER}/`, the only folder that I change.")
    old = path.read_text(encoding="utf-8-sig") if path.is_file() else None
    new = change(old)
    diff = {"type": "diff", "path": str(path), "oldText": old, "newText": new}
    call_id = stage.begin_call(kind="edit", title=f"Write {name}", content=[diff])
    if not stage.permitted(call_id):
        raise Refused(f"I was not allowed to write `{name}`.")
    path.parent.mkdir(exist_ok=True)
    path.write_text(new, encoding="utf-8")
    stage.end_call(call_id, f"Wrote {name}")


def _rewrite_cells(stage: Stage, name: str, change: Callable[[int, Json], str]) -> None:
    def changed(text: str | None) -> str:
        notebook = json.loads(text or "")
        for number, cell in enumerate(notebook["cells"], 1):
            cell["source"] = change(number, cell | {"source": "".join(cell["source"])}).splitlines(True)
        return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"

    try:
        _rewrite(stage, name, changed)
    except (ValueError, KeyError, TypeError):
        raise Refused(f"`{name}` is missing, or is not a notebook.") from None


def add_line(stage: Stage, name: str, line: str) -> None:
    _rewrite(stage, name, lambda old: f"{old.rstrip()}\n- {line}\n" if old else f"> {LABEL}\n\n- {line}\n")


def add_comment(stage: Stage, name: str, cell_number: int, line: str) -> None:
    def commented(number: int, cell: Json) -> str:
        comment = f"{'# ' * (cell['cell_type'] == 'code')}Demo agent, no model: {line}\n"
        return comment * (number == cell_number) + str(cell["source"])

    _rewrite_cells(stage, name, commented)


def keep_both_sides(stage: Stage, name: str) -> None:
    if Path(name).suffix == ".ipynb":
        _rewrite_cells(stage, name, lambda _, cell: CONFLICT.sub(r"\1\2", cell["source"]))
    else:
        _rewrite(stage, name, lambda old: CONFLICT.sub(r"\1\2", old or ""))
