from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.support.puppets import call, steps


def test_a_recorded_pitfall_shows_at_once_as_text_and_becomes_a_rule(ui, new_agent, lab):
    agent, pitfall = new_agent(project="ledger"), "<b>Refunds</b> are negative"
    page = ChatView(ui.page.locator("#timon-memory"))
    rules, entries = (page.root.get_by_role("region", name=name) for name in ("Rules", "Notes and pitfalls"))
    ui.command("timon:show-memory", target={"agent": agent.name})
    expect(page.field("Memory of")).to_have_value(agent.name)
    expect(entries).to_contain_text("Nothing is recorded yet")
    agent.run(steps(call("memory_record", text=pitfall, kind="pitfall")))
    expect(entries).to_contain_text(pitfall)

    page.button("Make it a rule").click()
    entries.get_by_label("For", exact=True).select_option("A project")
    page.button("Save the rule").click()
    expect(rules.get_by_role("listitem")).to_contain_text(["ledger"])
    expect(entries).not_to_contain_text(pitfall)

    page.button("Edit the rule").click()
    text = rules.get_by_role("textbox", name="Rule")
    text.fill("long " * 1000)
    with ui.holding("**/memory/rule/put*"):
        rules.get_by_label("Project", exact=True).press("Enter")
        # What was typed now would be lost when the form closes.
        expect(text).to_be_disabled()
    expect(rules.get_by_role("alert")).to_contain_text("the cap is 1,000")
    expect(rules.get_by_label("Project", exact=True)).to_be_focused()
    text.fill("Refunds are negative amounts")
    page.button("Save the rule").click()
    expect(text).to_have_count(0)
    assert lab.agents.injections(agent.name)[-1].text == "Refunds are negative amounts"

    page.button("Remove the rule").click()
    ui.answer_dialog("Remove")
    expect(rules).to_contain_text("No rules yet")
