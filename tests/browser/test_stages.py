"""A column, and what an agent has on it, set up in Lab and seen in the real Claude Code's requests."""

import pytest
from playwright.sync_api import expect

from tests.browser.board_page import BoardView
from tests.browser.lab_page import View
from tests.support import notes_server
from tests.support.boards import repository
from tests.support.model_server import Call, Gate, Say

pytestmark = pytest.mark.real_cli

TITLE, QA, STARTING_MS = "Check the tax", "column:qa", 60_000


@pytest.fixture
def studio(lab, tmp_path):
    """A project, and an agent that has a skill and a server in general."""
    folder = repository(tmp_path / "studio")
    lab.projects.create("studio", folder=folder)
    lab.skills.put("qa-checklist", "---\ndescription: How to test.\n---\nTICK EVERY BOX\n")
    lab.servers.add("jottings", notes_server.COMMAND)
    lab.agents.create("inspector", cwd=folder, backend="claude", prompt="THE GENERAL PROMPT")
    lab.servers.attach("jottings", "inspector")
    yield
    for task in lab.tasks.list(project="studio"):
        lab.tasks.cancel(task.id)
        lab.tasks.delete(task.id)
    lab.servers.remove("jottings")
    lab.skills.delete("qa-checklist")
    for agent in ("inspector", *lab.projects.get("studio").agents):
        lab.agents.delete(agent)
    lab.projects.delete("studio")


def part(within, role, name):
    return View(within.root.get_by_role(role, name=name, exact=True))


@pytest.mark.parametrize("backend", ["claude"])
def test_a_card_dragged_into_a_column_runs_its_agent_as_set_up_there(ui, lab, model, studio, backend):
    ui.command("timon:show-board", target={"project": "studio"})
    board = BoardView(ui.page)
    board.choose("Projects", "Add a column to studio")
    board.drawer.field("Name").fill("QA")
    board.drawer.field("Run an agent on each task that enters").check()
    board.drawer.field("Agent").select_option("inspector")
    board.drawer.field("Instructions").fill("Try it as a customer.")
    board.drawer.button("Create").click()
    expect(board.column(QA)).to_contain_text("Runs inspector")
    expect(board.drawer.root).to_have_count(0)

    board.button("Settings of QA").click()
    board.drawer.button("Set the prompt, skills, tools and auditor of inspector here").click()
    editor = View(ui.page.locator(".timon-editor:visible"))
    qa = part(editor, "region", "QA")
    qa.root.get_by_role("button").click()
    qa.button("Write its own prompt").click()
    expect(qa.field("Text of prompts/qa.md")).to_have_value("THE GENERAL PROMPT")
    qa.field("Text of prompts/qa.md").fill("THE QA PROMPT")
    qa.field("Add a skill").select_option("qa-checklist")
    qa.field("Mode of qa-checklist").select_option("import")
    qa.button("4/5 tools").click()
    for tool in ("about", "add", "crash"):
        qa.root.get_by_role("checkbox", name=tool, exact=True).uncheck()
    qa.field("An auditor judges each run").check()
    editor.button("Save").click()
    expect(editor.root.get_by_role("status", name="State of the form")).to_have_text("Saved")
    editor.tab("Injections").click()
    injections = part(editor, "tabpanel", "Injections")
    injections.field("Stage").select_option("qa")
    expect(injections.root).to_contain_text("prompts/qa.md")
    expect(injections.root).not_to_contain_text("system-prompt.md")

    ui.command("timon:show-board", target={"project": "studio"})
    board.field("Add a task").fill(TITLE)
    board.button("To backlog").click()
    board.expect("backlog", TITLE)
    model.script(
        Call("task_close", {"result": "It works."}), Say("Done.", gate := Gate()), Say("Hm."), Say("Well.")
    )
    board.column(QA).scroll_into_view_if_needed()
    board.drag(TITLE, QA)
    assert gate.reached.wait(STARTING_MS / 1000), lab.tasks.list()
    expect(board.card(TITLE, QA)).to_contain_text("At work")
    gate.release()
    expect(board.card(TITLE, QA)).to_contain_text(
        "The auditor of inspector gave no verdict", timeout=STARTING_MS
    )

    run, audit = model.requests[0], model.requests[-1]
    assert all(each in run.text for each in ("THE QA PROMPT", "TICK EVERY BOX", "Try it as a customer."))
    assert "THE GENERAL PROMPT" not in run.text
    assert [it.name for it in run.tools if "jottings" in it.name] == ["mcp__jottings__notes"]
    assert "It works." in audit.text and audit.tool("task_verdict") and not audit.tool("task_close")
    assert not any(each in audit.text for each in ("THE QA PROMPT", "TICK EVERY BOX", "mcp__jottings"))
    assert [(it.status, it.column) for it in lab.tasks.list(project="studio")] == [("blocked", "qa")]

    board.button("Settings of QA").click()
    board.drawer.button("Delete…").click()
    ui.answer_dialog("Delete")
    board.expect("backlog", TITLE)
    ui.command("timon:open-agent-editor", agent="inspector", tab="Prompts")
    orphaned = part(editor, "region", "Orphaned")
    expect(orphaned.root).to_contain_text("THE QA PROMPT")
    orphaned.button("Clean up…").click()
    ui.answer_dialog("Clean up")
    expect(orphaned.root).to_have_count(0)
    assert [each.name for each in lab.agents.docs.list("inspector")] == ["system-prompt.md"]
