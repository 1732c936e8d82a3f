"""Widgets in a page that has neither Timon's extension nor a server to call, as in VS Code."""

import json
import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.board_page import BoardView
from tests.browser.graph_page import GraphView
from tests.browser.lab_page import ChatView, LabPage, View
from tests.browser.test_missions import TableView
from tests.support.puppets import shell, steps
from tests.support.server import until
from timon_lab.home import Home

SETUP = "import os, timon_lab\nlab = timon_lab.connect()\nprint(os.getpid())"


class Serverless(LabPage):
    def start(self):
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url))
        self.page.route("**/lab/extensions/timon-lab/**", lambda request: request.abort())
        self.load()
        self.page.evaluate("document.getElementById('jupyter-config-data').remove()")
        assert self.page.evaluate("globalThis.timonLabWidget") is None
        self.path = self.open_notebook(SETUP, "", "")
        # Lab draws an output's text after its box.
        pid = self.run(0, SETUP).locator(".jp-OutputArea-output", has_text=re.compile(r"\d"))
        self.kernel = psutil.Process(int(pid.inner_text()))
        return self

    def run(self, index, source):
        self.page.evaluate(
            """([index, source]) => {
                const { content } = jupyterapp.shell.currentWidget;
                content.activeCellIndex = index;
                content.activeCell.model.sharedModel.setSource(source);
                void jupyterapp.commands.execute('notebook:run-cell');
            }""",
            [index, source],
        )
        return self.cells.nth(index)

    def expect_polls(self, count):
        """Sooner than a poll would end by itself."""

        def polls():
            connections = self.kernel.net_connections()
            return sum(
                each.status == "ESTABLISHED" and each.raddr.port == self.server.port for each in connections
            )

        until(lambda: polls() == count, f"the kernel to have {count} polls", timeout=20)


@pytest.fixture(scope="module")
def page(browser, server):
    page = Serverless(browser, server).start()
    yield page
    page.page.close()


@pytest.fixture
def ui(page):
    yield page
    assert [url for url in page.requests if re.search("timon/api|static/timon_lab", url)] == []
    assert any("api/kernels" in url for url in page.requests)


def test_a_chat_works_through_the_kernel_and_none_of_it_is_saved(ui, agent, lab, server):
    chat = ChatView(ui.run(1, f"widget = lab.chat({agent.name!r})\nwidget"))
    chat.send(steps({"say": "Größe ✓ "}, shell("make data")))
    chat.button("Allow").click()
    expect(chat.answers).to_have_text(["Größe ✓", "allowed"])
    expect(chat.root.locator(".timon-widget")).to_have_css("height", "480px")
    [mission] = lab.missions.list(agent=agent.name)
    expect(chat.finished_turns).to_have_count(1)
    renamed = lab.agents.rename(agent.name, f"{agent.name}-2").name
    expect(chat.box).to_have_attribute("placeholder", f"Message {renamed}")
    expect(ui.run(2, "print(widget.agent, widget.mission_id)")).to_contain_text(f"{renamed} {mission.id}")

    ui.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    until(lambda: ui.command("docmanager:save") or "AnyModel" in ui.path.read_text(), "the state to be saved")
    saved = ui.path.read_text()
    [widgets] = json.loads(saved)["metadata"]["widgets"].values()
    # The kernel may hold other tests' widgets too.
    [own] = [each for each in widgets["state"].values() if each["state"].get("mission_id") == mission.id]
    layout = widgets["state"][own["state"]["layout"].removeprefix("IPY_MODEL_")]
    assert len(json.dumps([own, layout])) < 2000
    assert not any(
        each in saved for each in ("make data", server.token, Home(server.home).read_address().token)
    )


def test_the_board_works_through_the_kernel(ui, lab):
    board = BoardView(ui.run(1, "lab.board(search='by the kernel')"))
    task = lab.tasks.add("Moved by the kernel", type="todo", backlog=True)
    board.drag(task.title, "ready")
    board.expect("ready", task.title)
    assert lab.tasks.get(task.id).status == "ready"


