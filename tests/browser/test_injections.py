"""Agent injections as a widget, beside a chat and as a page."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.puppets import steps

REPORT = steps({"report": "prompt"})


def item(view, name):
    return view.get_by_role("listitem", name=name, exact=True)


def unfold(view, name):
    item(view, name).get_by_role("button").first.click()
    return item(view, name)


def edit(row):
    row.get_by_role("button", name="Edit").click()
    return row.get_by_role("textbox")


def test_an_edit_in_the_widget_changes_the_source_file_and_the_next_mission(ui, lab, server, agent, tmp_path):
    skill = f"{agent.name}-style"
    lab.skills.put(skill, "---\ndescription: Use for prose.\n---\nWrite <b>plainly</b>.\n")
    lab.skills.attach(skill, scope="agent", target=agent.name)
    (tmp_path / "AGENTS.md").write_text("<img src=x> The folder's own.")
    file = Path(agent.info().folder, "system-prompt.md")
    ui.open_notebook(
        f"import timon_lab\nshown = timon_lab.connect().injections({agent.name!r})\nshown", "shown.item"
    )
    ui.command("notebook:run-cell-and-select-next")
    widget = ui.notebook.locator(".timon-widget")

    expect(item(widget, skill)).to_contain_text(re.compile("catalogue.*this agent.*not offered yet"))
    expect(unfold(widget, "AGENTS.md")).to_contain_text("<img src=x> The folder's own.")
    expect(unfold(widget, "Preamble")).to_contain_text("cannot be edited")
    expect(widget.get_by_role("button", name="Edit", exact=True)).to_have_count(0)

    row = unfold(widget, file.name)
    box = edit(row)
    box.fill("Answer in rhyme.")
    file.write_text("Changed in another editor.")
    box.press("Control+s")
    expect(row.get_by_role("alert")).to_contain_text("has changed since you opened it")
    expect(box).to_have_value("Answer in rhyme.")
    row.get_by_role("button", name="Cancel").click()
    expect(edit(row)).to_have_value("Changed in another editor.")
    box.fill("Answer in rhyme.")
    box.press("Control+s")
    expect(row.locator("pre")).to_have_text("Answer in rhyme.")
    assert file.read_text() == "Answer in rhyme."

    box = edit(row := unfold(widget, skill))
    expect(box).to_have_value(re.compile("Write <b>plainly</b>"))
    box.fill(box.input_value().replace("prose", "verse"))
    row.get_by_role("button", name="Save").click()
    expect(row.locator("pre")).to_have_text(f"- {skill}: Use for verse.")
    assert "plainly" in (server.home / "skills" / skill / "SKILL.md").read_text()
    assert re.search("Answer in rhyme.*Use for verse", agent.run(REPORT).text)

    widget.get_by_role("textbox", name="Find in the prompt").fill("RHYME")
    expect(widget.get_by_role("listitem")).to_have_count(1)
    expect(widget.locator("mark")).to_have_text("rhyme")
    ui.cells.nth(1).click()
    ui.command("notebook:run-cell")
    expect(ui.cells.nth(1).locator(".jp-OutputArea-output")).to_contain_text(skill)
    ui.command("docmanager:save")
    lab.skills.delete(skill)


def test_a_chat_shows_what_it_was_told_and_goes_on_when_that_has_changed(ui, lab, agent, chat):
    chat.button("Agent injections").click()
    pane = chat.root.get_by_role("complementary")
    box = edit(row := unfold(pane, "system-prompt.md"))
    box.fill("Do as asked.")
    chat.button("Back").click()
    ui.answer_dialog("Cancel")
    chat.send("Remember the heron.")
    expect(chat.finished_turns).to_have_count(1)
    expect(pane).to_contain_text(re.compile("Backend.*puppet.*Model.*Added skills"))
    box.focus()
    ui.command("timon:save")

    expect(row).to_contain_text("changed since")
    expect(row.locator("pre")).to_have_text("Do as told.")
    expect(chat.root).to_contain_text("The prompt has changed (system-prompt.md)")
    chat.button("See what changed").click()
    expect(pane.locator("ins")).to_have_text("Do as asked.")
    chat.button("Go on in a new mission").click()
    chat.send(REPORT)
    expect(chat.answers).to_have_text(re.compile("Do as asked.*User: Remember the heron"))
    expect(chat.root).to_contain_text("Goes on from an earlier mission")
    expect(chat.root).not_to_contain_text("The prompt has changed")

    pane.get_by_role("button", name="Open as a page").click()
    page = ui.page.locator("#timon-injections")
    renewed, first = lab.missions.list(agent=agent.name, order="started")
    expect(page.get_by_label("Mission", exact=True)).to_have_value(renewed.id)
    page.get_by_label("Compare with").select_option(first.id)
    expect(page.get_by_role("status")).to_contain_text("1 difference")
    expect(page.locator("del")).to_have_text("Do as asked.")
    page.get_by_label("Mission", exact=True).select_option("")
    lab.agents.docs.put(agent.name, "SOUL.md", "Added elsewhere.")
    expect(item(page, "SOUL.md")).to_be_visible()
    chat.button("See what changed").click()
    asked = []
    ui.page.on("request", lambda request: asked.append(request.url))
    renamed = lab.agents.rename(agent.name, f"{agent.name}-2").name
    expect(pane).to_contain_text(f"{renamed} would be told now")
    assert [url for url in asked if re.search("api/(whoami|backend/list|daemon/status)", url)] == []
    expect(page).to_contain_text(f"What {renamed} would be told")
    ui.command("timon:toggle-injections")
    expect(pane).to_have_count(0)
