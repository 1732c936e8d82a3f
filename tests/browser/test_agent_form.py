import base64
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, View
from tests.support.puppets import shell, steps

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture(autouse=True)
def no_tabs_left(ui):
    yield
    ui.page.evaluate(
        "[...jupyterapp.shell.widgets('main')].filter(tab => tab.id.startsWith('timon'))"
        ".forEach(tab => tab.dispose())"
    )
    ui.command("apputils:dismiss-notification")


def main_tab(ui, prefix):
    return View(ui.page.locator(f".timon-tab[id^={prefix}]"))


def save(editor):
    editor.button("Save").click()
    expect(editor.field("State of the form")).to_have_text("Saved")


def doc(lab, name, file="system-prompt.md"):
    return lab.agents.docs.get(name, file).text


# The form starts on the first backend that has a model, and asks it for its models.
@pytest.mark.real_cli
def test_the_form_checks_the_name_starts_in_the_browsed_folder_and_keeps_what_was_refused(ui, lab, server):
    (server.root / "shop").mkdir()
    ui.command("filebrowser:go-to-path", path="shop")
    ui.command("timon:new-agent")
    expect(ui.field("Working folder")).to_have_value(str(server.root / "shop"))

    ui.field("Name").fill("resident")
    expect(ui.panel.get_by_role("alert")).to_contain_text("resident")
    ui.field("Name").fill("Writer")
    ui.button("Use writer").click()
    ui.field("Backend").select_option("demo")
    ui.field("Permission mode").select_option("accept-edits")
    ui.field("Denied tools").fill("Bash(")
    ui.button("More").click()
    ui.field("Reports to").select_option("resident")
    ui.field("Include my global instructions").uncheck()
    ui.button("Create").click()
    expect(ui.panel.get_by_role("alert")).to_contain_text("is not a tool rule")

    ui.field("Denied tools").fill("Bash(rm *)\n\nWebFetch")
    ui.button("Create").click()
    expect(ui.chat.box).to_be_focused()
    made = lab.agents.get("writer")
    assert (made.backend, made.permission_mode, made.reports_to) == ("demo", "accept-edits", "resident")
    assert (made.denied_tools, made.global_instructions) == (["Bash(rm *)", "WebFetch"], False)


def test_one_save_covers_every_tab_and_a_refusal_loses_nothing(ui, lab, new_agent, tmp_path):
    old, new = new_agent().name, "one-save"
    report, stranger = new_agent(reports_to=old).name, new_agent().name
    ui.command("timon:show-agents")
    ui.button(f"Open {old} in the editor").click()
    editor = main_tab(ui, "timon-editor")
    expect(editor.field("Readiness")).to_have_text("Ready to run")

    editor.field("Name").fill(new)
    editor.field("Role").select_option("reviewer")
    ui.upload(editor.button("Choose a picture…"), "notes.png", b"no image")
    expect(editor.alert).to_contain_text("notes.png is not a PNG")
    ui.upload(editor.button("Choose a picture…"), "face.png", PNG)
    editor.root.get_by_role("button", name="Create SOUL.md").click()
    expect(editor.field("Text of SOUL.md")).to_be_focused()
    editor.field("Text of SOUL.md").fill("Use ghp_" + "aB3dE6gH9" * 4)

    editor.tab("Orchestration").click()
    listed = editor.field("Orchestrates")
    expect(listed).to_contain_text("Inherited")
    expect(listed.get_by_role("listitem")).to_have_text([f"{report}report"])
    editor.button("None").click()
    editor.field("Add an agent").fill(stranger)
    editor.field("Add an agent").press("Enter")
    expect(listed).to_contain_text("Set by hand")
    editor.tab("Orchestration").press("ArrowDown")
    editor.tab("LLM").press("ArrowDown")
    editor.field("Working folder").fill(str(tmp_path / "missing"))
    lab.agents.update(old, prompt="Changed meanwhile.", description="From elsewhere")

    editor.button("Save").click()
    expect(editor.alert).to_contain_text("missing")
    ui.command("application:close")
    ui.answer_dialog("Cancel")
    (tmp_path / "missing").mkdir()
    editor.button("Save").click()
    expect(editor.alert).to_contain_text(re.compile("SOUL.md.*vault", re.DOTALL))
    editor.tab("Identity").click()
    expect(editor.field("Description")).to_have_value("From elsewhere")
    editor.field("Text of SOUL.md").fill("Be **kind**. <img src=x>")
    lab.agents.docs.rm(old, "SOUL.md")
    expect(editor.field("SOUL.md")).to_contain_text("removed elsewhere")
    editor.field("Text of SOUL.md").press("Control+s")
    expect(editor.field("State of the form")).to_have_text("Saved")

    saved = lab.agents.get(new)
    assert (saved.role, saved.cwd, saved.orchestrates) == ("reviewer", str(tmp_path / "missing"), [stranger])
    assert (doc(lab, new), doc(lab, new, "SOUL.md")) == ("Changed meanwhile.", "Be **kind**. <img src=x>")
    editor.button("Preview SOUL.md").click()
    expect(editor.field("SOUL.md").locator("p")).to_have_text("Be kind. <img src=x>")
    expect(ui.button(f"Open {new} in the editor").locator("img")).to_have_js_property("naturalWidth", 1)
    expect(ui.page.get_by_role("tab", name=f"Edit {new}")).to_be_visible()

    editor.button("Clear").click()
    editor.tab("Orchestration").click()
    editor.button("Restore inherited").click()
    (tmp_path / "missing").rmdir()
    save(editor)
    saved = lab.agents.get(new)
    assert (saved.picture, saved.orchestrates) == (None, None)
    expect(editor.field("Readiness")).to_contain_text(re.compile("Not ready.*missing", re.DOTALL))