def test_the_graph_gets_its_library_through_the_kernel_and_opens_chats_and_forms_in_place(ui, agent, lab):
    graph = GraphView(ui.run(1, f"widget = lab.graph({agent.name!r})\nwidget"))
    graph.by_keys(agent.name, "Reports to", "_main")
    expect(graph.outcome).to_have_text(f"{agent.name} now reports to _main.")
    expect(graph.item(agent.name)).to_be_focused()
    ui.page.keyboard.press("Home")
    expect(graph.reach).to_contain_text("_main may hand work to everyone")
    expect(ui.run(2, "widget.agent")).to_contain_text("'_main'")

    graph.by_keys(agent.name, "Chat")
    chat = ChatView(graph.root)
    chat.send("hello")
    expect(chat.answers).to_have_text("Heard: hello")
    graph.button("Back").click()
    expect(graph.item(agent.name)).to_be_focused()

    graph.by_keys(agent.name, "Configure")
    graph.field("Description").fill("Set in the widget")
    graph.button("Back").click()
    graph.button("Cancel").click()
    graph.button("Save").click()
    expect(graph.field("State of the form")).to_have_text("Saved")
    graph.button("Back").click()

    graph.by_keys(agent.name, "Duplicate")
    asking = View(graph.root.get_by_role("dialog", name=f"Duplicate {agent.name}"))
    asking.field("Name").fill("_main")
    asking.field("Name").press("Enter")
    expect(asking.root).to_contain_text("_main")
    asking.field("Name").fill(copy := f"{agent.name}-twin")
    asking.button("Duplicate").click()
    expect(graph.item(copy)).to_be_attached()
    assert lab.agents.get(copy).description == "Set in the widget"
    lab.agents.delete(copy)

    graph.choose("More", "New pole")
    expect(graph.field("Name")).to_be_focused()
    graph.field("Name").fill("By the kernel")
    graph.button("Create").click()
    expect(graph.field("Pole By the kernel")).to_be_visible()
    graph.button("Back").click()
    expect(graph.item("pole By the kernel")).to_be_attached()
    lab.poles.delete("By the kernel")


def test_each_kind_of_automation_is_a_widget_whose_item_goes_both_ways(ui, agent, lab):
    name, rarely = "in-a-widget", "0 0 29 2 *"
    notify = {"title": "Hello"}
    made = {
        "routines": lab.routines.create(name, agent=agent.name, cron=rarely, prompt="Report."),
        "triggers": lab.triggers.create(name, cron=rarely, actions=[{"type": "notify", **notify}]),
        "pipelines": lab.pipelines.create(name, steps=[{"id": "read", "type": "todo", "prompt": "Read."}]),
        "workflows": lab.workflows.create(
            name, draft=json.dumps({"nodes": {"say": {"kind": "notify", **notify}}})
        ),
    }
    try:
        pages = ", ".join(f"lab.{kind}_page({name!r})" for kind in made)
        cell = ui.run(1, f"from ipywidgets import VBox\npages = [{pages}]\nVBox(pages)")
        expect(cell.locator(".timon-automation-detail h2")).to_have_text([name] * 4)
        ui.run(2, "for page in pages: page.item = ''")
        expect(cell.locator(".timon-automation-detail")).to_have_count(0)
        for kind in made:
            cell.locator(f"[data-view={kind}] .timon-split-entry", has_text=name).click()
        expect(ui.run(2, "print(*(page.item for page in pages))")).to_contain_text(
            " ".join(each.id for each in made.values())
        )
    finally:
        ui.run(1, "")
        lab.routines.delete(name)
        lab.triggers.remove(name)
        lab.pipelines.delete(name)
        lab.workflows.delete(name)


