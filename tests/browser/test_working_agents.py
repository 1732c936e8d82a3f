import re

import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, View
from tests.support.puppets import shell, steps
from tests.support.server import until

HOLD = steps({"hold": "cancel"})
FOR_EVER = 2**53


@pytest.fixture
def cast(lab, new_agent, tmp_path):
    """Three agents, two of them in a project. Those that other tests ran are hidden."""
    new_agent(project="w-elsewhere").run("hello")
    others = lab.agents.list()
    keys = [f"agent:{each.id}" for each in others]
    keys += [f"project:{each.project.lower()}" for each in others if each.project]
    lab.preferences.set("working-agents", {"hidden": dict.fromkeys(keys, FOR_EVER)})
    lab.projects.create("w-shop", folder=tmp_path)
    yield (
        new_agent(name="w-coder", project="w-shop"),
        new_agent(name="w-lead", project="w-shop", role="orchestrator"),
        new_agent(name="w-solo"),
    )
    lab.preferences.set("working-agents")
    for each in lab.agents.list():
        if each.name.startswith("w-"):
            lab.agents.delete(each.name)
    lab.projects.delete("w-shop")


def tab(within, name):
    return within.locator(f'.timon-working-open[aria-label^="{name}:"]')


def shows(within, *labels):
    tabs = within.get_by_role("toolbar", name="Working agents").first.locator(":scope > * > button")
    expect(tabs).to_have_count(len(labels))
    for index, label in enumerate(labels):
        expect(tabs.nth(index)).to_have_accessible_name(label)


def drag(page, source, x, y):
    source.hover()
    page.mouse.down()
    page.mouse.move(x, y, steps=5)
    page.mouse.up()


def test_the_top_bar_shows_live_state_and_pins_survive_a_reload_and_a_rename(ui, lab, cast):
    (coder, lead, solo), page = cast, ui.page
    bar = page.locator("#timon-working")
    expect(bar).to_be_hidden()

    coding, asking = coder.spawn(HOLD), solo.spawn(steps(shell("make")))
    lead.run("hello")
    shows(bar, "w-coder: Working", "w-lead: Finished", "w-solo: Waiting for an answer")
    shows(ui.panel, "w-coder: Working", "w-lead: Finished", "w-solo: Waiting for an answer")

    # A click opens the chat, whose tab cannot be hidden.
    tab(bar, "w-solo").click()
    expect(ui.chat.card).to_be_visible()
    lab.requests.answer(asking.requests()[0].id, "allow")
    tab(bar, "w-solo").click(button="right")
    expect(bar.get_by_role("menuitem", name="Hide")).to_be_disabled()
    bar.get_by_role("menuitem", name="Pin", exact=True).click()
    shows(bar, "w-solo: Finished, pinned", "w-coder: Working", "w-lead: Finished")

    tab(bar, "w-lead").press("Delete")
    shows(bar, "w-solo: Finished, pinned", "w-coder: Working")
    expect(tab(bar, "w-coder")).to_be_focused()
    lead.run("again")
    shows(bar, "w-solo: Finished, pinned", "w-coder: Working", "w-lead: Finished")

    first = tab(bar, "w-solo").bounding_box()
    drag(page, tab(bar, "w-lead"), first["x"] + 4, first["y"] + 10)
    shows(bar, "w-lead: Finished, pinned", "w-solo: Finished, pinned", "w-coder: Working")

    View(bar).button("Options of Working agents").click()
    bar.get_by_role("menuitemcheckbox", name="Group by project").click()
    project = "Project w-shop: 1 agent at work, Working"
    shows(bar, "w-lead: Finished, pinned", "w-solo: Finished, pinned", project)
    until(lambda: lab.preferences.get("working-agents").value["group_by_project"], "the option to be stored")

    lab.agents.rename("w-solo", "w-single")
    ui.reload_once_saved()
    shows(bar, "w-lead: Finished, pinned", "w-single: Finished, pinned", project)
    tab(bar, "Project w-shop").hover()
    expect(tab(bar.get_by_role("group"), "w-coder")).to_have_accessible_name(re.compile("hold.*, Working$"))
    tab(bar, "Project w-shop").click()
    expect(ui.chat.answers).to_have_text("Heard: again")

    # With little room, tabs become faces.
    page.set_viewport_size({"width": 690, "height": 600})
    expect(bar.locator('[data-look="faces"]')).to_be_attached()
    assert bar.bounding_box()["x"] + bar.bounding_box()["width"] <= 690
    page.set_viewport_size({"width": 1280, "height": 800})

    ui.command("timon:toggle-group-by-project")
    ui.command("timon:toggle-orchestrators-only")
    expect(tab(bar, "_main")).to_be_visible()
    expect(tab(bar, "w-coder")).to_have_count(0)
    ui.command("timon:toggle-orchestrators-only")

    # After the reload, which would bring this tab back if Lab had not yet saved that it was closed.
    dock = page.locator("#jp-main-dock-panel").bounding_box()
    drag(page, tab(bar, "w-coder"), dock["x"] + dock["width"] - 60, dock["y"] + dock["height"] / 2)
    docked = ChatView(page.locator(".timon-tab"))
    expect(docked.log).to_contain_text("hold")
    assert docked.root.bounding_box()["x"] > page.locator(".jp-Launcher").bounding_box()["x"]
    expect(tab(bar, "w-coder")).to_have_attribute("aria-current", "true")
    ui.command("application:close")

    ui.open_notebook("import timon_lab\ntimon_lab.connect().working_agents('w-shop')")
    ui.run_all()
    lead_row = re.compile("^w-lead: .*Finished, pinned$")
    shows(ui.notebook, lead_row, re.compile("^w-coder: .+, Working$"))
    coding.stop()
    shows(ui.notebook, lead_row, re.compile("^w-coder: .*Stopped$"))
