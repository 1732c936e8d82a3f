"""Agents at work in an open notebook, and asking one about a cell."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import LabPage
from tests.daemon.notebooks.desk import WHO, Worker, saved_cells, sources, tool, write_notebook
from tests.support import clis
from tests.support.model_server import Call, Gate, Say
from tests.support.puppets import steps
from tests.support.server import until


class Notebook:
    def __init__(self, ui, path):
        self.ui, self.path, self.ids = ui, path, list(saved_cells(path))
        self.proposal = ui.notebook.get_by_role("group", name="Proposed change")

    def button(self, name):
        return self.ui.notebook.get_by_role("button", name=name, exact=True)

    def editor(self, index):
        return self.ui.cells.nth(index).locator(".cm-content")

    def output(self, index):
        return self.ui.cells.nth(index).locator(".jp-OutputArea")

    def type(self, index, text):
        self.editor(index).click()
        self.ui.page.keyboard.press("ControlOrMeta+End")
        self.ui.page.keyboard.type(text)

    def run(self, index):
        self.editor(index).click()
        self.ui.page.keyboard.press("ControlOrMeta+Enter")

    def ask(self, agent, question):
        self.ui.notebook.get_by_label("Agent", exact=True).select_option(agent)
        box = self.ui.notebook.get_by_role("textbox", name="Ask about this cell")
        box.fill(question)
        box.press("Enter")


def taking_orders(ui):
    """A tab's first order for a notebook shows that the daemon knows that it is open."""
    return ui.page.expect_request("**/notebook/consultations*")


def opened(ui, *cells):
    with taking_orders(ui):
        path = ui.open_notebook(*cells)
    return Notebook(ui, path)


def expect_to_save_with_no_dialog(ui):
    ui.page.evaluate("void jupyterapp.commands.execute('docmanager:save')")
    ui.page.wait_for_function(
        "!jupyterapp.shell.currentWidget.model.dirty || document.querySelector('.jp-Dialog')"
    )
    assert ui.page.locator(".jp-Dialog").count() == 0


@pytest.mark.real_cli
def test_fix_with_agent_repairs_a_cell_through_a_diff_while_the_user_types(ui, lab, server, model):
    clis.require("claude")
    lab.agents.create("fixer", cwd=server.root, backend="claude", prompt="Fix.", permission_mode="bypass")
    book = opened(ui, "units = 120", "print(unit * 2)", "notes = ")
    ui.run_all()
    ui.notebook.get_by_label("Agent", exact=True).select_option("fixer")

    def edit(source):
        return Call("notebook_edit", {"path": book.path.name, "cell": book.ids[1], "source": source})

    gate = Gate()
    model.script(edit("print(240)"), Say("It is ", gate, then="a constant."))
    book.button("Fix with agent").click()
    book.type(2, "'not sa")
    expect(ui.cells.nth(1).get_by_role("log")).to_contain_text("It is")
    expect(book.proposal.locator("ins")).to_have_text("print(240)")
    assert "NameError" in model.requests[0].text
    gate.release()
    ui.page.keyboard.type("ved'")
    book.button("Reject").click()
    expect(ui.cells.nth(1)).to_contain_text("Rejected: Change cell 2")
    assert ui.cell_sources()[1] == "print(unit * 2)"

    expect(book.button("Fix with agent")).to_be_visible()
    model.script(edit("print(units * 2)"), Say("A slip of the name."))
    book.button("Fix with agent").click()
    expect(book.proposal.locator("del")).to_have_text("print(unit * 2)")
    book.button("Accept and run").press("Enter")
    expect(book.output(1)).to_have_text("240")
    assert ui.cell_sources() == ["units = 120", "print(units * 2)", "notes = 'not saved'"]
    expect_to_save_with_no_dialog(ui)
    assert sources(book.path) == ui.cell_sources() and "fixer" not in book.path.read_text()
    book.button("Close").click()
    expect(ui.notebook.locator(".timon-cell")).to_have_count(0)


