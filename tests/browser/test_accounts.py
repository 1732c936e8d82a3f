import re

from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, View
from tests.support.accounts import account_on
from tests.support.puppets import shell, steps

PAGES = ("routines", "triggers", "vault", "trash", "servers", "memory", "notifications", "board")


def test_an_admin_grants_and_reads_the_audit_and_a_viewer_meets_only_disabled_controls(
    ui, server, lab, agent
):
    name, token, theirs = account_on(server, "viewer")
    page, accounts = ui.page, View(ui.page.locator("#timon-accounts"))
    lab.profiles.put(name, backend="demo", accounts=[name])

    ui.command("timon:show-accounts", target={"name": name})
    accounts.field("Bundle").select_option("developer")
    accounts.root.get_by_role("checkbox", name="history:read").check()
    accounts.button("Save").click()
    expect(accounts.root).to_contain_text("developer, history:read")
    assert {"missions:run", "history:read"} <= set(theirs.whoami().rights)
    accounts.button("Add an account").click()
    accounts.field("Name").fill(name)
    expect(accounts.alert).to_contain_text("has a grant already")
    expect(accounts.button("Add")).to_be_disabled()
    accounts.field("Name").clear()
    accounts.root.get_by_role("button", name=name).click()
    theirs.preferences.set("a.key", 1)
    accounts.button("Show in the audit").click()
    expect(accounts.root.get_by_role("row").last).to_contain_text(re.compile("preference.set.*done.*python"))

    # From here on, the page's calls are made with that account's token.
    refusals, as_them = [], {"authorization": f"Bearer {token}"}
    page.route("**/timon/api/**", lambda it: it.continue_(headers=it.request.headers | as_them))
    mission = agent.spawn(steps(shell("make build")))
    lab.accounts.grant(name, "viewer", rights=["history:read"])
    ui.command("timon:show-agents")
    expect(ui.panel).to_contain_text(f"Signed in as {name}")
    page.on("response", lambda it: it.status == 403 and refusals.append(it.url))
    expect(ui.button("New agent")).to_have_attribute("title", "This needs the right agents:manage.")
    for each in PAGES:
        ui.command(f"timon:show-{each}")
        expect(page.locator(f"#timon-{each} :is(button, select, h2)").first).to_be_visible()
        expect(page.locator(f"#timon-{each} .timon-loading")).to_have_count(0)
        ui.command("application:close")
    ui.command("timon:open-chat-tab", agent=agent.name, missionId=mission.id)
    chat = ChatView(page.locator("#jp-main-dock-panel .timon-chat"))
    expect(chat.button("Allow")).to_be_disabled()
    expect(chat.root).to_contain_text("You can only read here. This needs the right missions:run.")

    def command(name):
        return page.evaluate(
            "id => [jupyterapp.commands.label(id), jupyterapp.commands.isEnabled(id)]", f"timon:{name}"
        )

    assert command("copy-mission-id") == ["Copy the Mission ID", True]
    assert command("new-agent") == ["New Agent (needs agents:manage)", False]
    assert command("allow") == ["Allow the Open Request (needs missions:run)", False]

    lab.accounts.grant(name, "developer", rights=["history:read"])
    expect(chat.card).to_contain_text(re.compile("the server.s owner, so it needs the right others:manage"))
    assert command("new-conversation") == ["New Conversation", True]
    assert command("allow") == ["Allow the Open Request (needs others:manage)", False]
    lab.accounts.grant(name, "developer", rights=["others:manage"])
    expect(chat.button("Allow")).to_be_enabled()
    assert command("allow") == ["Allow the Open Request", True]
    assert command("allow-always") == ["Always Allow the Open Request", False]
    ui.command("timon:open-agent-editor", agent=agent.name, tab="LLM")
    editor = View(page.locator("#jp-main-dock-panel .timon", has=page.locator(".timon-editor-frame")))
    expect(editor.field("Backend")).to_be_disabled()
    editor.field("Profile").select_option(name)
    editor.button("Save").click()
    expect(editor.field("State of the form")).to_have_text("Saved")
    assert (agent.info().profile, refusals) == (name, [])
    expect(page.locator(".Toastify__toast--error")).to_have_count(0)
    lab.agents.update(agent.name, profile="")
    lab.profiles.rm(name)
    lab.accounts.remove(name)
    page.unroute_all(behavior="ignoreErrors")
