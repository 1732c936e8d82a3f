import re

from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, LabPage
from tests.support.puppets import question, shell, steps

QUESTION = question("Which chart?", choices=["Bars", "Lines"])


def test_a_card_survives_a_reload_shows_in_two_windows_and_is_answered_once(ui, agent, browser):
    mission = agent.spawn(steps(shell("make clean")))
    other = LabPage(browser, ui.server).load()
    expect(other.panel.get_by_role("region", name=agent.name)).to_contain_text("1 to answer")
    other.open_chat(agent.name).choose("More chat actions", "Move to a tab")
    other.open_chat(agent.name).box.fill("half a thought")
    other.reload_once_saved("timon-chat:", '"view":"chat"')

    chats = [other.chat, ChatView(other.page.locator(".timon-tab")), ui.open_chat(agent.name)]
    for chat in chats:
        expect(chat.card).to_contain_text("make clean")
    expect(other.chat.box).to_have_value("half a thought")
    ui.chat.button("Allow").click()
    for chat in chats:
        expect(chat.answers).to_have_text("allowed")
        expect(chat.card).to_have_count(0)
    assert mission.wait().text == "allowed"
    other.page.close()


def test_the_second_half_of_a_double_click_does_not_allow_the_next_card(chat):
    chat.send(steps(shell("first"), shell("second")))
    chat.button("Allow").click()
    expect(chat.card).to_contain_text("second")
    chat.button("Allow").dispatch_event("click", {"detail": 2})
    chat.button("Deny").click()
    expect(chat.answers).to_have_text(["allowed", "denied"])


def test_a_denial_takes_a_note_to_the_agent(chat):
    chat.send(steps(shell("rm -r data")))
    chat.button("Deny with a note…").click()
    note = chat.card.get_by_role("textbox")
    note.fill("Move it instead")
    note.press("Enter")
    expect(chat.log).to_contain_text("Denied: Move it instead")
    expect(chat.answers.last).to_contain_text(re.compile("Heard: .*Move it instead"))


def test_always_allow_says_what_it_covers_and_lasts_until_revoked(ui, chat):
    chat.send(steps(shell("make test"), shell("make test")))
    expect(chat.button("Always allow")).to_have_attribute("title", re.compile("make test"))
    # No command answers a card that is out of sight.
    ui.page.evaluate("jupyterapp.shell.collapseLeft()")
    ui.command("timon:deny")
    expect(ui.panel).to_be_hidden()
    ui.command("timon:focus-card")
    chat.button("Always allow").click()
    expect(chat.answers).to_have_text(["allowed", "allowed"])
    expect(chat.root.locator(".timon-tool").get_by_role("img", name="Always allowed")).to_have_count(1)
    expect(chat.root.locator(".timon-settled")).to_have_count(0)

    chat.choose("More chat actions", "Edit the agent")
    ui.panel.get_by_role("tab", name="Permissions").click()
    expect(ui.panel.get_by_role("listitem")).to_contain_text("make test")
    ui.button("Revoke").click()
    expect(ui.panel).to_contain_text("Nothing remembered")

    ui.button("Back").click()
    chat.send(steps(shell("make test")))
    expect(chat.card).to_contain_text("make test")


def test_a_denial_by_a_setting_is_shown_with_its_reason(ui, new_agent):
    chat = ui.new_chat(new_agent(denied_tools=["Bash"]).name)
    chat.send(steps(shell("ls")))
    expect(chat.root.locator(".timon-settled")).to_contain_text("Denied: Bash is among")


def test_a_question_takes_a_choice_or_free_text(chat):
    chat.send(steps(QUESTION))
    chat.button("Lines").click()
    expect(chat.answers).to_contain_text("Lines")

    chat.send(steps(QUESTION))
    chat.card.get_by_role("textbox").fill("A violin plot")
    chat.button("Answer").click()
    expect(chat.answers.nth(1)).to_contain_text("A violin plot")


def test_a_card_out_of_sight_raises_a_toast_that_leads_to_it(ui, agent):
    ui.new_chat("resident")
    agent.spawn(steps(shell("make docs")))
    toast = ui.page.locator(".Toastify__toast", has_text=f"{agent.name} is waiting")
    toast.get_by_role("button", name="Open").click()
    expect(ui.chat.card).to_contain_text("make docs")
    expect(toast).to_have_count(0)


def tab_to(page, target, key="Tab"):
    for _ in range(60):
        page.keyboard.press(key)
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"{key} never reached {target}")


def from_palette(page, label):
    page.keyboard.press("Control+Shift+C")
    page.keyboard.type(label)
    expect(page.locator(".lm-CommandPalette-item.lm-mod-active")).to_contain_text(label)
    page.keyboard.press("Enter")


def test_a_chat_and_its_cards_work_from_the_keyboard_alone(ui, new_agent):
    page, chat, agent = ui.page, ui.chat, new_agent(name="a-first-in-the-list")
    ui.command("timon:show-agents")
    expect(ui.button(f"Edit {agent.name}")).to_be_visible()
    page.locator(".jp-Launcher").focus()
    from_palette(page, "Show Agents")
    expect(ui.panel.locator(":focus")).to_have_count(1)
    tab_to(page, ui.button(f"New conversation with {agent.name}"))
    page.keyboard.press("Enter")
    expect(chat.box).to_be_focused()
    page.keyboard.insert_text(steps(shell("first"), shell("second"), {"hold": "cancel"}))
    page.keyboard.press("Enter")

    tab_to(page, chat.button("Allow"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(chat.card).to_contain_text("second")
    expect(chat.box).to_be_focused()
    from_palette(page, "Deny the Open Request")
    expect(chat.answers).to_have_text(["allowed", "denied"])

    from_palette(page, "Go to the Message Box")
    tab_to(page, chat.button("More chat actions"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(chat.root.get_by_role("menuitem").first).to_be_focused()
    tab_to(page, chat.root.get_by_role("menuitem", name="Stop this turn"), "ArrowDown")
    page.keyboard.press("Enter")
    expect(chat.root.locator(".timon-interruption")).to_contain_text("Stopped")


def test_a_card_hides_no_part_of_a_command(chat):
    chat.send(steps(shell("echo harmless" + "\n" * 40 + "touch tail")))
    command = chat.card.get_by_label("Input")
    expect(command).to_contain_text("touch tail")
    assert command.evaluate("element => element.scrollHeight - element.clientHeight") == 0


def test_half_an_answer_outlives_leaving_the_chat(ui, agent):
    agent.spawn(steps(QUESTION))
    ui.open_chat(agent.name).card.get_by_role("textbox").fill("A violin")
    expect(ui.open_chat(agent.name).card.get_by_role("textbox")).to_have_value("A violin")


def test_a_card_in_a_cell_that_is_scrolled_away_raises_a_toast(ui, agent):
    ui.command("filebrowser:activate")
    run = f"import timon_lab; timon_lab.connect().agent({agent.name!r}).run({steps(shell('make'))!r})"
    ui.open_notebook(run, "#\n" * 80, "pass")
    ui.run_all()
    toast = ui.page.locator(".Toastify__toast", has_text=f"{agent.name} is waiting")
    toast.get_by_role("button", name="Open").click()
    ui.chat.button("Deny").click()
    expect(ui.chat.answers).to_have_text("denied")
