import os
import re
from pathlib import Path

import nbformat
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, LabPage
from tests.support.puppets import shell, steps

GUIDES = Path(__file__).parents[2] / "notebooks"
CONNECT = "import timon_lab\nlab = timon_lab.connect()\n"


def test_code_goes_into_the_notebook_and_a_cell_goes_into_the_chat(ui, chat, browser):
    browser.grant_permissions(["clipboard-read", "clipboard-write"])
    chat.send(steps({"say": "```python\nprint(6 * 7)\n```"}))
    expect(chat.finished_turns).to_have_count(1)
    chat.button("Insert as a cell").click()
    expect(ui.page.locator(".Toastify")).to_contain_text("Open a notebook first.")
    chat.button("Copy the code").click()
    expect(chat.button("Copied")).to_be_visible()
    assert ui.page.evaluate("navigator.clipboard.readText()") == "print(6 * 7)"

    ui.open_notebook("first = 1", "1 / 0")
    chat.button("Replace the active cell").click()
    chat.button("Insert as a cell").click()
    assert ui.cell_sources() == ["print(6 * 7)", "print(6 * 7)", "1 / 0"]

    ui.run_all()
    expect(ui.cells.last).to_contain_text("ZeroDivisionError")
    ui.cells.last.locator(".jp-InputPrompt").click()
    ui.cells.last.locator(".jp-InputPrompt").click(button="right")
    ui.page.get_by_role("menuitem", name="Attach the Active Cell").click()
    chat.send(steps({"report": "prompt"}))
    expect(chat.answers.last).to_contain_text("1 / 0")
    expect(chat.answers.last).to_contain_text("ZeroDivisionError: division by zero")


def test_the_chat_widget_takes_typing_and_shares_its_mission_with_python(ui, agent, lab):
    earlier = agent.spawn("earlier")
    earlier.wait()
    ui.open_notebook(f"{CONNECT}widget = lab.chat({agent.name!r})\nwidget", "print(widget.mission_id)")
    ui.run_all()
    chat = ChatView(ui.cells.first)

    # In a notebook, each of these letters is a shortcut that adds, cuts or converts a cell.
    chat.box.press_sequentially("abxm dd")
    chat.box.press("Shift+Enter")
    chat.box.press_sequentially("b")
    expect(chat.box).to_have_value("abxm dd\nb")
    chat.box.press("Enter")
    expect(chat.answers).to_have_text("Heard: b")
    chat.log.press("b")
    expect(ui.cells).to_have_count(2)

    def expect_python_to_see(mission_id):
        ui.cells.last.locator(".jp-InputPrompt").click()
        ui.command("notebook:run-cell")
        expect(ui.cells.last.locator(".jp-OutputArea")).to_contain_text(mission_id)

    expect_python_to_see(lab.missions.list(agent=agent.name)[0].id)
    chat.button("Conversations").click()
    chat.root.get_by_role("button", name="earlier").click()
    expect(chat.answers).to_have_text("Heard: earlier")
    expect_python_to_see(earlier.id)

    ui.page.context.grant_permissions(["clipboard-read"])
    chat.choose("More chat actions", "Copy the mission ID")
    assert ui.page.evaluate("navigator.clipboard.readText()") == earlier.id


def test_the_transcript_left_in_a_cell_loads_no_image_and_keeps_commands_as_text(ui, new_agent, server):
    formula = f'$\\mmlToken{{mglyph}}[src="{server.url}bait"]{{}}$'
    message = steps({"say": f"{formula} From $5 to $10, $\\bar{{x}} < 3$."}, shell("echo $HOME $PATH"))
    name = new_agent(permission_mode="bypass").name
    later_formula = "from IPython.display import Math\nMath('x')"
    ui.open_notebook(f"{CONNECT}reply = lab.agent({name!r}).run({message!r})", later_formula)
    ui.run_all()

    transcript = ui.cells.first.locator(".timon-transcript")
    expect(transcript).to_contain_text("allowed")
    expect(ui.cells.last.locator("mjx-container")).to_be_visible()
    expect(transcript.locator("mjx-container")).to_have_count(1)
    expect(transcript).to_contain_text("From $5 to $10")
    assert transcript.locator("img").count() == 0
    assert "echo $HOME $PATH" in transcript.locator("summary").inner_text()


