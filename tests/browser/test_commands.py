import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.browser.task_page import TaskPanel
from tests.support.boards import Shop, repository
from tests.support.puppets import PUPPET, shell, steps

MANUAL = Path(__file__).parents[2] / "docs"

# A command, what to pick if it asks, and the title of the form that it opens.
OPENING = [
    ("new-routine", None, "New routine"),
    ("new-trigger", None, "New trigger"),
    ("new-pipeline", None, "New pipeline"),
    ("new-workflow", None, "New workflow"),
    ("new-skill", None, "New skill"),
    ("import-skill", None, "Import a skill"),
    ("add-server", None, "Add a server"),
    ("new-secret", None, "New secret"),
    ("new-profile", None, "New profile"),
    ("install-plugin", None, "Install a plugin"),
    ("new-role", None, "New role"),
    ("new-project", None, "New project"),
    ("new-pole", None, "New pole"),
    ("new-team", None, "New team"),
    ("edit-role", "coder", "Role coder"),
    ("edit-project", "quay", "Project quay"),
    ("edit-pole", "Docks", "Pole Docks"),
    ("edit-team", "crew", "Team crew"),
]
# The same, with the question that it asks before it acts.
ASKING = [
    ("rename-agent", "resident", "Rename resident"),
    ("duplicate-agent", "resident", "Duplicate resident"),
    ("delete-agent", "resident", "Delete resident?"),
    ("stop-agent", "resident", "Stop everything that resident is doing?"),
    ("delete-project", "quay", "Delete the project quay?"),
    ("delete-pole", "Docks", "Delete the pole Docks?"),
    ("delete-team", "crew", "Delete the team crew?"),
]


def pick(ui, name):
    ui.page.locator(".jp-Dialog").get_by_role("combobox").select_option(name)
    ui.answer_dialog("OK")


def test_the_manual_lists_the_commands_that_there_are(ui):
    registered = ui.page.evaluate("jupyterapp.commands.listCommands().filter(id => id.startsWith('timon:'))")
    manual = "".join(page.read_text() for page in MANUAL.glob("*.md"))
    assert set(re.findall(r"`(timon:[\w-]+)`", manual)) == set(registered)


def test_each_command_opens_its_form_asks_its_question_or_acts_on_the_open_task(ui, lab, tmp_path):
    shop = Shop(lab, repository(tmp_path / "quay"), "quay", approval=True)
    # Two of each, so that a command always asks which.
    lab.projects.create("pier", folder=tmp_path)
    for pole, team in (("Docks", "crew"), ("Yards", "shift")):
        lab.poles.create(pole)
        lab.teams.create(team, [shop.coder])
    ui.command("timon:show-roles")
    expect(ui.page.locator("#timon-roles")).to_contain_text("shift")

    def run(command, choice):
        ui.command(f"timon:{command}")
        if choice:
            ui.dialog.root.locator("select").select_option(choice)
            ui.dialog.root.locator(".jp-mod-accept").click()

    for command, choice, title in OPENING:
        run(command, choice)
        form = f":is(form[aria-label='{title}'], h3:text-is('{title}'))"
        expect(ui.page.locator(f".timon-tab {form}").first, command).to_be_visible()
    for command, choice, question in ASKING:
        run(command, choice)
        expect(ui.dialog.root.locator(".jp-Dialog-header"), command).to_have_text(question)
        ui.answer_dialog("Cancel")

    held = shop.rest(shop.add("Moor"), "blocked")
    TaskPanel.open(ui, held)
    ui.command("timon:approve-task")
    shop.reach(held, lambda task: task.status == "done")
    waiting = shop.add("Sail", {"backlog": True})
    expect(TaskPanel.open(ui, waiting).title).to_have_text("Sail")
    ui.command("timon:cancel-task")
    expect(ui.dialog.button("Go back")).to_be_visible()
    ui.answer_dialog("Cancel the task")
    shop.reach(waiting, lambda task: task.status == "cancelled")

    for pole, team in (("Docks", "crew"), ("Yards", "shift")):
        lab.poles.delete(pole)
        lab.teams.delete(team)
    ui.tidy()


