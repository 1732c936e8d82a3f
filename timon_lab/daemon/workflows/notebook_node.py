"""Running a copy of a notebook from top to bottom, in a kernel of its own that can reach no server."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from timon_lab.daemon.core.background import uninterrupted
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.notebooks.cells import Place
from timon_lab.daemon.notebooks.files import DEFAULT_KERNEL, NotebookFile, joined
from timon_lab.daemon.notebooks.kernel import Kernel
from timon_lab.daemon.notebooks.outputs import Outputs
from timon_lab.home import write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import Disguise

from .job import RESTARTS, Job, Values
from .library import notebook_path
from .nodes import NotebookNode, fields_of
from .runs import Runs
from .values import OUTPUT_BYTES, checked

Json = dict[str, Any]
AT_ONCE = 4
INJECTED = "injected-parameters"
NO_DISGUISE = Disguise(put_on="None", call_off="None", secret="")
# The values are in a file, so that none of them is ever read as code.
LOAD = """\
# This run's parameters, set by Timon.
import json as _json, pathlib as _pathlib
_parameters = _json.loads(_pathlib.Path({path!r}).read_bytes())
globals().update(_parameters)
_parameters"""
COLLECT = """
import json

def with_index(frame):
    rows = frame.reset_index(drop=True)
    for number in reversed(range(frame.index.nlevels)):
        level = frame.index.get_level_values(number).to_series(index=rows.index)
        name = "index" if level.name is None else level.name
        numbers_rows = level.name is None and level.dtype.kind in "iu"
        if numbers_rows or level.equals(rows.get(name)):
            continue
        while name in rows:
            name = "%s_" % (name,)
        # pandas writes neither a period nor a bin as readable JSON.
        kind = getattr(level.dtype, "categories", level).dtype.name
        rows.insert(0, name, level.map(str) if kind.startswith(("period", "interval")) else level)
    return rows

