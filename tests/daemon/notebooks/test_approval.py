from pathlib import Path

import pytest

from tests.daemon.notebooks.desk import saved_cells, sources, write_notebook


def test_an_edit_needs_a_read_and_a_card_with_the_cells_diff(worker, path):
    work = worker()
    assert "Read it first" in work("edit", cell="load", source="units = 150")
    assert [cell["id"] for cell in work("read")["cells"]] == ["load", "show"]

    card = work.begin("edit", cell="load", source="units = 150").card()
    [change] = card.call.changes
    assert (card.call.kind, change.path) == ("edit", str(path))
    assert (change.old_text, change.new_text) == ("units = 120\n", "units = 150\n")
    assert "Keep it" in work.answer("deny", note="Keep it.")
    assert sources(path)[0] == "units = 120"

    work.begin("edit", cell="load", source="units = 150").card()
    write_notebook(path, load="units = 7", show="print(units)")
    assert "Read it again" in work.answer("allow")
    assert sources(path)[0] == "units = 7"

    found = path.read_bytes()
    assert work.begin("delete", cell="show").card().title == "Delete cell 2 of sales.ipynb"
    copy = Path(work.answer("allow_session")["note"].partition("kept at ")[2].removesuffix("."))
    assert work("insert", source="units")["note"] is None
    assert copy.read_bytes() == found and work.mission.id in copy.parts
    assert sources(path) == ["units = 7", "units"]


def test_a_run_asks_as_a_command_that_no_wildcard_allows_and_runs_only_what_was_approved(worker, path):
    write_notebook(path, load="echo = 1")
    work = worker(permission_mode="accept-edits", allowed_tools=["Bash(echo *)", "Bash(*)"])
    card = work.begin("run", cell="load").card()
    assert (card.call.kind, card.call.command) == ("shell", "# Python, in sales.ipynb\necho = 1")
    assert card.title == "Run a cell of sales.ipynb in a new, empty kernel"

    write_notebook(path, load="open('ran', 'w')")
    assert "changed since" in work.answer("allow")
    assert saved_cells(path)["load"].execution_count is None and not path.with_name("ran").exists()
    assert work("insert", source="no card")["status"] == "saved"


def test_reading_elsewhere_asks_also_through_a_link(worker, path, tmp_path_factory, server):
    elsewhere = write_notebook(tmp_path_factory.mktemp("other").resolve() / "pay.ipynb", secret="42")
    path.with_name("link.ipynb").symlink_to(elsewhere)
    work = worker()
    card = work.begin("read", path="link.ipynb").card()
    assert (card.call.kind, card.call.paths) == ("read", [str(elsewhere)])
    assert work.answer("allow")["cells"][0]["source"] == "42"

    own = write_notebook(server.home / "missions" / work.mission.id / "scratch" / "own.ipynb", mine="1")
    assert work("read", path=own)["cell_count"] == 1


@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ({"permission_mode": "plan"}, {"insert", "run"}),
        ({"denied_tools": ["Read(*.ipynb)"]}, {"read", "run"}),
        ({"denied_tools": ["Edit(sales.*)"]}, {"insert", "run"}),
        ({"denied_tools": ["Bash(rm *)"]}, {"run"}),
        ({"denied_tools": ["NotebookEdit", "Bash"]}, {"insert", "run"}),
    ],
)
def test_modes_and_denied_tools_cover_notebooks(worker, path, settings, refused):
    write_notebook(path, wipe="!rm sales.ipynb")
    work = worker(**{"permission_mode": "bypass", **settings})
    calls = {"read": {}, "insert": {"source": "1"}, "run": {"cell": "wipe"}}
    results = {name: work(name, **arguments) for name, arguments in calls.items()}
    assert {name for name, result in results.items() if "This was denied" in result} == refused
    assert len(sources(path)) == (1 if "insert" in refused else 2)
