import re
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.support.puppets import shell, steps

MANUAL = Path(__file__).parents[2] / "docs/chat.md"


def pick_agent(ui, name):
    ui.page.locator(".jp-Dialog").get_by_role("combobox").select_option(name)
    ui.answer_dialog("OK")


def test_the_manual_lists_the_commands_that_there_are(ui):
    registered = ui.page.evaluate("jupyterapp.commands.listCommands().filter(id => id.startsWith('timon:'))")
    assert set(re.findall(r"`(timon:[\w-]+)`", MANUAL.read_text())) == set(registered)


def test_the_launcher_opens_a_chat_that_moves_between_a_tab_and_the_panel(ui, agent):
    ui.command("timon:show-agents")
    expect(ui.button(f"Edit {agent.name}")).to_be_visible()
    ui.page.locator(".jp-LauncherCard", has_text="Agent Chat").click()
    pick_agent(ui, agent.name)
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
    pick_agent(ui, agent.name)
    ui.reload_once_saved('"tab":"Permissions"')
    expect(ui.panel).to_contain_text("Nothing remembered")
