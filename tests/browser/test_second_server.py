import json

from playwright.sync_api import expect

from tests.browser.lab_page import ChatView, LabPage
from tests.support.puppets import puppet_agent, shell, steps


def test_jupyter_lab_works_beside_timon_daemon_start_and_carries_on_when_that_stops(browser, own_server):
    server = own_server(plain=True, base_url="/second/")
    first = json.loads(server.cli("daemon", "start", "--json").stdout)["pid"]
    lab = server.start().connect()
    agent = puppet_agent(lab, server.root)
    ui = LabPage(browser, server).load()
    ui.page.evaluate("window.neverReloaded = true")
    ui.open_notebook(
        f"import timon_lab\ntimon_lab.connect().agent({agent.name!r}).run({steps(shell('ls'))!r}).text"
    )
    chat, cell = ui.new_chat(agent.name), ChatView(ui.cells.first)

    def use_the_panel_a_cell_and_the_cli(word):
        chat.send(word)
        expect(chat.answers.last).to_have_text(f"Heard: {word}")
        ui.cells.first.locator(".jp-InputPrompt").click()
        ui.run_all()
        cell.button("Allow").click()
        expect(ui.cells.first.locator(".jp-OutputArea-executeResult")).to_contain_text("allowed")
        [shown] = [each for each in lab.missions.list() if each.origin == "chat"]
        assert server.cli("send", shown.id, f"{word} too").stdout.strip() == f"Heard: {word} too"
        expect(chat.answers.last).to_have_text(f"Heard: {word} too")

    use_the_panel_a_cell_and_the_cli("relayed")
    assert lab.daemon.status().pid == first
    assert server.cli("daemon", "stop").returncode == 0
    use_the_panel_a_cell_and_the_cli("owned")
    assert lab.daemon.status().pid == server.process.pid

    assert ui.page.evaluate("window.neverReloaded")
    ui.page.close()
