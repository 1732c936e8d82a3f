from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.support.puppets import call, steps


def test_the_seat_moves_a_request_is_answered_and_notifications_show_once(ui, lab, new_agent):
    agent, first = new_agent(allowed_tools=["mcp__timon"]), lab.agents.main.get().name
    name, panel = agent.name, View(ui.panel)
    ui.command("timon:dismiss-notifications")
    ui.command("timon:show-agents")
    panel.choose(f"More actions for {name}", "Set as main")
    expect(ui.toast("must have the orchestrator role")).to_be_visible()
    lab.agents.update(name, role="orchestrator")
    panel.choose(f"More actions for {name}", "Set as main")
    expect(ui.panel.get_by_role("region", name=name).locator(".timon-badge")).to_have_text("main")
    ui.answer_toast("is the main orchestrator", "Undo")
    expect(ui.panel.get_by_role("region", name=first).get_by_text("main", exact=True)).to_be_visible()

    panel.choose(f"More actions for {name}", "Show its inbox")
    inbox = View(ui.page.locator("#timon-inbox"))
    expect(inbox.root).to_contain_text("No messages yet")
    inbox.field("Ask for a reply").check()
    inbox.field("Leave a message").fill("<b>Which</b> month?")
    inbox.field("Leave a message").press("Control+Enter")
    expect(inbox.root.get_by_role("listitem")).to_contain_text(["<b>Which</b> month?"])
    [request] = lab.messages.receive(name)
    assert request.kind == "request"
    answer = {"id": request.id, "text": "<i>March</i>"}
    agent.run(steps(call("tool_write", name="message_reply", arguments=answer)))
    expect(inbox.root.get_by_role("region", name="Its replies to you")).to_contain_text("<i>March</i>")
    ui.answer_toast("<i>March</i>", "Show all")

    page = View(ui.page.locator("#timon-notifications"))
    wake = page.field("Wake the main orchestrator for each recap")
    for wanted in (False, True):
        expect(wake).to_be_checked(checked=not wanted)
        wake.click()
        expect(wake).to_be_checked(checked=wanted)
        assert lab.notifications.settings().wake_main is wanted
    lab.notifications.send("Blocked", level="warning", task_id="t1", project="shop")
    ui.answer_toast("Blocked", "Open task")
    expect(ui.page.locator("#timon-board")).to_be_visible()

    address = ui.page.url
    ui.page.goto("about:blank")
    for number in range(5):
        lab.notifications.send(f"Missed {number}")
    ui.page.goto(address)
    expect(ui.page.locator(".Toastify__toast")).to_contain_text(["5 new notifications. The latest: Missed 4"])
    expect(ui.page.locator(".Toastify__toast")).to_have_count(1)
    ui.answer_toast("5 new", "Show all")
    expect(page.root.get_by_role("listitem").first).to_contain_text("Missed 4")
    page.button("Dismiss all").click()
    expect(page.root).to_contain_text("Nothing needs your attention")
    assert all(each.shown for each in lab.notifications.list(dismissed=True, limit=5))
