from playwright.sync_api import expect

from tests.browser.lab_page import View


def test_an_agent_is_offered_only_where_it_is_valid(ui, lab, new_agent):
    name = new_agent(stages=["code"]).name
    try:
        ui.command("timon:show-agents")
        ui.page.get_by_label("Search agents").fill(name)
        entry = ui.panel.get_by_role("region", name=name, exact=True)
        expect(entry).to_be_visible()
        expect(entry.get_by_role("button", name="New conversation")).to_have_count(0)
        entry.locator(".timon-agent-name").click()
        expect(View(ui.panel).tab("Stages")).to_have_attribute("aria-selected", "true")

        ui.command("timon:show-routines")
        form = View(ui.page.locator("#jp-main-dock-panel"))
        form.button("New routine").first.click()
        offered = form.field("Agent").get_by_role("option", name=name, exact=True)
        expect(offered).to_have_count(1)
        form.field("Type of task").select_option("research")
        expect(offered).to_have_count(0)
    finally:
        lab.agents.delete(name)
