import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.support.puppets import steps


@pytest.fixture(autouse=True)
def leave_nothing_behind(lab):
    limits = lab.limits.get()
    yield
    lab.limits.set(**limits.model_dump())
    for budget in lab.budgets.list():
        lab.budgets.clear(per=budget.per, **({budget.scope: budget.target} if budget.target else {}))


def budgets_page(ui):
    return ChatView(ui.page.locator("#timon-budgets"))


def field(page, label):
    return page.root.get_by_role("textbox", name=label, exact=True)


def test_a_daily_budget_is_set_on_the_page_warns_once_stops_a_chat_and_is_raised(ui, chat, agent, lab):
    page, toasts = budgets_page(ui), ui.page.locator(".Toastify__toast")
    tile = page.root.get_by_label(f"Daily budget of agent {agent.name}")
    ui.page.locator(".jp-LauncherCard", has_text="Budgets").click()
    expect(page.root).to_contain_text("No budgets yet")
    page.button("Add a budget").click()
    page.root.get_by_label("For", exact=True).select_option("An agent")
    page.root.get_by_label("Agent", exact=True).select_option(agent.name)
    field(page, "Tokens").fill("1k")
    field(page, "Runs").fill("50")
    for typed, refusal in [("0,5", "Enter a number"), ("0.5", "reports no cost")]:
        field(page, "USD").fill(typed)
        page.button("Save").click()
        expect(page.root.get_by_role("alert")).to_contain_text(refusal)
        expect(field(page, "USD")).to_have_attribute("aria-invalid", "true")
        expect(field(page, "USD")).to_be_focused()
    field(page, "USD").fill("")
    with ui.holding("**/budget/set*"):
        field(page, "USD").press("Enter")
        expect(field(page, "Runs")).to_be_disabled()
    expect(tile).to_contain_text("0 of 1,000 tokens")

    ui.command("launcher:create")
    chat.send(steps({"usage": [800, 50]}))
    expect(chat.root.get_by_role("img", name="Warning")).to_be_visible()
    expect(toasts).to_contain_text("is nearly used up: 850 of 1,000 tokens.")
    chat.send(steps({"usage": [10, 0]}))
    expect(tile).to_contain_text("860 of 1,000 tokens")
    expect(toasts).to_contain_text(["850 of 1,000"])
    expect(toasts).to_have_count(1)
    chat.send(steps({"usage": [200, 0]}))
    toasts.filter(has_text="is used up").get_by_role("button", name="Open Budgets").click()
    expect(tile.get_by_role("meter", name="Tokens")).to_have_attribute("aria-valuenow", "100")
    chat.send("Go on.")
    expect(chat.log).to_contain_text("Budget used up")

    page.button("Edit").click()
    expect(field(page, "Tokens")).to_be_focused()
    field(page, "Tokens").fill("")
    field(page, "Tokens").press("Enter")
    expect(page.button("Edit")).to_be_focused()
    assert [(each.tokens, each.runs) for each in lab.budgets.list()] == [(None, 50)]
    chat.send("Go on.")
    expect(chat.answers.last).to_have_text("Heard: Go on.")
    page.button("Remove").click()
    ui.answer_dialog("Remove")
    expect(page.root).to_contain_text("No budgets yet")


def test_a_chat_leads_to_its_own_budget_and_a_queued_one_can_be_stopped(ui, agent, lab):
    mission = agent.spawn("First.", budget={"runs": 1})
    mission.wait()
    page, chat = budgets_page(ui), ui.open_chat(agent.name)
    chat.send("Second.")
    chat.button("Raise the budget…").click()
    ui.reload_once_saved(f'"missionId":"{mission.id}","restoring"', '"view":"chat"')
    expect(page.root.get_by_role("region", name="This mission")).to_contain_text("1 of 1 run")
    page.button("Edit").click()
    field(page, "Runs").fill("5")
    page.button("Save").click()
    expect(page.root).to_contain_text("1 of 5 runs")

    field(page, "Missions at once").fill("0")
    page.button("Save limits").click()
    expect(field(page, "Missions at once")).to_have_attribute("aria-invalid", "true")
    field(page, "Missions at once").fill("1")
    page.button("Save limits").click()
    expect(page.root).to_contain_text("Saved.")
    agent.spawn(steps({"hold": "cancel"}))
    chat.send("Third.")
    expect(chat.log).to_contain_text("Queued until another mission makes room.")
    chat.button("Change the limit…").click()
    expect(field(page, "Missions at once")).to_be_focused()
    chat.button("Stop").click()
    expect(chat.root.locator(".timon-interruption").last).to_contain_text("Stopped")
    expect(chat.answers).to_have_text(["Heard: First."])
    lab.budgets.clear(mission=mission.id)