def test_versions_are_compared_and_restored_and_leaving_asks_first(ui, lab, agent):
    name = agent.name
    lab.agents.docs.put(name, "rules.md", "same\nold\ngone\nend\n")
    (Path(lab.agents.get(name).folder) / "rules.md").write_bytes(b"same\r\nnew\r\nend\r\n")
    lab.agents.update(name, description="Checks figures")
    ui.command("timon:show-agents")
    ui.button(f"Edit {name}").click()
    editor = View(ui.panel)
    editor.button("Remove rules.md").click()
    ui.answer_dialog("Remove")
    expect(editor.root.get_by_role("button", name="Create rules.md")).to_be_visible()

    editor.tab("History").click()
    editor.root.get_by_role("button", name="rules.md v2 Edited outside Timon").click()
    cells = editor.field("Comparison").get_by_role("cell")
    expect(cells).to_have_text(["same", "same", "old", "new", "gone", "", "end", "end"])
    expect(cells.locator("del")).to_have_text(["old", "gone"])
    editor.button("Restore version 2").click()
    expect(editor.root.get_by_role("button", name="rules.md v4 Restored")).to_be_visible()

    editor.root.get_by_role("button", name="v2 Description").click()
    expect(editor.field("History of the settings").locator("ins")).to_have_text("Checks figures")
    editor.root.get_by_role("button", name="v1 First settings").click()
    editor.button("Restore these settings").click()
    expect(editor.root.get_by_role("button", name="v3 Description Restored")).to_be_visible()
    assert (lab.agents.get(name).description, doc(lab, name, "rules.md")) == ("", "same\nnew\nend\n")

    editor.tab("Prompts").click()
    editor.field("Prompt").fill("Not this")
    editor.button("Revert").click()
    ui.answer_dialog("Discard")
    expect(editor.field("Prompt")).to_have_value("Do as told.")
    editor.field("Prompt").fill("Nor this")
    expect(editor.alert).to_have_count(0)
    lab.agents.update(name, prompt="Do as asked.")
    expect(editor.alert).to_contain_text("system-prompt.md was changed elsewhere")
    editor.field("Give a stage its own prompt").select_option("chat")
    editor.field("Text of prompts/chat.md").fill("Mine")
    stage = View(editor.field("prompts/chat.md"))
    expect(stage.alert).to_have_count(0)
    lab.agents.docs.put(name, "prompts/chat.md", "Theirs")
    expect(stage.alert).to_contain_text("changed elsewhere")
    editor.button("Back").click()
    ui.answer_dialog("Discard")
    expect(ui.field("Search agents")).to_be_visible()
    assert doc(lab, name) == "Do as asked."


