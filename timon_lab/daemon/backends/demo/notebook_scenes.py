"""What the demo agent does in notebooks."""

import builtins
import re
from difflib import get_close_matches

from .tools import Refused, use
from .wire import Json, Stage

NOTEBOOK_FILE = "timon-demo.ipynb"
ASKED = re.compile(r"^Notebook: (.+)\nCell ID: (.+)$", re.MULTILINE)
UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
USUAL_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    **{name: f"import {name}" for name in ("json", "math", "os", "random", "re", "sys", "time")},
}


def notebook(stage: Stage) -> None:
    try:
        added = use(stage, "notebook_insert", path=NOTEBOOK_FILE, source="sum([120, 150, 180])")
        ran = use(stage, "notebook_run", path=NOTEBOOK_FILE, cell=added["cell"])
        stage.say(f"I added a cell to `{NOTEBOOK_FILE}` and ran it. It gave `{ran['output']}`.")
    except Refused as refusal:
        stage.say(f"I got no further. {refusal}")


def _repair(cell: Json, others: list[Json]) -> tuple[str, str]:
    """A new source for the cell, and what to say of it."""
    source = cell["source"]
    if missing := UNDEFINED.search(cell["output"]):
        name = missing[1]
        if name in USUAL_IMPORTS:
            return f"{USUAL_IMPORTS[name]}\n\n{source}", f"`{name}` was never imported."
        known = {word for each in [cell, *others] for word in re.findall(r"(\w+) *=(?!=)", each["source"])}
        if close := get_close_matches(name, {*known, *dir(builtins)} - {name}, n=1):
            return re.sub(rf"\b{name}\b", close[0], source), f"`{name}` looks like a slip for `{close[0]}`."
    line = "<!-- Seen by the demo agent -->" if cell["type"] == "markdown" else "# Seen by the demo agent"
    return f"{line}\n{source}", (
        "I have no model, and can repair only a misspelt name or a missing import. "
        "To show how a change arrives, I propose a comment."
    )


def about_a_cell(stage: Stage, message: str) -> bool:
    """Answers "Fix with agent" and "Ask agent". False for any other message."""
    if not (asked := ASKED.findall(message)):
        return False
    path, cell_id = asked[-1]
    try:
        others = use(stage, "notebook_read", path=path)["cells"]
        cell = next((each for each in others if each["id"] == cell_id), None)
        source, finding = _repair(
            cell or use(stage, "notebook_read", path=path, cell=cell_id)["cells"][0], others
        )
        use(stage, "notebook_edit", path=path, cell=cell_id, source=source)
        stage.say(finding)
    except Refused as refusal:
        stage.say(f"I got no further. {refusal}")
    return True
