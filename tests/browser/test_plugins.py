from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.support.plugin_folders import write_plugin

FAULTY = """
export default timon => {
  timon.addWidget({ id: 'bad', title: 'Throws', render() { throw new Error('<b>No luck</b>'); } });
  timon.addWidget({ id: 'good', title: 'Works', render: element => element.append('Still here') });
};
"""
PERMISSIONS = [
    "agents:manage",
    "skills:write",
    "mcp-servers:write",
    "messages:send",
    "kanban:write",
    "notify",
]
PERMISSIONS += ["routines:write", "triggers:write", "pipelines:write"]
SETUP = """
@ctx.route
async def furnish():
    name, rarely = "crm-desk", "0 0 29 2 *"
    await ctx.agents.create(name, cwd=ctx.folder, backend="demo")
    await ctx.skills.put(name, "---\\nname: crm-desk\\ndescription: When a customer writes.\\n---\\nAnswer.")
    await ctx.mcp_servers.put(name, url="https://192.0.2.10/mcp")
    await ctx.routines.create(name, agent=name, cron=rarely, prompt="Sort the tickets.")
    await ctx.triggers.create(name, cron=rarely, actions=[{"type": "notify", "title": "A ticket"}])
    await ctx.pipelines.create(name, steps=[{"id": "sort", "agent": name, "prompt": "Sort."}])
    await ctx.messages.send(name, "Three tickets wait.")
"""
PAGES = {"skills": "skill", "servers": "server", "routines": "item", "triggers": "item", "pipelines": "item"}


def test_a_person_installs_the_template_uses_its_widget_and_page_and_removes_it(ui, server, lab, tmp_path):
    assert server.cli("plugin", "new", "board", cwd=tmp_path).returncode == 0
    try:
        ui.command("timon:show-plugins")
        page = View(ui.page.locator("#timon-plugins"))
        page.button("Install…").click()
        page.field("Folder").fill(str(tmp_path / "board"))
        page.field("Folder").press("Enter")
        expect(page.root.get_by_role("region", name="Permissions")).to_contain_text("agents:read")
        assert lab.plugins.list() == []
        page.button("Trust and install").click()

        widget = ui.panel.get_by_role("region", name="Pinned note")
        widget.get_by_label("New note").press_sequentially("n <i>Ship</i>\n")
        expect(widget.get_by_role("status")).to_have_text("n <i>Ship</i> (user)")
        widget.get_by_role("button", name="Who is on the team?").click()
        team = ui.page.locator("[id='timon-plugin-board/team']")
        expect(team).to_contain_text("resident runs on puppet")

        for name, module in (("faulty", FAULTY), ("unparsed", "export default (")):
            lab.plugins.install(write_plugin(tmp_path / name, files={"browser.js": module}))
        expect(ui.panel.get_by_role("region", name="Throws")).to_contain_text("<b>No luck</b>")
        expect(ui.panel.get_by_role("region", name="Works")).to_contain_text("Still here")
        expect(ui.panel.get_by_role("region", name="unparsed")).to_contain_text("did not load")

        ui.command("timon:show-plugins")
        page.button("Disable").click()
        expect(widget).to_have_count(0)
        expect(team).to_contain_text("Its plugin is not running.")
        page.button("Enable").click()
        expect(widget).to_contain_text("Ship")
        page.button("Remove…").click()
        ui.answer_dialog("Remove")
        expect(widget).to_have_count(0)
        assert [each.id for each in lab.plugins.list()] == ["faulty", "unparsed"]
    finally:
        for each in lab.plugins.list():
            lab.plugins.remove(each.id)


def test_lab_marks_what_a_plugin_created_and_an_account_opts_out(ui, server, lab, tmp_path):
    lab.plugins.install(write_plugin(tmp_path / "crm", SETUP, permissions=PERMISSIONS), grant=PERMISSIONS)
    lab.plugins.call("crm", "furnish")
    # The page checks a server that it opens. At this address that is refused, with no connection made.
    lab.servers.update("crm-desk", url=server.url, check=False)
    try:
        expect(ui.panel.get_by_role("region", name="crm-desk").locator(".timon-badge").first).to_have_text(
            "plugin"
        )
        for page, key in PAGES.items():
            ui.command(f"timon:show-{page}", target={key: "crm-desk"})
            expect(ui.page.locator(f"#timon-{page}").get_by_text("plugin: crm")).to_be_visible()

        ui.command("timon:show-inbox", target={"agent": "crm-desk"})
        inbox = View(ui.page.locator("#timon-inbox"))
        expect(inbox.root.get_by_role("listitem")).to_contain_text("plugin:crm")
        expect(choice := inbox.field("Let plugins leave messages for my agents")).to_be_checked()
        choice.press("Space")
        expect(choice).not_to_be_checked()
        assert not lab.messages.settings().from_plugins
    finally:
        lab.messages.configure(from_plugins=True)
        for remove in (lab.routines.delete, lab.triggers.remove, lab.pipelines.delete, lab.servers.remove):
            remove("crm-desk")
        lab.skills.delete("crm-desk")
        lab.agents.delete("crm-desk")
        lab.agents.trash.purge("crm-desk")
        lab.plugins.remove("crm")
