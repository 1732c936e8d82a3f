import pytest

from tests.daemon.notebooks.desk import PIXEL, saved_cells, write_notebook
from tests.support.model_server import Say

pytestmark = [pytest.mark.real_cli, pytest.mark.only("claude")]


def test_with_no_browser_the_agent_repairs_and_runs_a_notebook_and_sees_its_picture(bench):
    plot = f"display({{'image/png': '{PIXEL}'}}, raw=True)\nunits = 120"
    path = write_notebook(bench.cwd / "sales.ipynb", plot=plot, total="print(unit * 2)")

    def call(name, **arguments):
        return bench.tool_steps(f"notebook_{name}", path="sales.ipynb", **arguments)

    mission = bench.spawn(
        *call("read"),
        *call("edit", cell="total", source="print(units * 2)"),
        *call("run", cell="plot"),
        *call("run", cell="total"),
        Say("It prints 240."),
    )
    edit, _, run = (bench.answer(mission, "allow").call for _ in range(3))
    bench.finish(mission)

    assert (edit.kind, edit.changes[0].new_text) == ("edit", "print(units * 2)\n")
    assert (run.kind, run.command) == ("shell", "# Python, in sales.ipynb\nprint(units * 2)")
    assert [each.status for each in bench.calls(mission)] == ["completed"] * 4
    assert saved_cells(path)["total"].outputs[0].text == "240\n"
    assert '"type": "image"' not in bench.model.requests[2].text
    assert '"type": "image"' in bench.model.requests[3].text
