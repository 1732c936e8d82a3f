import json
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.support.boards import close, script
from tests.support.triggers import send


def test_a_routine_and_a_webhook_trigger_are_made_run_followed_and_deleted(ui, server, lab, agent):
    ui.command("timon:new-routine")
    page = View(ui.page.locator("#timon-routines"))
    runs = page.root.get_by_role("list", name="Runs")
    page.field("Name").fill("Leap report")
    ui.page.route("**/timon/api/routine/list*", lambda request: request.abort())
    lab.agents.update(agent.name, description="Makes the page read its list again.")
    expect(page.alert).to_contain_text("may be out of date")
    # While it still fails: a read that any event starts would take the button away.
    with ui.page.expect_request("**/timon/api/routine/list*"):
        page.button("Try again").click()
    ui.page.unroute("**/timon/api/routine/list*")
    lab.agents.update(agent.name, description="And again.")
    expect(page.alert).to_have_count(0)
    expect(page.field("Name")).to_have_value("Leap report")
    page.field("Agent").select_option(agent.name)
    page.field("Prompt").fill(script(research=[close()]))
    page.field("Cron").fill("0 9 30 2 *")
    expect(page.alert).to_contain_text("never occurs")
    page.field("Cron").fill("0 9 29 2 *")
    page.field("Time zone").fill("Asia/Tokyo")
    expect(page.field("Next runs")).to_contain_text("February 29 (Asia/Tokyo)")
    expect(page.field("Next runs").get_by_role("listitem")).to_contain_text(["9:00"] * 3)
    page.button("Create").click()
    page.button("Run now").click()
    expect(runs).to_contain_text("done")
    ui.command("timon:run-routine")
    ui.answer_dialog("OK")
    expect(runs.get_by_role("listitem")).to_contain_text(["done", "done"])
    switch = page.root.get_by_role("switch", name="Enable Leap report")
    switch.press("Space")
    expect(switch).not_to_be_checked()
    assert lab.routines.get("Leap report").next_run is None
    page.tab("Settings").click()
    page.button("Delete…").click()
    ui.answer_dialog("Delete")
    expect(page.root).to_contain_text("No routine yet")

    ui.command("timon:show-triggers")
    page = View(ui.page.locator("#timon-triggers"))
    runs = page.root.get_by_role("list", name="Runs")
    page.button("Create a trigger").click()
    page.field("Name").fill("Failed orders")
    page.button("Add a filter").click()
    page.field("Field").fill("by")
    page.field("Comparison").select_option("regex")
    page.field("Value").fill("^puppet-")
    page.field("Do").select_option("todo")
    page.field("Title").fill("Order {id}")
    page.button("Create").click()
    trigger = SimpleNamespace(slug="failed-orders", secret=page.field("Secret").inner_text())
    expect(page.field("Address")).to_have_text(f"{server.url}timon/hooks/failed-orders")
    page.button("I have copied it").click()
    expect(page.root).not_to_contain_text("whsec_")

    markup = "<img src=x onerror=alert(1)>"
    page.tab("History").click()
    assert send(server, trigger, {"by": agent.name, "id": markup})[0] == 202
    expect(runs.get_by_role("button", name=f"Order {markup}", exact=True)).to_be_visible()

    page.button("Run now…").click()
    expect(page.field("What it would do")).to_contain_text(f"Order {markup}")
    page.field("Payload").fill(json.dumps({"by": "nobody", "id": 8}))
    page.button("Run in spite of the filters").click()
    expect(runs.get_by_role("listitem")).to_contain_text(["Order 8", markup])
    expect(page.root.locator("img")).to_have_count(0)

    page.tab("Settings").click()
    page.button("Delete…").click()
    ui.answer_dialog("Delete")
    expect(page.root).to_contain_text("No trigger yet")
    for task in lab.tasks.list(search="Order ", status="ready"):
        lab.tasks.cancel(task.id)
