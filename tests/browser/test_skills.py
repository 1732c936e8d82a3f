import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.daemon.skills.folders import plant


@pytest.fixture(autouse=True)
def skills(lab, server):
    """The folder that holds them. What a test adds is deleted afterwards."""
    before = {each.id for each in lab.skills.list()}
    yield server.home / "skills"
    for each in {each.id for each in lab.skills.list()} - before:
        lab.skills.delete(each)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def test_a_skill_is_written_attached_exported_imported_and_deleted_on_its_page(
    ui, lab, agent, skills, monkeypatch
):
    ui.command("timon:show-skills")
    page = ui.page.locator("#timon-skills")
    button(page, "New skill").click()
    page.get_by_label("ID", exact=True).fill("Tide Tables")
    expect(page.get_by_role("alert")).to_contain_text("lowercase")
    page.get_by_label("ID", exact=True).fill("tide-tables")
    button(page, "Create").click()

    editor = page.get_by_label("Text of SKILL.md")
    expect(editor).to_have_value(re.compile("name: tide-tables"))
    header = "---\ndescription: Use at sea.\n---\n"
    editor.fill(header)
    editor.press("ControlOrMeta+s")
    expect(page.get_by_role("alert")).to_contain_text("no instructions")
    expect(editor).to_have_value(header)
    editor.fill(header + "# High water\n<img src=x>")
    with ui.holding("**/skill/put*") as reached:
        editor.press("ControlOrMeta+s")
        reached()
        ui.page.keyboard.type("late")
        assert editor.input_value().endswith("<img src=x>")
    expect(page.get_by_role("heading", name="High water")).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
    assert (skills / "tide-tables/SKILL.md").read_text() == header + "# High water\n<img src=x>"

    page.get_by_label("Target").fill(agent.name)
    button(page, "Attach").click()
    expect(page.get_by_role("list", name="Who receives it")).to_contain_text(agent.name)
    button(page, "Evaluate its description").click()
    monkeypatch.setenv("TIMON_HOME", str(skills.parent))
    exec(page.locator(".timon-code pre").inner_text())
    assert len(lab.missions.list(agent=agent.name, origin="evaluation")) == 6
    page.get_by_label(f"Mode for agent {agent.name}").select_option("import")
    expect(page.get_by_role("list", name="Who receives it")).to_contain_text(f"{agent.name} imported")
    button(page, f"Remove from agent {agent.name}").click()
    expect(page).to_contain_text("No agent receives it yet.")

    with ui.page.expect_download() as download:
        button(page, "Export").click()
    button(page, "Delete").click()
    ui.answer_dialog("Delete")
    entry = page.get_by_role("button", name=re.compile("^tide-tables"))
    expect(entry).to_have_count(0)
    button(page, "Import…").click()
    page.get_by_label("Or a file from this computer").set_input_files(Path(download.value.path()))
    button(page, "Import").click()
    expect(page.get_by_role("heading", name="High water")).to_be_visible()

    plant(skills, {"by-hand/SKILL.md": b"\xff"})
    page.get_by_role("button", name=re.compile("^by-hand")).click()
    expect(page.get_by_role("region", name="About")).to_contain_text("not UTF-8")


def test_the_tab_weighs_the_unsaved_form_and_an_exclusion_keeps_its_other_edits(ui, lab, new_agent, skills):
    agent = new_agent(project="harbour")
    plant(skills, {"knots/SKILL.md": "Ties knots.\n\n" + "Word. " * 400, "charts/SKILL.md": "Reads charts."})
    lab.skills.attach("charts", scope="project", target="harbour")
    ui.command("timon:open-agent-editor", agent=agent.name, tab="Skills")
    tab = ui.page.get_by_role("tabpanel", name="Skills", exact=True).filter(
        has=ui.page.get_by_label("Delivery")
    )
    total, knots = tab.get_by_label("Weight of the prompt"), tab.get_by_role("listitem", name="knots")
    inherited = tab.get_by_role("region", name="Inherited skills")

    def expect_total():
        whole = sum(item.tokens for item in lab.agents.injections(agent.name) if item.number)
        expect(total).to_contain_text(f"Whole prompt ≈{whole:,} tokens")

    expect_total()
    knots.get_by_role("checkbox").check()
    expect(knots).to_contain_text("more for a read")
    button(inherited, "Add to its own").click()
    button(inherited, "Exclude for this agent").click()
    expect(tab).to_contain_text("cancelled by an exclusion for this agent: charts.")
    assert lab.skills.resolve(agent.name) == []

    tab.get_by_label("Delivery").select_option("inline")
    expect(button(knots, "Catalogue")).to_be_disabled()
    expect(knots).to_contain_text(re.compile(r"≈6\d\d tokens"))
    knots.get_by_role("checkbox").press("ControlOrMeta+s")
    expect(ui.page.get_by_label("State of the form")).to_have_text("Saved")
    saved = {each.skill: each.mode for each in lab.skills.attachments.list(target=agent.name)}
    assert saved == {"charts": "exclude", "knots": "catalogue"}
    expect_total()

    button(inherited, "charts").click()
    expect(ui.page.get_by_role("list", name="Who receives it")).to_contain_text(f"{agent.name} excluded")