def test_the_launcher_opens_a_chat_that_moves_between_a_tab_and_the_panel(ui, agent):
    ui.command("timon:show-agents")
    expect(ui.button(f"Edit {agent.name}")).to_be_visible()
    ui.page.locator(".jp-LauncherCard", has_text="Agent Chat").click()
    pick(ui, agent.name)
    tab = ChatView(ui.page.locator(".timon-tab"))
    tab.box.fill("hello")
    ui.command("timon:send")
    expect(tab.answers).to_have_text("Heard: hello")

    tab.box.fill("half a thought")
    ui.command("timon:move-to-panel")
    expect(tab.root).to_have_count(0)
    expect(ui.chat.answers).to_have_text("Heard: hello")
    expect(ui.chat.box).to_have_value("half a thought")
    ui.command("timon:move-to-tab")
    expect(tab.box).to_have_value("half a thought")
    ui.command("application:close")


def test_commands_lead_to_the_card_the_queue_and_the_boxes_of_a_chat(ui, chat):
    chat.send(steps(shell("make")))
    expect(chat.card).to_be_visible()
    chat.send("never mind")
    queue = chat.root.get_by_role("list", name="Queued messages")
    expect(queue).to_be_visible()
    ui.command("timon:withdraw")
    expect(queue).to_have_count(0)
    ui.command("timon:focus-card")
    expect(chat.card).to_be_focused()

    ui.command("timon:show-usage")
    expect(chat.root.get_by_role("dialog")).to_contain_text("Input tokens")
    ui.command("timon:switch-conversation")
    expect(chat.root.get_by_role("dialog")).to_contain_text("1 to answer")
    ui.page.keyboard.press("Escape")


def test_commands_take_the_last_code_block(ui, chat, browser):
    browser.grant_permissions(["clipboard-read"])
    chat.send(steps({"say": "```python\nold = 1\n```\n\n```python\nnew = 2\n```\n\nThat is all."}))
    expect(chat.finished_turns).to_have_count(1)
    ui.command("timon:copy-code")
    assert ui.page.evaluate("navigator.clipboard.readText()") == "new = 2"

    ui.open_notebook("first", "second")
    ui.command("timon:replace-cell")
    ui.command("timon:insert-code")
    assert ui.cell_sources() == ["new = 2", "new = 2", "second"]


def test_a_command_opens_a_tab_of_the_editor_and_a_reload_keeps_it(ui, agent):
    ui.command("timon:show-agents")
    expect(ui.button(f"Edit {agent.name}")).to_be_visible()
    ui.command("timon:show-permissions")
    pick(ui, agent.name)
    ui.reload_once_saved('"tab":"Permissions"')
    expect(ui.panel).to_contain_text("Nothing remembered")


# The list of backends checks each installed CLI's sign-in.
@pytest.mark.real_cli
def test_an_install_and_its_failure_are_shown_on_coming_back_to_the_list(ui):
    held = []
    ui.page.route("**/timon/api/backend/install*", lambda route: held.append(route), times=1)
    ui.command("timon:install-backend")
    with ui.page.expect_request("**/timon/api/backend/install*"):
        pick(ui, "gemini")
    ui.command("timon:show-agents")
    expect(ui.button("New agent")).to_be_visible()
    ui.command("timon:show-backends")
    expect(ui.button("Installing…")).to_be_disabled()
    expect(ui.button("Installing…")).to_be_in_viewport()

    held[0].continue_()
    expect(ui.panel.get_by_role("listitem", name="Gemini")).to_contain_text("npm could not install")
    expect(ui.button("Installing…")).to_have_count(0)


@pytest.mark.real_cli
def test_a_command_removes_a_backend_that_was_added(ui, lab):
    lab.backends.add("spare", PUPPET)
    ui.command("timon:show-backends")
    tile = ui.panel.get_by_role("listitem", name="spare")
    expect(tile).to_be_visible()
    ui.command("timon:remove-backend")
    ui.page.locator(".jp-Dialog").get_by_role("combobox").select_option("spare")
    ui.page.locator(".jp-Dialog").get_by_role("button", name="OK").click()
    ui.answer_dialog("Remove")
    expect(tile).to_have_count(0)
    assert "spare" not in [each.name for each in lab.backends.list()]
