import duckdb
import pytest
from playwright.sync_api import expect

from tests.browser.lab_page import ChatView
from tests.browser.test_appearance import STICKING_OUT
from tests.support.puppets import puppet_agent, shell, steps
from tests.support.server import Server
from timon_lab.daemon.store.migrations import migrate
from timon_lab.home import Home

OLD = 1100
# Ten at a time start in the same instant, so pages must not rely on the time alone.
PAST = f"""
INSERT INTO store.agents VALUES ('a', 'retired', 'user', '{{}}', now(), now());
INSERT INTO store.missions BY NAME
SELECT printf('m%04d', n) AS id, 'a' AS agent_id, printf('Old <b>%04d</b>', n) AS title, 'turn_done' AS state,
    'demo' AS backend, '/' AS cwd, 'ask' AS permission_mode, 'user' AS owner, 'user' AS started_by,
    'cli' AS origin, 1 AS turn, 0 AS open_requests, if(n % 100 = 0, 'shop', NULL) AS project,
    if(n % 200 = 0, 0.5, NULL) AS cost_usd,
    TIMESTAMPTZ '2020-01-01 12:00:00Z' + to_days((n // 10)::INT) AS started_at, started_at AS updated_at
FROM range({OLD}) numbers(n)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("missions"))
    database = Home.locate(server.home).database
    database.parent.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(database) as connection:
        migrate(connection)
        connection.execute(PAST)
    with server:
        puppet_agent(server.connect(), server.root, "resident")
        yield server


@pytest.fixture(scope="module")
def lab(server):
    return server.connect()


class TableView:
    def __init__(self, root):
        self.root = root
        self.grid = root.get_by_role("grid")
        self.rows = root.get_by_role("rowgroup").get_by_role("row")
        self.selected = root.get_by_role("row", selected=True)
        self.search = root.get_by_label("Search missions")
        self.totals = root.get_by_role("group", name="Totals")

    def filter(self, label):
        return self.root.get_by_role("search").get_by_label(label, exact=True)


@pytest.fixture
def table(ui):
    ui.command("timon:show-missions", filters={})
    return TableView(ui.page.locator("#timon-missions"))


def exported(ui, action):
    with ui.page.expect_download() as download:
        action()
    return download.value.path().read_text()


def test_the_keyboard_reaches_the_oldest_of_many_missions_and_few_are_drawn(ui, lab):
    ui.page.locator(".jp-LauncherCard", has_text="Missions").click()
    table = TableView(ui.page.locator("#timon-missions"))
    table.filter("Agent").select_option("retired")
    expect(table.totals).to_contain_text("1,100 missions")
    expect(table.totals).to_contain_text("$3.00 (unknown for 1,094)")
    expect(table.grid).to_have_attribute("aria-busy", "false")
    expect(table.rows.first).to_contain_text(f"Old <b>{OLD - 1:04}</b>")
    for last in range(OLD - 200, -200, -200):
        table.grid.press("End")
        expect(table.selected).to_contain_text(f"Old <b>{max(last, 0):04}</b>")
        if last > 0:
            expect(table.rows.filter(has_text=f"{last - 1:04}")).to_be_attached()
    expect(table.selected).to_be_in_viewport()
    expect(table.selected).to_have_attribute("aria-rowindex", str(OLD + 1))
    assert table.rows.count() < 60


def test_filters_and_search_narrow_the_table_and_outlive_a_reload(ui, table):
    table.filter("Project").select_option("shop")
    expect(table.rows).to_have_count(11)
    table.filter("Started").select_option("Dates")
    table.filter("To").fill("2020-01-25")
    expect(table.rows.locator("[data-column=Cost]")).to_have_text(["$0.50", "unknown", "$0.50"])
    table.search.fill("old <B>01")
    expect(table.rows).to_have_count(1)

    ui.reload_once_saved("old <B>01")
    expect(table.rows).to_contain_text(["Old <b>0100</b>"])
    expect(table.totals).to_contain_text("Cost unknown")
    table.search.fill("%")
    expect(table.root).to_contain_text("No mission matches")
    ui.command("timon:clear-mission-filters")
    expect(table.filter("Project")).to_have_value("")
    expect(table.rows.first).to_be_visible()

    ui.resize_panel(950)
    assert table.root.bounding_box()["width"] < 270
    assert table.root.evaluate(STICKING_OUT) == []
    ui.resize_panel(250)


def test_a_mission_comes_and_goes_live_and_is_stopped_opened_and_exported(ui, table, agent, lab):
    table.filter("State").select_option("Working")
    expect(table.root).to_contain_text("No mission matches")
    mission = agent.spawn(steps({"say": "On it"}, {"hold": "cancel"}))
    expect(table.totals).to_contain_text("1 mission, 1 running")
    table.rows.get_by_role("button", name="Stop").click()
    expect(table.root).to_contain_text("No mission matches")

    table.filter("State").select_option("Interrupted")
    expect(table.selected.get_by_role("img", name="Stopped")).to_be_visible()
    markdown = lab.missions.export(mission.id).text
    assert exported(ui, lambda: ui.command("timon:export-mission")) == markdown
    table.grid.press("Enter")
    chat = ChatView(ui.page.locator(".timon-tab .timon-chat"))
    assert exported(ui, lambda: chat.choose("More chat actions", "Export as Markdown")) == markdown
    ui.command("application:close")


def test_a_maps_missions_are_in_the_table_and_in_the_panel_only_while_they_ask(ui, table, agent, lab):
    agent.spawn("by hand").wait()
    ui.command("timon:show-agents")
    listed = ui.panel.get_by_role("region", name=agent.name).locator(".timon-list-item")
    mapped = [lab.missions.spawn(agent.name, steps(shell(name)), origin="map") for name in ("one", "two")]
    ui.button("All missions").click()
    table.filter("Origin").select_option("map")
    expect(table.rows.get_by_role("img", name="Waiting for an answer")).to_have_count(2)
    for mission, name in zip(mapped, ("one", "two"), strict=True):
        expect(listed).to_have_count(2)
        expect(listed.first).to_contain_text(name)
        lab.missions.stop(mission.id)
    expect(listed).to_contain_text(["by hand"])
    expect(listed).to_have_count(1)


def test_the_widgets_share_their_traits_with_python(ui, new_agent, lab):
    one, other = new_agent().name, new_agent().name
    ui.open_notebook(
        "from ipywidgets import Label, VBox, dlink\n"
        "from timon_lab.notebook.mission_widgets import *\n"
        f"table, multi, seen = MissionsWidget(project='shop'), MultichatWidget(agents=[{one!r}]), Label()\n"
        "def show(_): seen.value = f'{table.search}|{table.mission_id}|{multi.mission_ids}'\n"
        "table.observe(show); multi.observe(show)\n"
        "VBox([seen, table, multi])",
        f"table.project = table.search = ''; table.agent = 'retired'; multi.agents = [{one!r}, {other!r}]\n"
        "len({mission.id for mission in table.missions()})",
    )
    ui.command("notebook:run-cell")
    table, seen = TableView(ui.cells.first), ui.cells.first.locator(".widget-label")
    table.search.fill("0300")
    expect(table.rows).to_have_count(1)
    table.rows.click()
    multichat = ChatView(ui.cells.first.locator(".timon-multichat"))
    multichat.send("hello")
    expect(multichat.answers).to_have_text("Heard: hello")
    expect(seen).to_have_text(f"0300|m0300|{ {one: lab.missions.list(agent=one)[0].id} }")

    ui.command("notebook:move-cursor-down")
    ui.command("notebook:run-cell")
    expect(ui.cells.last.locator(".jp-OutputArea-output")).to_have_text(str(OLD))
    expect(table.totals).to_contain_text("1,100 missions")
    expect(multichat.root.locator(".timon-column")).to_have_count(2)
    expect(multichat.answers).to_have_text("Heard: hello")
