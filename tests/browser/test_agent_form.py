import pytest
from playwright.sync_api import expect


def edit(ui, agent):
    ui.command("timon:show-agents")
    ui.button(f"Edit {agent.name}").click()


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


def test_saving_keeps_changes_made_elsewhere_and_leaving_asks_first(ui, lab, agent):
    edit(ui, agent)
    expect(ui.field("Prompt")).to_have_value("Do as told.")
    ui.field("Description").fill("Checks figures")
    lab.agents.update(agent.name, prompt="Changed meanwhile.")

    ui.button("Back").click()
    ui.answer_dialog("Cancel")
    ui.button("Save").click()
    expect(ui.panel.get_by_role("region", name=agent.name)).to_contain_text("Checks figures")
    assert lab.agents.docs.get(agent.name, "system-prompt.md").text == "Changed meanwhile."

    edit(ui, agent)
    ui.field("Description").fill("Not this")
    ui.button("Back").click()
    ui.answer_dialog("Discard")
    expect(ui.panel.get_by_role("region", name=agent.name)).to_contain_text("Checks figures")


def test_docs_are_added_edited_and_removed(ui, lab, agent):
    edit(ui, agent)
    ui.panel.get_by_role("tab", name="Docs").click()
    ui.button("Add a doc").click()
    ui.field("File name").fill("SOUL")
    ui.field("Text").fill("Be brief.")
    ui.button("Save").click()
    expect(ui.button("Add a doc")).to_be_focused()

    ui.button("SOUL.md").click()
    expect(ui.field("SOUL.md")).to_have_value("Be brief.")
    ui.field("SOUL.md").fill("Be kind.")
    ui.button("Save").click()
    expect(ui.button("SOUL.md")).to_be_focused()
    assert lab.agents.docs.get(agent.name, "SOUL.md").text == "Be kind."

    ui.button("Remove SOUL.md").click()
    ui.answer_dialog("Remove")
    expect(ui.panel.get_by_role("listitem")).to_have_text(["system-prompt.md"])


def test_an_agent_is_deleted_only_after_confirmation(ui, lab, agent):
    edit(ui, agent)
    ui.button("Delete this agent").click()
    ui.answer_dialog("Cancel")
    assert lab.agents.get(agent.name)

    ui.button("Delete this agent").click()
    ui.answer_dialog("Delete")
    expect(ui.button("New agent")).to_be_visible()
    assert agent.name not in [each.name for each in lab.agents.list()]
