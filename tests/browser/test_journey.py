"""The main job, with the real Claude Code and only its model scripted."""

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, LabPage
from tests.support import clis
from tests.support.model_server import Call, Gate, Say

pytestmark = pytest.mark.real_cli

CELLS = [
    "import timon_lab\nlab = timon_lab.connect()",
    'mission = lab.mission(lab.missions.list(agent="analyst")[0].id)\n'
    'print(mission.send("And in March?").wait().text)',
    'reply = lab.agent("analyst").run("Leave a marker file.")',
    'print("after:", reply.text)',
    "query = \"select text from messages where mission_id = ? and role = 'user' order by seq\"\n"
    "print(lab.sql(query, [mission.id]).text.tolist())",
]


@pytest.fixture(autouse=True)
def claude():
    clis.require("claude")


def test_a_person_goes_from_a_new_agent_to_sql_on_its_mission(ui, server, model):
    report, marker = server.root / "report.txt", server.root / "marker"
    report.write_text("units: 120\n")

    ui.button("New agent").click()
    ui.field("Name").fill("analyst")
    ui.field("Backend").select_option("claude")
    ui.field("Prompt").fill("You check sales figures.")
    ui.button("Create").click()

    gate = Gate()
    model.script(
        Call("Read", {"file_path": str(report)}),
        Call("Edit", {"file_path": str(report), "old_string": "120", "new_string": "150"}),
        Say("The report ", gate, then="now says **150**."),
    )
    ui.chat.send("Correct the report.")
    expect(ui.chat.card.locator("del")).to_have_text("units: 120")
    expect(ui.chat.card.locator("ins")).to_have_text("units: 150")
    assert report.read_text() == "units: 120\n"
    ui.chat.button("Allow").click()
    expect(ui.chat.answers).to_have_text("The report")
    gate.release()
    expect(ui.chat.answers.locator("strong")).to_have_text("150")
    expect(ui.chat.finished_turns).to_contain_text("$")
    assert report.read_text() == "units: 150\n"
    assert "You check sales figures." in model.requests[0].text

    model.script(Say("March had 180."), Call("Bash", {"command": "touch marker"}), Say("Marker **left**."))
    path = ui.open_notebook(*CELLS)
    outputs = [ui.cells.nth(index).locator(".jp-OutputArea") for index in range(len(CELLS))]
    ui.run_all()
    expect(outputs[1]).to_contain_text("March had 180.")
    expect(ui.chat.answers.last).to_have_text("March had 180.")

    blocked = ChatView(outputs[2])
    expect(blocked.card).to_contain_text("touch marker")
    expect(ui.cells.nth(2).locator(".jp-InputPrompt")).to_have_text("[*]:")
    assert not marker.exists()
    blocked.button("Allow").click()
    expect(outputs[3]).to_contain_text("after: Marker **left**.")
    expect(outputs[4]).to_contain_text("['Correct the report.', 'And in March?']")
    assert marker.exists()

    expect(outputs[2].locator("strong")).to_have_text("left")
    expect(outputs[2].locator(".timon-widget")).to_have_count(0)
    expect(ui.cells.nth(4).locator(".jp-InputPrompt")).to_have_text("[5]:")
    ui.command("docmanager:save")
    cells = nbformat.read(path, 4).cells
    assert [cell.execution_count for cell in cells] == [1, 2, 3, 4, 5]
    assert [set(output.data) for output in cells[2].outputs] == [{"text/html", "text/plain"}]


def test_a_new_user_sees_what_is_missing_and_gets_an_answer_in_two_clicks(
    browser, own_server, model, tmp_path
):
    environment = clis.claude_environment(model.url, tmp_path / "user")
    (tmp_path / "user/.claude/settings.json").unlink()
    ui = LabPage(browser, own_server(env=environment).start()).load()

    def tile(title):
        return ui.panel.get_by_role("listitem", name=title)

    expect(tile("Claude Code")).to_contain_text("Not signed in")
    browser.grant_permissions(["clipboard-read"])
    tile("Claude Code").get_by_role("button", name="Copy the command").click()
    assert ui.page.evaluate("navigator.clipboard.readText()").endswith(" auth login")
    expect(tile("Claude Code").get_by_role("button", name="Start a chat")).to_be_disabled()
    expect(tile("Codex").get_by_role("button", name="Install")).to_be_visible()
    expect(tile("Demo").locator(".timon-badge")).to_have_text("no model")

    tile("Demo").get_by_role("button", name="Start a chat").click()
    ui.button("What can you do?").click()
    expect(ui.chat.answers).to_contain_text("I am the demo agent")
    expect(ui.panel.locator(".timon-header .timon-badge")).to_have_text("no model")

    ui.chat.send("ask")
    expect(ui.chat.card).to_contain_text("Which chart")
    expect(ui.chat.root.locator(".timon-tool")).to_have_count(0)
    ui.page.close()


def test_the_model_and_thinking_picked_in_the_chat_reach_the_model(ui, lab, model, tmp_path):
    lab.agents.create("picky", cwd=tmp_path, backend="claude")
    picked = next(
        each
        for each in lab.backends.models("claude")
        if "sonnet" in each.id and each.thinking.control == "levels"
    )
    chat = ui.new_chat("picky")
    ui.command("timon:choose-model")
    ui.field("Model").select_option(picked.id)
    ui.panel.get_by_role("slider", name="Thinking").press("Home")
    ui.page.keyboard.press("Escape")

    model.script(Say("Picked."))
    chat.send("Hello")
    expect(chat.finished_turns).to_have_count(1)
    assert "sonnet" in model.requests[0].body["model"]
    assert model.requests[0].body["output_config"]["effort"] == picked.thinking.levels[0]