def test_an_agents_changes_are_live_and_can_be_undone_and_leave_the_keyboard_alone(ui, lab, new_agent):
    book = opened(ui, "a = '😀'", "b = 2", "c = 3")
    work = Worker(lab, new_agent(permission_mode="bypass"), book.path)
    first, second, third = book.ids
    book.type(2, "0")
    assert work("read")["cells"][2]["source"] == "c = 30"
    ui.page.keyboard.type("0")
    assert "Read it again" in work("edit", cell=third, source="c = 4")

    assert work("edit", cell=first, source="a = '😁'")["status"] == "saved"
    work("insert", source="# Title", type="markdown", before=first)
    work("delete", cell=second)
    work("read")
    assert "cursor is in this cell" in work("delete", cell=third)
    assert work("run", cell=first)["status"] == "ok"
    ui.page.keyboard.type("1")
    expect(ui.cells.first.locator("h1")).to_contain_text("Title")
    assert ui.cell_sources() == ["# Title", "a = '😁'", "c = 3001"]
    assert sources(book.path) == ["# Title", "a = '😁'", "c = 300"]

    book.editor(1).click()
    ui.page.keyboard.press("ControlOrMeta+z")
    expect(book.editor(1)).to_have_text("a = '😀'")
    ui.command("notebook:undo-cell-action")
    assert ui.cell_sources() == ["# Title", "a = '😀'", "b = 2", "c = 3001"]
    expect_to_save_with_no_dialog(ui)

    book.editor(3).click()
    for pulled in ("b = 'pulled'", "b = 'again'"):
        notebook = nbformat.read(book.path, 4)
        notebook.cells[2].source = pulled
        nbformat.write(notebook, book.path)
        assert work("read")["cells"][2]["source"] == pulled
        expect(book.editor(3)).to_be_focused()

    # While the file is on its way, the user moves a cell, adds one, and types in another.
    notebook.cells[2].source = "b = 'late'"
    nbformat.write(notebook, book.path)
    with ThreadPoolExecutor() as pool:
        with ui.holding("**/api/contents/*.ipynb?*content=1*") as reached:
            reading = pool.submit(lab.notebooks.read, book.path)
            reached()
            book.editor(2).click()
            ui.command("notebook:move-cell-down")
            ui.command("notebook:insert-cell-below")
            book.type(4, "new")
            book.type(1, " # mine")
        expect(book.editor(3)).to_have_text("b = 'late'")
    merged = ["# Title", "a = '😀' # mine", "c = 3001", "b = 'late'", "new"]
    assert [cell.source for cell in reading.result().cells] == merged
    expect(book.editor(1)).to_be_focused()

    book.type(4, "er")
    write_notebook(book.path, theirs="from git")
    assert work("insert", source="d = 5")["status"] == "unsaved"
    assert ui.cell_sources()[-2:] == ["newer", "d = 5"] and sources(book.path) == ["from git"]

    fetched = []
    ui.page.on("request", lambda request: "leak.png" in request.url and fetched.append(request.url))
    picture = f"![]({ui.server.url}leak.png)"
    assert "heading plain" in work("insert", source=f"# {picture}", type="markdown")
    work("insert", source=f"# Plot\n{picture}", type="markdown", before=first)
    work("edit", cell=work("read")["cells"][0]["id"], source=picture)
    work("insert", source="# Last", type="markdown", before=first)
    expect(ui.cells.nth(2).locator("h1")).to_contain_text("Last")
    for index in (0, 1):
        expect(book.editor(index)).to_be_visible()
    assert fetched == []


