import json

from playwright.sync_api import expect

from tests.browser.lab_page import LabPage
from tests.support.puppets import puppet_agent, steps
from timon_lab.home import Home


def test_the_panel_outlasts_a_daemon_that_cannot_start_and_a_crash_and_keeps_the_unsent_message(
    browser, own_server
):
    server = own_server()
    database = Home.locate(server.home).database
    database.parent.mkdir(parents=True, exist_ok=True)
    database.write_text("not a database")
    ui = LabPage(browser, server.start()).load()
    expect(ui.panel).to_contain_text("Timon is not available")
    expect(ui.panel.get_by_role("alert")).to_contain_text("cannot open its database")

    # Lab itself puts up a dialog while the server is away.
    dismiss = ui.page.locator(".jp-Dialog").get_by_role("button", name="Close")
    ui.page.add_locator_handler(dismiss, lambda button: button.click())
    server.kill()
    database.unlink()
    agent = puppet_agent(server.start().connect(), server.root)
    chat = ui.new_chat(agent.name)
    chat.send("before")
    expect(chat.finished_turns).to_have_count(1)
    chat.send(steps({"hold": "cancel"}))
    expect(chat.log).to_contain_text("Working…")

    server.kill()
    expect(ui.panel.locator(".timon-banner")).to_contain_text("Reconnecting")
    chat.box.fill("do not lose me")
    chat.button("Queue").click()
    expect(chat.root.get_by_role("alert")).to_contain_text("Not sent")
    expect(chat.box).to_have_value("do not lose me")

    server.start()
    expect(chat.log).to_contain_text("Interrupted by a server restart")
    expect(ui.panel.locator(".timon-banner")).to_have_count(0)
    chat.button("Send").click()
    expect(chat.answers).to_have_text(["Heard: before", "Heard: do not lose me"])
    ui.page.close()


def test_a_connection_that_went_silent_is_replaced_and_what_was_missed_is_shown(browser, server, agent):
    ui, pages, sockets = LabPage(browser, server), [], []

    def relay(own):
        pages.append(own)
        sockets.append(own.connect_to_server())

    ui.page.clock.install()
    ui.page.route_web_socket("**/timon/api/events*", relay)
    mission = agent.spawn("before")
    chat = ui.load().open_chat(agent.name)
    expect(chat.finished_turns).to_have_count(1)

    sockets[-1].on_message(lambda dropped: None)
    mission.send("meanwhile").wait()
    expect(chat.answers).to_have_text(["Heard: before"])
    ui.page.clock.fast_forward("01:01")
    expect(chat.answers).to_have_text(["Heard: before", "Heard: meanwhile"])

    # What could not be read during an outage is read once it is over.
    ui.page.route("**/timon/api/mission/transcript*", lambda request: request.abort(), times=1)
    ui.open_chat(agent.name)
    expect(ui.panel).to_contain_text("The conversation cannot be read")
    sockets[-1].close()
    expect(chat.answers).to_have_count(2)

    ui.page.route("**/timon/api/agent/doc/list*", lambda request: request.abort(), times=1)
    chat.choose("More chat actions", "Edit the agent")
    expect(ui.panel).to_contain_text("The docs cannot be listed")
    sockets[-1].close()
    expect(ui.button("Edit system-prompt.md")).to_be_visible()

    # The list of missions chokes on this event, and comes before the chat among those that follow.
    def spoil(message):
        batch = json.loads(message)
        pages[-1].send(json.dumps(batch | {"events": [{"type": "mission"}, *batch["events"]]}))

    ui.button("Back").click()
    expect(chat.answers).to_have_count(2)
    sockets[-1].on_message(spoil)
    mission.send("regardless").wait()
    expect(chat.answers.last).to_have_text("Heard: regardless")
    ui.page.close()