def plain(value):
    if hasattr(value, "columns") and hasattr(value, "reset_index"):
        value = with_index(value)
    if hasattr(value, "to_json"):
        orient = "records" if hasattr(value, "columns") else "index"
        return json.loads(value.to_json(orient=orient, date_format="iso", double_precision=15))
    for method in ("tolist", "isoformat", "__float__", "__fspath__"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError("An output is a %s, which JSON cannot hold" % type(value).__name__)

with open(path, "w") as file:
    json.dump({name: found[name] for name in names if name in found}, file, default=plain)
"""


def _tags(cell: Json) -> list[str]:
    return list(cell.get("metadata", {}).get("tags") or [])


def prepared(notebook: Json, parameters: Path | None) -> Json:
    """Without outputs. The parameters are set below the cell tagged `parameters`, or else at the top."""
    cells = [cell for cell in notebook["cells"] if INJECTED not in _tags(cell)]
    if parameters:
        below = next((n for n, cell in enumerate(cells, 1) if "parameters" in _tags(cell)), 0)
        source = LOAD.format(path=str(parameters))
        cells.insert(
            below, {"cell_type": "code", "id": INJECTED, "metadata": {"tags": [INJECTED]}, "source": source}
        )
    blank: Json = {"execution_count": None, "outputs": []}
    return notebook | {
        "cells": [cell | blank if cell["cell_type"] == "code" else cell for cell in cells],
        "metadata": {"kernelspec": DEFAULT_KERNEL} | notebook.get("metadata", {}),
    }


def _error_in(outputs: Outputs) -> str:
    errors = [f"{it['ename']}: {it['evalue']}" for it in outputs.gathered if it["output_type"] == "error"]
    return one_line(errors[-1], 400) if errors else "The kernel gave no reason."


def _keep(path: Path, content: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, masker.json(json.dumps(content, indent=1)) + "\n")


def _read_outputs(path: Path) -> Values:
    try:
        if path.stat().st_size > OUTPUT_BYTES:
            raise TimonError("quota", "The outputs are over 1 MiB. Write a file, and give its path instead.")
        return dict(json.loads(path.read_bytes(), parse_constant=lambda _: None))
    finally:
        path.unlink(missing_ok=True)


class NotebookNodes:
    def __init__(self, around: Surroundings, runs: Runs) -> None:
        self._around, self._runs, self._places = around, runs, asyncio.Semaphore(AT_ONCE)

    async def execute(self, job: Job, node: NotebookNode) -> Values:
        if job.node.begun > RESTARTS + 1 or (job.node.opened and not node.repeatable):
            why = "too often" if node.repeatable else "and it is not `repeatable`"
            raise TimonError("unavailable", f"A restart cut the notebook off, {why}. Retry to run it again.")
        path, record = notebook_path(job.run.version.folder, node), job.run.record
        # By position, since some file systems take two names that differ in letter case for one.
        number = list(job.run.definition.nodes).index(job.node.id) + 1
        copy = self._runs.folder(record.workflow_id, record.id) / f"{number}-{job.node.id}.ipynb"
        async with self._places:
            if not await asyncio.to_thread(path.exists):
                raise TimonError("not_found", f"There is no notebook {path}. Put it back, and retry.")
            file = await asyncio.to_thread(NotebookFile, path)
            if (node.parameters or node.outputs) and file.snapshot.language.lower() != "python":
                raise TimonError("invalid", f"Only a Python notebook has parameters and outputs, not {path}.")
            parameters = copy.with_suffix(".parameters.json") if node.parameters else None
            notebook = prepared(file.content, parameters)
            if parameters:
                await asyncio.to_thread(_keep, parameters, job.given["parameters"])
            await asyncio.to_thread(_keep, copy, notebook)
            await job.note(notebook=str(copy), opened=True)
            name, folder = file.snapshot.kernel_name or DEFAULT_KERNEL["name"], self._around.home.root
            place = Place(replace(job.caller, mission_id=None), path)
            kernel = Kernel(self._around, place, name, folder / ".kernels", node.timeout, anonymous=True)
            try:
                async with asyncio.timeout(node.timeout):
                    await self._run_cells(kernel, notebook["cells"])
                    found = await self._collect(kernel, node, copy.with_suffix(".outputs.json"))
            except TimeoutError:
                late = f"The notebook was stopped after {node.timeout:g} s. Raise the node's `timeout`."
                raise TimonError("quota", late) from None
            finally:
                kernel.end()
                await uninterrupted(asyncio.gather(kernel.life, asyncio.to_thread(_keep, copy, notebook)))
        return {"notebook": str(copy)} | found

    async def _run_cells(self, kernel: Kernel, cells: list[Json]) -> None:
        number = 0
        for cell in cells:
            number += INJECTED not in _tags(cell)
            if cell["cell_type"] != "code" or not (source := joined(cell["source"])).strip():
                continue
            outputs = Outputs()
            try:
                raised = await kernel.run(source, NO_DISGUISE, outputs)
            finally:
                cell.update(outputs=outputs.gathered, execution_count=outputs.execution_count)
            if raised and "raises-exception" not in _tags(cell):
                raise TimonError("invalid", f"Cell {number} failed. {_error_in(outputs)}")

    async def _collect(self, kernel: Kernel, node: NotebookNode, path: Path) -> Values:
        if not node.outputs:
            return {}
        given = {"path": str(path), "names": list(node.outputs)}
        source = f"__import__('builtins').exec({COLLECT!r}, {{**{given!r}, 'found': globals()}})"
        outputs = Outputs()
        if await kernel.run(source, NO_DISGUISE, outputs):
            path.unlink(missing_ok=True)
            raise TimonError("invalid", f"The outputs could not be read. {_error_in(outputs)}")
        try:
            return checked(await asyncio.to_thread(_read_outputs, path), fields_of(node.outputs), "output")
        except TimonError as error:
            raise TimonError(error.code, f"{error.message} Each is a variable of the notebook.") from None