def test_the_list_is_searched_and_walked_from_the_keyboard(ui, new_agent):
    new_agent(name="keys.a", description="Counts barnacles")
    new_agent(name="keys.b", description="Paints BARNACLES")
    ui.command("timon:show-agents")
    ui.button("Edit keys.b").focus()
    keyboard, names = ui.page.keyboard, ui.panel.locator(".timon-agent-name")
    keyboard.type("/barnacles")
    expect(names.locator("strong")).to_have_text(["keys.a", "keys.b"])
    keyboard.press("ArrowDown")
    keyboard.press("ArrowDown")
    expect(names.last).to_be_focused()
    keyboard.press("n")
    expect(ui.field("Name")).to_be_focused()
    expect(ui.field("Name")).to_have_value("")
    ui.button("Cancel").click()


def test_open_chats_follow_a_rename_which_waits_for_a_running_turn(ui, lab, agent):
    old, new = agent.name, "followed"
    ui.command("timon:open-multichat", agents=[old])
    multichat = ChatView(ui.page.locator(".timon-multichat"))
    multichat.send(steps(shell("make")))
    expect(multichat.card).to_be_visible()
    ui.new_chat(old).box.fill("half a thought")

    multichat.button(old).click()
    editor = main_tab(ui, "timon-editor")
    editor.choose("More agent actions", "Rename…")
    ui.dialog.field("Name").fill(new)
    ui.dialog.button("Rename").click()
    expect(ui.dialog.alert).to_contain_text("mission")
    lab.missions.stop_all(agent=old)
    expect(ui.dialog.field("Name")).to_have_value(new)
    ui.answer_dialog("Rename")

    expect(editor.root.get_by_role("heading", level=2)).to_have_text(new)
    expect(ui.panel.get_by_role("heading", level=2)).to_have_text(new)
    expect(ui.chat.box).to_have_value("half a thought")
    ui.chat.box.press("Enter")
    expect(ui.chat.answers).to_have_text("Heard: half a thought")
    ui.command("application:close")
    multichat.send("again")
    expect(multichat.root.get_by_role("region", name=new)).to_contain_text("Heard: again")


def test_an_agent_is_copied_exported_imported_deleted_and_restored(ui, lab, agent, tmp_path):
    name, copy, panel = agent.name, f"{agent.name}-copy", View(ui.panel)
    ui.command("timon:show-agents")
    panel.choose(f"More actions for {name}", "Duplicate…")
    ui.answer_dialog("Duplicate")
    with ui.page.expect_download() as download:
        panel.choose(f"More actions for {copy}", "Export")
    # As if from another machine, saved by an editor that adds a byte-order mark.
    exported = (
        Path(download.value.path()).read_text().replace(str(tmp_path), "/elsewhere").encode("utf-8-sig")
    )

    lab.agents.update(copy, prompt="Drifted.")
    panel.button("More actions").click()
    ui.upload(panel.root.get_by_role("menuitem", name="Import agents…"), "copy.json", exported)
    ui.dialog.button("Replace").click()
    expect(ui.dialog.root).to_contain_text(f"so it keeps {tmp_path}")
    ui.answer_dialog("OK")
    assert doc(lab, copy) == "Do as told."
    panel.button("More actions").click()
    newcomer = exported.replace(copy.encode(), b"newcomer")
    ui.upload(panel.root.get_by_role("menuitem", name="Import agents…"), "new.json", newcomer)
    ui.answer_dialog("Use it")
    expect(ui.toast("Imported newcomer")).to_be_visible()
    assert Path(lab.agents.get("newcomer").cwd).is_relative_to(ui.server.root)

    lab.multichats.save(copy, agents=[name, copy])
    panel.choose(f"More actions for {copy}", "Delete…")
    expect(ui.dialog.root).to_contain_text("named by 1 Multichat template")
    ui.answer_dialog("Cancel")
    panel.choose(f"More actions for {copy}", "Delete…")
    ui.answer_dialog("Delete")
    expect(panel.field(copy)).to_have_count(0)
    ui.answer_toast("in the trash", "Restore")
    expect(panel.field(copy)).to_be_visible()
    lab.multichats.delete(copy)

    panel.choose("More actions", "Backups and trash")
    entries = main_tab(ui, "timon-trash").root.get_by_role("listitem", name=copy, exact=True)
    for _ in range(2):
        lab.agents.delete(copy)
        lab.agents.duplicate(name, copy)
    expect(entries).to_have_count(2)
    View(entries.first).button("Restore").click()
    expect(ui.dialog.field("Name")).to_have_value(f"{copy}-restored")
    ui.answer_dialog("Restore")
    expect(panel.field(f"{copy}-restored")).to_be_visible()
    expect(entries).to_have_count(1)
    View(entries).button("Delete for good…").click()
    ui.answer_dialog("Delete")
    expect(entries).to_have_count(0)