def test_in_the_users_kernel_an_agents_run_acts_as_the_agent_and_leaves_no_token(ui, lab, new_agent, server):
    agent = new_agent(permission_mode="bypass")
    os.mkfifo(gate := server.root / f"{agent.name}.gate")
    leak = "import os\nmine = os.environ['TIMON_TOKEN']\nprint(mine)\nraise ValueError(mine)"
    after = f"{WHO}\nprint('TIMON_TOKEN' in os.environ, mine in str(In))"
    book = opened(ui, WHO, leak, after, f"open({gate.name!r}).read()", "")
    work = Worker(lab, agent, book.path)
    assert work("run", cell=book.ids[0])["output"] == "agent"
    expect(book.output(0)).to_have_text("agent")
    assert work("run", cell=book.ids[1])["output"].endswith("ValueError: [token]")
    assert "timon-" not in json.dumps(saved_cells(book.path)[book.ids[1]])
    book.run(2)
    expect(book.output(2)).to_have_text("user\nFalse False")

    assert work("run", cell=book.ids[3], timeout=0)["status"] == "running"
    with gate.open("w"):
        assert "KeyboardInterrupt" in work("run", cell=book.ids[3], interrupt=True)["output"]

    lab.notebooks.edit(book.path, book.ids[4], "input()")
    assert "StdinNotImplementedError" in work("run", cell=book.ids[4])["output"]

    message = steps(tool("run", book.path, cell=book.ids[0]))
    lab.notebooks.edit(book.path, book.ids[4], f"timon_lab.connect().agent({agent.name!r}).run({message!r})")
    book.run(4)
    expect(book.output(4).locator(".timon-transcript")).to_contain_text("kernel=True")


def test_an_agents_run_ends_with_its_mission_even_with_no_tab_and_the_users_cell_runs_on(
    ui, lab, new_agent, server
):
    agent = new_agent(permission_mode="bypass")
    os.mkfifo(gate := server.root / f"{agent.name}.gate")
    wait = f"open({gate.name!r}).read()"
    book = opened(ui, f"mine = {wait}", "late = 1", wait, "print(mine, 'late' in dir())")
    work = Worker(lab, agent, book.path)
    book.run(0)
    with gate.open("w") as pipe:
        assert work("run", cell=book.ids[1], timeout=0.2)["status"] == "running"
        work.mission.kill()
        pipe.write("whole")
    book.run(3)
    expect(book.output(3)).to_have_text("whole False")

    work("run", cell=book.ids[2], timeout=0)
    with gate.open("w"):
        lab.missions.stop_all()
        expect(book.output(2)).to_contain_text("KeyboardInterrupt")
    assert work("run", cell=book.ids[2])["status"] == "error"

    kernel = ui.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.id")
    work("run", cell=book.ids[2], timeout=0)
    with gate.open("w"):
        ui.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
        assert work("run", cell=book.ids[2], timeout=0.2)["status"] == "running"
        assert "was interrupted" in work("run", cell=book.ids[2], interrupt=True)["note"]
        until(lambda: server.request(f"api/kernels/{kernel}")[1]["execution_state"] == "idle", "it to stop")


def test_an_old_notebook_keeps_its_ids_and_its_diffs_when_opened_and_renamed(ui, lab, agent, server):
    twins = "plot(a)\nshow()\nplot(b)\nshow()"
    cells = [nbformat.v4.new_code_cell(source) for source in (twins, "é = '😀'", "é = '😀'")]
    path = write_notebook(server.root / f"{agent.name}.ipynb")
    old = {"nbformat_minor": 2, "cells": [{key: cell[key] for key in cell.keys() - {"id"}} for cell in cells]}
    path.write_text(json.dumps(json.loads(path.read_text()) | old))
    ids = [cell.id for cell in lab.notebooks.read(path).cells]
    ui.page.evaluate("[...jupyterapp.shell.widgets('main')].forEach(widget => widget.dispose())")
    with taking_orders(ui):
        ui.command("docmanager:open", path=path.name)
    assert [cell.id for cell in lab.notebooks.read(path).cells] == ids
    # The kernel's first answer changes the metadata, which would undo a save made before it.
    ui.page.wait_for_function("jupyterapp.shell.currentWidget.model.getMetadata('language_info')?.version")

    lab.notebooks.ask(
        path, ids[0], agent.name, steps(tool("edit", path, cell=ids[0], source=f"{twins[:-6]}save()"))
    )
    expect(ui.notebook.get_by_role("group", name="Proposed change")).to_be_visible()
    expect_to_save_with_no_dialog(ui)
    book = Notebook(ui, path)
    assert book.ids == ids
    ui.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
    ui.command("docmanager:open", path=path.name)
    expect(book.proposal).to_be_visible()
    # By its answer, the daemon has followed the notebook to its new name.
    with ui.page.expect_response(lambda it: "/consultations" in it.url and "/new-" in it.request.post_data):
        ui.page.evaluate("name => jupyterapp.shell.currentWidget.context.rename(name)", f"new-{path.name}")
    book.type(0, " # mine")
    expect(book.proposal).to_contain_text("Accepting replaces your edits")
    for _ in " # mine":
        ui.page.keyboard.press("Backspace")
    for key in ("ArrowUp", "ArrowUp", "End", "#"):
        ui.page.keyboard.press(key)
    expect(book.proposal).to_contain_text("Your edits are kept")
    book.button("Accept").click()
    expect(book.editor(0)).to_contain_text("save()")
    expect(book.proposal).to_have_count(0)
    assert ui.cell_sources()[0] == "plot(a)\nshow()#\nplot(b)\nsave()"

    work = Worker(lab, agent, path.with_name(f"new-{path.name}"))
    work.begin("read").answer("allow")
    work.begin("delete", cell=ids[1]).card()
    ui.open_chat(agent.name)
    expect(ui.chat.card).to_contain_text("Delete cell 2 of")
    work.answer("deny")


