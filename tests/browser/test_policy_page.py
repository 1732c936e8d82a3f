from playwright.sync_api import expect

from tests.browser.lab_page import LabPage

POLICY = {
    "allowed_backends": "demo",
    "highest_permission_mode": "ask",
    "required_launcher": "sandbox",
    "daily_budget": "runs=50",
}


def test_a_user_sees_the_policy_and_is_offered_only_what_it_allows(browser, own_server):
    server = own_server(args=[f"--TimonPolicy.{name}={value}" for name, value in POLICY.items()]).start()
    ui = LabPage(browser, server).load()

    ui.command("timon:new-agent")
    ui.field("Name").fill("bounded")
    ui.field("Role").select_option("coder")
    ruled_out = ui.field("Backend").get_by_role("option", name="Claude Code (not allowed by the operator)")
    expect(ruled_out).to_be_disabled()
    ui.button("Create").click()
    expect(ui.field("Name")).to_have_count(0)

    ui.command("timon:open-agent-editor", agent="bounded", tab="Permissions")
    mode, launcher = (ui.page.get_by_label(label, exact=True) for label in ("Permission mode", "Launcher"))
    expect(mode).to_have_value("ask")
    expect(mode.locator("option:disabled")).to_have_count(2)
    expect(launcher).to_have_value("sandbox")
    expect(launcher).to_be_disabled()

    ui.command("timon:show-budgets")
    imposed = ui.page.get_by_role("listitem", name="Operator's daily budget")
    expect(imposed).to_contain_text("0 of 50 runs")
    expect(imposed.get_by_role("button")).to_have_count(0)
    ui.command("timon:show-policy")
    expect(ui.page.get_by_role("listitem", name="allowed_backends")).to_contain_text("demo")
    ui.page.close()