@pytest.mark.real_cli
def test_a_role_and_a_project_are_made_and_shape_a_new_agent(ui, lab, tmp_path):
    ui.command("timon:new-role")
    page = main_tab(ui, "timon-roles")
    page.field("Name").fill("taster")
    page.field("Prompt").fill("Taste it.")
    page.field("Backend").select_option("demo")
    page.field("Denied tools").fill("WebFetch")
    page.button("Create").click()
    expect(page.field("Role taster")).to_be_visible()

    page.button("New project").click()
    page.field("Name").fill("bakery")
    page.field("Folder").fill(str(tmp_path))
    page.button("Create").click()
    ui.upload(page.button("Choose a picture…"), "bakery.png", PNG)
    taster = View(page.root.get_by_role("group", name="taster"))
    taster.root.get_by_role("button", name="Defaults").click()
    taster.field("Permission mode").select_option("plan")
    page.button("Save").click()
    expect(page.field("Projects").locator("img")).to_be_visible()

    ui.command("timon:new-agent")
    ui.field("Name").fill("bakery.taster")
    ui.field("Role").select_option("taster")
    ui.field("Project").select_option("bakery")
    expect(ui.field("Permission mode")).to_have_value("plan")
    ui.button("Create").click()
    expect(ui.button("Open bakery.taster in the editor").locator("img")).to_be_visible()
    made = lab.agents.get("bakery.taster")
    assert (made.cwd, made.backend, made.permission_mode) == (str(tmp_path), "demo", "plan")
    assert made.denied_tools == ["WebFetch"]

    page.field("Pinned taster").select_option("bakery.taster")
    page.button("Save").click()
    expect(page.button("Save")).to_be_disabled()
    assert lab.projects.get("bakery").pinned == {"taster": "bakery.taster"}
    lab.agents.delete("bakery.taster")
    page.button("Delete…").click()
    ui.answer_dialog("Delete")
    expect(page.field("Projects")).not_to_contain_text("bakery")
    lab.roles.delete("taster")

    shipped = lab.roles.get("merger").prompt
    merger = page.root.get_by_role("button", name=re.compile("^merger"))
    merger.click()
    expect(page.button("Delete…")).to_have_count(0)
    page.field("Prompt").fill("Merge boldly.")
    lab.roles.put("merger", prompt="Merge shyly.")
    expect(page.alert).to_contain_text("changed elsewhere")
    expect(merger).to_contain_text("modified")
    page.button("Save").click()
    expect(page.button("Save")).to_be_disabled()
    expect(page.alert).to_have_count(0)
    assert lab.roles.get("merger").prompt == "Merge boldly."
    page.button("Reset the prompt…").click()
    ui.answer_dialog("Reset")
    expect(page.field("Prompt")).to_have_value(shipped)