def test_questions_and_refusals_are_shown_in_the_widget(ui, agent):
    mission = agent.spawn(steps({"hold": "cancel"}))
    chat = ChatView(ui.run(1, f"lab.mission({mission.id!r}).chat()"))
    question = chat.root.get_by_role("alertdialog")
    chat.choose("More chat actions", "Kill")
    expect(chat.button("Cancel")).to_be_focused()
    ui.page.keyboard.press("Enter")
    expect(question).to_have_count(0)
    chat.choose("More chat actions", "Kill")
    assert mission.state == "working"
    question.get_by_role("button", name="Kill").click()
    expect(chat.log).to_contain_text("The turn was stopped")

    files = [{"name": f"{n}.png", "mimeType": "image/png", "buffer": bytes(3_500_000)} for n in range(2)]
    with ui.page.expect_file_chooser() as chooser:
        chat.choose("Attach", "A file or image")
    chooser.value.set_files(files)
    expect(chat.root).to_contain_text("1.png")
    chat.box.fill("too much")
    chat.box.press("Enter")
    expect(chat.root.get_by_role("alert")).to_contain_text("8 MB at most")
    expect(chat.box).to_have_value("too much")


def test_while_a_cell_runs_events_still_arrive_and_a_message_waits_its_turn(ui, agent, tmp_path):
    mission = agent.spawn("first")
    chat = ChatView(ui.run(1, f"lab.mission({mission.id!r}).chat()"))
    expect(chat.answers).to_have_text(["Heard: first"])
    gate = str(tmp_path / "gate")
    blocked = ui.run(2, f"os.mkfifo({gate!r}); print('held'.upper(), flush=True); open({gate!r}).read();")
    expect(blocked).to_contain_text("HELD")

    mission.send("second")
    expect(chat.answers).to_have_text(["Heard: first", "Heard: second"])
    chat.box.fill("third")
    chat.box.press("Enter")
    expect(chat.root).to_contain_text("Waiting for the kernel")
    (tmp_path / "gate").write_text("")
    expect(chat.answers).to_have_text(["Heard: first", "Heard: second", "Heard: third"])
    expect(chat.root).not_to_contain_text("Waiting for the kernel")


def test_a_view_asks_again_when_its_events_lapse_and_misses_none(ui, agent):
    mission = agent.spawn("first")
    brief = "from timon_lab.notebook import bridge\nusual, bridge.LISTEN_SECONDS = bridge.LISTEN_SECONDS, 0\n"
    chat = ChatView(ui.run(1, f"{brief}lab.mission({mission.id!r}).chat()"))
    expect(chat.answers).to_have_text(["Heard: first"])
    text = mission.send(steps({"flood": 100})).wait().text
    expect(chat.answers).to_have_text(["Heard: first", text])
    expect(chat.root.locator(".timon-banner")).to_have_count(0)
    expect(ui.run(2, "bridge.LISTEN_SECONDS = usual; 6 * 7")).to_contain_text("42")


def test_multichat_and_the_missions_table_work_through_the_kernel_too(ui, agent):
    widgets = f"MultichatWidget(agents=[{agent.name!r}]), MissionsWidget(agent={agent.name!r})"
    imports = "from ipywidgets import VBox\nfrom timon_lab.notebook.mission_widgets import *\n"
    cell = ui.run(1, f"{imports}VBox([{widgets}])")
    multichat, table = ChatView(cell.locator(".timon-multichat")), TableView(cell)
    multichat.send("side by side")
    expect(multichat.answers).to_have_text("Heard: side by side")
    expect(table.rows).to_contain_text(["side by side"])


def test_polling_ends_with_the_last_view_and_with_the_widget(ui, agent):
    expect(ChatView(ui.run(1, f"widget = lab.chat({agent.name!r})\nwidget")).box).to_be_visible()
    expect(ChatView(ui.run(2, "widget")).box).to_be_visible()
    ui.expect_polls(2)
    ui.run(1, "")
    ui.expect_polls(1)
    ui.run(2, "")
    ui.expect_polls(0)

    expect(ChatView(ui.run(1, "widget")).box).to_be_visible()
    ui.expect_polls(1)
    ui.run(2, "widget.close()")
    ui.expect_polls(0)
