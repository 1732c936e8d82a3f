import pytest
from playwright.sync_api import expect

from tests.browser.graph_page import GraphView
from tests.browser.lab_page import View
from tests.daemon.agents.at_work import HOLDING, NO_CARDS, AtWork
from tests.support.errors import refused
from tests.support.puppets import puppet_agent


@pytest.fixture(autouse=True)
def organisation(ui, lab, server):
    cast = {
        "g.lead": {"role": "orchestrator"},
        "g.ann": {"reports_to": "g.lead", **NO_CARDS},
        "g.bob": {"reports_to": "g.lead"},
    }
    for name, settings in cast.items():
        puppet_agent(lab, server.root, name, project="g-shop", **settings)
    lab.poles.create("g-north", projects=["g-shop"])
    lab.poles.create("g-south")
    yield
    ui.page.evaluate("[...jupyterapp.shell.widgets('main')].forEach(widget => widget.dispose())")
    lab.preferences.set("graph.places")
    for name in cast:
        lab.agents.delete(name)
    for name in ("g-north", "g-south"):
        lab.poles.delete(name)


def test_a_drop_changes_who_may_hand_work_to_whom_and_folds_and_places_survive_a_reload(ui, lab, server):
    graph = GraphView.open(ui, agent="g.lead")
    expect(graph.button("Unfold g.lead")).to_have_text("+2")
    expect(graph.item("g.ann")).to_have_count(0)
    as_ann = AtWork(server, lab, lab.agent("g.ann").spawn(HOLDING))
    expect(graph.item("g.lead")).to_have_attribute("data-activity", "working")
    graph.button("Unfold g.lead").click()
    expect(graph.item("g.lead")).not_to_have_attribute("data-activity", "working")
    graph.item("g.ann").click()
    expect(graph.reach).to_contain_text("g.ann may hand work to nobody")
    with refused("forbidden", "reporting lines"):
        as_ann("mission.spawn", agent="g.bob", prompt="Go")

    graph.drag("g.bob", graph.item("g.ann"))
    expect(graph.outcome).to_have_text("g.bob now reports to g.ann. g.ann may now hand it work.")
    expect(graph.item("g.bob")).to_be_focused()
    ui.page.keyboard.press("ArrowLeft")
    expect(graph.reach).to_contain_text("g.ann may hand work to g.bob")
    expect(graph.item("g.bob")).to_have_attribute("data-reached", "true")
    assert as_ann("mission.spawn", agent="g.bob", prompt="Go")["agent"] == "g.bob"
    graph.carry("g.ann", graph.item("g.bob"))
    expect(graph.ghost).to_contain_text("the line would be a loop")
    ui.page.keyboard.press("Escape")
    ui.page.mouse.up()

    graph.button("Undo").click()
    expect(graph.outcome).to_have_text("Undone.")
    with refused("forbidden", "reporting lines"):
        as_ann("mission.spawn", agent="g.bob", prompt="Go")
    lab.missions.stop_all()

    graph.drag("g.lead", graph.item("pole g-south"))
    expect(graph.outcome).to_have_text("g-shop is now in the pole g-south.")
    assert lab.poles.get("g-south").projects == ["g-shop"]
    expect(graph.item("project g-shop")).to_be_focused()
    ui.page.keyboard.press("Control+z")
    expect(graph.outcome).to_have_text("Undone.")
    expect(graph.button("Fold g-north")).to_be_visible()

    south, cursor = graph.frame("pole g-south"), lab.missions.events().cursor
    automatic = south.get_attribute("style")
    graph.drag("pole g-south", (60, 90))
    expect(south).not_to_have_attribute("style", automatic)
    chosen = south.get_attribute("style")
    while not lab.preferences.get("graph.places").value:
        cursor = lab.missions.events(after=cursor).cursor
    # With no agent selected, only the stored fold can bring g.bob back.
    ui.reload_once_saved('"agent":""')
    expect(south).to_have_attribute("style", chosen)
    expect(graph.item("g.bob")).to_be_visible()
    graph.item("pole g-south").click(button="right")
    graph.root.get_by_role("menuitem", name="Reset position").click()
    expect(south).not_to_have_attribute("style", chosen)
    expect(south).to_have_attribute("style", automatic)
    graph.item("pole g-south").press("Shift+ArrowDown")
    expect(south).not_to_have_attribute("style", automatic)


def test_the_tree_does_the_same_by_keys_and_an_undo_spares_a_later_change(ui, lab):
    tree = GraphView.open(ui, mode="tree", agent="g.bob")
    expect(tree.item("g.bob")).to_have_attribute("aria-selected", "true")
    tree.by_keys("g.bob", "Reports to")
    expect(search := tree.root.locator(".timon-chooser input")).to_be_focused()
    # The Enter that accepts an input method's text comes before the composition ends, or in Safari, after.
    devtools = ui.page.context.new_cdp_session(ui.page)
    accept = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    devtools.send("Input.imeSetComposition", {"text": "g.an", "selectionStart": 4, "selectionEnd": 4})
    devtools.send("Input.dispatchKeyEvent", accept)
    expect(search).to_be_focused()
    ui.page.keyboard.insert_text("g.an")
    devtools.send("Input.dispatchKeyEvent", accept)
    expect(search).to_be_focused()
    search.press("Enter")
    expect(tree.item("g.bob")).to_have_attribute("aria-level", "5")
    tree.drag("g.bob", tree.root.get_by_text("Report to nobody").first)
    expect(tree.outcome).to_have_text("g.bob now reports to nobody. g.ann no longer may hand it work.")
    # With no wait: the outcome comes only with the tree that it speaks of.
    assert "reports to nobody" in tree.item("g.bob").get_attribute("title")
    lab.agents.update("g.bob", reports_to="g.lead")
    tree.button("Undo").click()
    expect(tree.outcome).to_contain_text("g.bob has been moved again since")
    assert lab.agents.get("g.bob").reports_to == "g.lead"

    tree.by_keys("g.lead", "Move project", "south")
    expect(tree.outcome).to_have_text("g-shop is now in the pole g-south.")
    tree.by_keys("g.lead", "Edit pole")
    form = View(ui.page.locator("#timon-roles"))
    expect(form.field("g-shop")).to_be_checked()
    form.field("Lead").select_option("g.ann")
    form.button("Save").click()
    expect(form.button("Save")).to_be_disabled()
    assert (lab.poles.get("g-south").lead, lab.poles.get("g-south").projects) == ("g.ann", ["g-shop"])

    form.button("New team").click()
    form.field("Name").fill("g-night")
    form.field("g.ann").check()
    form.field("g.bob").check()
    form.button("Create").click()
    expect(form.field("Team g-night")).to_be_visible()
    ui.command("timon:open-agent-editor", agent="g.ann", tab="Orchestration")
    editor = View(ui.page.locator(".timon-orchestrated"))
    editor.button("Add team").click()
    editor.root.get_by_role("button", name="g-night").click()
    expect(editor.root.get_by_role("listitem")).to_have_text(["g.bobteammate"])
    lab.teams.delete("g-night")
