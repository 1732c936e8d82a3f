from playwright.sync_api import expect

from tests.browser.lab_page import View
from tests.support.plugin_folders import write_plugin

FAULTY = """
export default timon => {
  timon.addWidget({ id: 'bad', title: 'Throws', render() { throw new Error('<b>No luck</b>'); } });
  timon.addWidget({ id: 'good', title: 'Works', render: element => element.append('Still here') });
};
"""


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
