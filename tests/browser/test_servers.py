import json

import pytest
from playwright.sync_api import expect

from tests.support import notes_server
from tests.support.guarded_server import GuardedServer
from tests.support.puppets import relayed, steps

KEY = "planted-key-4f9a1c"


@pytest.fixture
def page(ui, lab):
    ui.command("timon:show-servers", target={})
    yield ui.page.locator("#timon-servers")
    for each in lab.servers.list():
        lab.servers.remove(each.name)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def box(within, name):
    return within.get_by_role("checkbox", name=name, exact=True)


def test_a_pasted_server_is_granted_tool_by_tool_in_the_editor(ui, page, lab, agent, tmp_path):
    program, script = notes_server.COMMAND
    arguments = ["-X", "two\nlines", script]
    button(page, "Paste JSON…").click()
    page.get_by_label("Snippet").fill('{"mcpServers": {')
    button(page, "Add").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be read")
    entry = {"command": program, "args": arguments, "env": {"NOTES_KEY": KEY}}
    page.get_by_label("Snippet").fill(json.dumps({"mcpServers": {"Notes": entry}}))
    button(page, "Add").click()
    expect(page.get_by_role("group", name="By name only")).to_contain_text("The <b>wipe</b> tool.")
    page.get_by_label("Group of crash").select_option("by_name")
    expect(page.get_by_role("group", name="By name only")).to_contain_text("crash")

    button(page, "Edit").click()
    expect(page.get_by_label("Variable 1: value")).to_have_value("***")
    page.get_by_label("Description").fill("Keeps notes.")
    lab.servers.update("notes", cwd=str(tmp_path), check=False)
    button(page, "Save").click()
    page.get_by_label("Agent to attach it to").select_option(agent.name)
    [edited] = lab.servers.list()
    assert (edited.description, edited.cwd, edited.command[1:]) == ("Keeps notes.", str(tmp_path), arguments)
    button(page, "Attach").click()
    expect(page.get_by_role("region", name="Agents")).to_contain_text("3/5 tools")
    assert KEY[::-1] in agent.run(steps(relayed("notes", "about"))).text
    assert KEY not in ui.page.content()

    button(page, agent.name).click()
    editor = ui.page.locator(".timon-editor:visible")
    saved = editor.get_by_role("status", name="State of the form")
    button(editor, "3/5 tools").click()
    box(editor, "wipe").check()
    box(editor, "about").uncheck()
    editor.get_by_label("Name of the new template").fill("Tidy up")
    button(editor, "Save template").click()
    for name in ("Write 1/1", "notes", "wipe"):
        box(editor.locator(".timon-server-group"), name).click()
    expect(button(editor, "0/5 tools")).to_be_visible()
    button(editor, "Save").click()
    expect(saved).to_have_text("Saved")
    assert lab.servers.attachments.list() == []

    button(editor, "Apply Tidy up").click()
    button(editor, "Save").click()
    expect(saved).to_have_text("Saved")
    assert lab.servers.attachments.list()[0].granted == ["notes", "add", "wipe"]
    lab.servers.templates.delete("Tidy up")
    lab.servers.detach("notes", agent.name)
    expect(button(editor, "0/5 tools")).to_be_visible()


def test_a_sign_in_opens_a_tab_and_the_page_follows(ui, page):
    with GuardedServer() as guarded:
        button(page, "Add server").click()
        page.get_by_label("Name", exact=True).fill("remote")
        page.get_by_label("Reached by").select_option("http")
        page.get_by_label("URL", exact=True).fill(guarded.url)
        button(page, "Add").click()
        with ui.page.context.expect_page() as opened:
            button(page, "Sign in").click()
        expect(opened.value.get_by_role("heading")).to_have_text("Signed in to remote")
        opened.value.close()
        expect(page.get_by_role("region", name="Tools")).to_contain_text("wipe")
        button(page, "Sign out").click()
        expect(button(page, "Sign in")).to_be_visible()
    button(page, "Remove").click()
    ui.answer_dialog("Remove")
    expect(page).to_contain_text("None yet")
