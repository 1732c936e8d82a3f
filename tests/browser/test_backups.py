from playwright.sync_api import expect

from tests.browser.lab_page import LabPage, View
from tests.support.puppets import puppet_agent


def test_a_home_is_backed_up_and_restored_while_its_page_is_open(browser, own_server):
    server = own_server().start()
    lab = server.connect()
    puppet_agent(lab, server.root, "keeper")
    ui = LabPage(browser, server).load()
    ui.command("timon:show-trash")
    page = View(ui.page.locator("#timon-trash"))
    backups = page.root.get_by_role("region", name="Backups").get_by_role("listitem")
    trashed = page.root.get_by_role("listitem", name="keeper", exact=True)
    expect(page.root).to_contain_text("The next nightly backup is due")
    page.button("Back up now").click()
    expect(backups).to_contain_text(["2 agents"])
    lab.agents.delete("keeper")
    expect(trashed).to_be_visible()

    (server.root / "broken.zip").write_text("No archive.")
    page.field("Restore from a file").fill("broken.zip")
    page.button("Restore the file…").click()
    ui.answer_dialog("Restore")
    expect(page.root.get_by_role("alert")).to_contain_text("broken.zip is damaged")

    View(backups).button("Restore…").click()
    ui.answer_dialog("Restore")
    expect(backups).to_contain_text(["before a restore", "by hand"])
    expect(trashed).to_have_count(0)
    assert lab.agent("keeper").run("Back again?").text == "Heard: Back again?"
    View(backups.first).button("Delete…").click()
    ui.answer_dialog("Delete")
    expect(backups).to_contain_text(["by hand"])
    expect(backups).to_have_count(1)
    ui.page.close()