def test_a_code_block_becomes_a_diff_that_keeps_later_edits_where_it_can(ui, agent):
    book = opened(ui, "a = 1\nb = 2")
    book.editor(0).click()
    ui.cells.first.locator("[data-command='timon:ask-about-cell']").click()
    expect(ui.notebook.get_by_role("textbox", name="Ask about this cell")).to_be_focused()
    # In a notebook, these letters add, cut and convert cells.
    ui.page.keyboard.type("abxm")
    book.ask(agent.name, steps({"say": "```python\na = 10\nb = 2\n```"}))
    expect(book.proposal.locator("ins")).to_have_text("a = 10")
    expect(ui.notebook.get_by_role("textbox", name="Ask a follow-up")).to_be_focused()

    book.type(0, "0")
    expect(book.proposal).to_contain_text("Your edits are kept")
    # Behind another tab, nothing is accepted unseen.
    ui.command("timon:show-policy")
    expect(ui.page.locator("#timon-policy")).to_be_visible()
    assert not ui.page.evaluate("jupyterapp.commands.isEnabled('timon:accept-change')")
    ui.command("docmanager:open", path=book.path.name)
    expect(book.proposal).to_be_visible()
    ui.command("timon:accept-change")
    expect(book.editor(0)).to_contain_text("a = 10")
    expect(book.proposal).to_have_count(0)
    assert ui.cell_sources() == ["a = 10\nb = 20"]

    follow_up = ui.notebook.get_by_role("textbox", name="Ask a follow-up")
    follow_up.fill(steps(tool("edit", book.path, cell=book.ids[0], source="a = 10\nb = 3")))
    follow_up.press("Enter")
    expect(book.proposal).to_be_visible()
    book.type(0, "0")
    expect(book.proposal).to_contain_text("Accepting replaces your edits")
    expect(book.proposal.locator("del")).to_have_text("b = 200")
    book.button("Accept").click()
    expect(book.editor(0)).to_contain_text("b = 3")


def test_of_two_tabs_one_takes_the_change_and_with_none_the_file_does(ui, browser, server, lab, agent):
    book = opened(ui, "a = 1")
    lab.notebooks.ask(book.path, book.ids[0], agent.name, steps({"say": "```\na = 2\n```"}))
    expect_to_save_with_no_dialog(ui)
    other = LabPage(browser, server).load()
    with taking_orders(other):
        other.command("docmanager:open", path=book.path.name)
    expect(Notebook(other, book.path).proposal.locator("ins")).to_have_text("a = 2")
    book.type(0, "0")
    until(lambda: lab.notebooks.read(book.path).cells[0].source == "a = 10", "the tab to say it is unsaved")

    lab.notebooks.insert(book.path, "b = 2")
    expect(other.cells).to_have_count(2)
    assert ui.cell_sources() == other.cell_sources() == sources(book.path) == ["a = 10", "b = 2"]

    ui.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
    other.page.close()
    lab.notebooks.insert(book.path, "c = 3")
    assert sources(book.path) == ["a = 10", "b = 2", "c = 3"]
