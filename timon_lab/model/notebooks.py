"""Notebooks as agents see them, and what the daemon and a browser tab tell each other about one."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict

from .base import Record, Records
from .tools import Illustrated

CellType = Literal["code", "markdown", "raw"]


class Cell(Record):
    id: str
    number: int
    """Its place in the notebook, from 1."""
    type: CellType
    source: str
    execution_count: int | None = None
    output: str = ""
    """As text. `[picture 1]` stands for the first of the result's pictures."""


class NotebookContents(Illustrated):
    path: str
    language: str
    cell_count: int
    cells: Annotated[list[Cell], AfterValidator(lambda cells: Records(Cell, cells))]
    next: str | None = None
    """Pass it as `start` to read on."""

    def _repr_html_(self) -> str:
        return Records(Cell, self.cells)._repr_html_()


class CellResult(Record):
    cell: str
    status: Literal["saved", "unsaved", "proposed"]
    note: str | None = None


class CellRun(Illustrated):
    cell: str
    status: Literal["ok", "error", "running"]
    output: str
    note: str | None = None


class CellChange(Record):
    cell: str
    type: CellType
    old_source: str | None
    """None for a new cell."""
    new_source: str | None
    """None deletes the cell."""
    after: str | None = None
    """Where a new cell goes: below this one, first if empty, last if None."""


class Proposal(CellChange):
    """A change that waits for a person to accept or reject it."""

    id: str
    turn: int
    status: Literal["open", "accepted", "rejected"] = "open"
    from_text: bool = False
    """It is a code block of the agent's answer, not a tool call."""


class Consultation(Record):
    """A conversation about one cell, in which the agent's changes to the notebook are only proposed."""

    mission_id: str
    turn: int
    agent: str
    path: str
    cell: str
    proposals: list[Proposal] = []


class StoredCell(Record):
    # It travels both ways, and so needs one schema for both.
    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    id: str
    type: CellType
    source: str
    execution_count: int | None = None
    outputs: list[dict[str, Any]] | None = None
    """In the notebook format. None where they were left out."""
    editable: bool = True
    deletable: bool = True


class Snapshot(Record):
    cells: list[StoredCell]
    language: str
    kernel_name: str = ""
    kernel_id: str | None = None
    """The kernel of an open notebook."""


class OpenNotebook(Record):
    path: str
    unsaved: bool


class PageState(Record):
    """What a browser tab has open."""

    id: str
    browser: str
    """Shared by the tabs that share a browser's connections."""
    round: int
    """Counts the tab's calls, which can overtake each other."""
    used_at: float
    notebooks: list[OpenNotebook]


class Disguise(Record):
    """Python expressions that make a kernel's next run of one cell act as an agent, and call that off."""

    put_on: str
    call_off: str
    secret: str
    """To keep out of the outputs."""


class Order(Record):
    """Something for a tab to do in a notebook that it has open."""

    id: str = ""
    path: str = ""
    kind: Literal["read", "change", "run", "interrupt", "show", "refresh"]
    outputs_from: str | None = None
    """The first cell whose outputs a read wants: the very first if empty, none if None."""
    file_stamp: str | None = None
    """For a read. While it stays the same, so has the file."""
    change: CellChange | None = None
    cell: StoredCell | None = None
    """To run, to interrupt, or to show the outputs of."""
    disguise: Disguise | None = None
    """Of an agent's run. It also tells which run to interrupt."""
    by_agent: bool = False


class PageWork(Record):
    waiting: bool
    """There are orders to take."""
    reads: list[Order] = []
    """Orders that need no taking, since they change nothing."""
    pause: float = 0
    """Seconds to let pass before calling again."""


class Report(Record):
    """What came of an order."""

    outcome: Literal["done", "closed", "changed", "failed"]
    """With `closed` and `changed`, the notebook is not open or the cell not as ordered: nothing was done."""
    problem: str | None = None
    snapshot: Snapshot | None = None
    cell: StoredCell | None = None
    """After a run."""
    raised: bool = False
    saved: bool = True