def test_one_answer_in_a_blocked_cell_covers_a_map_which_then_leaves_no_widget(ui, agent, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    rows = [steps(shell("make"))] * 2 + [steps(shell("make"), {"hold": str(gate)})]
    run = f"lab.agent({agent.name!r}).map(pd.Series({rows!r}), '{{value}}', concurrency=2)"
    ui.open_notebook(f"{CONNECT}import pandas as pd\nprint({run}.text.tolist())")
    ui.run_all()

    output = ui.cells.first.locator(".jp-OutputArea")
    expect(output).to_contain_text("0 of 3 rows done")
    expect(output).to_contain_text("2 rows wait for your answer.")
    for_all = ChatView(output).button("Allow for this map")
    expect(for_all).to_have_attribute("title", re.compile("every row, until the map ends"))
    asking = ChatView(output).card.get_attribute("data-mission")
    for_all.click()
    expect(output.locator("progress")).to_have_js_property("value", 2)
    gate.write_text("")

    expect(output).to_contain_text("['allowed', 'allowed', 'allowed']")
    expect(output.locator(".timon-map")).to_have_text("3 of 3 rows done")
    expect(output.locator("progress, .timon-widget")).to_have_count(0)
    saved = ui.page.evaluate("JSON.stringify(jupyterapp.shell.currentWidget.model.toJSON())")
    assert "3 of 3 rows done" in saved
    assert "jupyter.widget" not in saved
    ui.command("timon:open-chat-tab", agent=agent.name, missionId=asking)
    expect(ui.page.locator(".timon-tab").get_by_title("Allowed for this map")).to_be_visible()


def test_a_guide_is_copied_unrun_into_the_launchers_folder_and_never_over_a_file(ui, server):
    folder = server.root / "my guides"
    folder.mkdir()
    tour = nbformat.read(GUIDES / "tour.ipynb", 4)
    mine = folder / "agents-from-cells.ipynb"
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_raw_cell("Mine.")], metadata=tour.metadata), mine
    )
    written = mine.read_bytes()

    for card, first_cell in [("Tour", "A tour of Timon Lab"), ("Agents from cells", "Mine.")]:
        ui.command("launcher:create", cwd=folder.name)
        ui.page.locator(".jp-LauncherCard:visible", has_text=card).click()
        expect(ui.cells.filter(has_text=first_cell)).to_be_visible()
        if card == "Tour":
            expect(ui.toast(f"saved as {folder.name}/tour.ipynb")).to_be_visible()
    expect(ui.toast(mine.name)).to_have_count(0)

    copy = nbformat.read(folder / "tour.ipynb", 4)
    assert [cell.source for cell in copy.cells] == [cell.source for cell in tour.cells]
    assert not any(
        cell.get("outputs") or cell.get("execution_count") or cell.metadata.get("tags") for cell in copy.cells
    )
    assert mine.read_bytes() == written
    assert sorted(path.name for path in folder.glob("*.ipynb")) == [mine.name, "tour.ipynb"]


def test_without_the_lab_extension_a_blocked_cell_still_takes_answers_and_can_be_stopped(
    browser, server, agent
):
    ui = LabPage(browser, server).load()
    ui.page.evaluate("delete globalThis.timonLabWidget")
    message = steps(shell("make data"), {"hold": "cancel"})
    ui.open_notebook(f"{CONNECT}lab.agent({agent.name!r}).run({message!r})")
    with ui.page.expect_response("**/static/timon_lab/widget.js?v=*"):
        ui.run_all()

    turn = ChatView(ui.cells.first)
    turn.button("Allow").click()
    expect(turn.answers).to_have_text("allowed")
    expect(turn.box).to_have_count(0)
    turn.button("Stop").click()
    expect(ui.cells.first).to_contain_text("TimonError")
    ui.page.close()
