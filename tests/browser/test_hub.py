"""On a real JupyterHub. The tests share one Hub and three servers, and start again any that is stopped."""

import json
import os
import uuid
from pathlib import Path

import duckdb
import nbformat
import psutil
import pytest
from playwright.sync_api import expect

import timon_lab
from tests.browser.board_page import BoardView
from tests.browser.hub_page import HubPages
from tests.browser.lab_page import ChatView
from tests.daemon.notebooks.desk import Worker
from tests.support.boards import close, script
from tests.support.errors import refused
from tests.support.guarded_server import GuardedServer, consent
from tests.support.hub import Hub, HubServer
from tests.support.processes import alive
from tests.support.puppets import call, puppet_agent, said, shell, steps
from tests.support.server import TIMON, until
from timon_lab.home import Home

# For the proxy, which is fetched with the CLIs.
pytestmark = [pytest.mark.real_cli, pytest.mark.timeout(400)]

ZOE = "zoë o'neil+lab@example.org"
IDLE_SECONDS = 7
LEAP_DAY = "0 9 29 2 *"
TODO = [{"type": "todo", "title": "Look into it"}]


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub"), users=[ZOE, "ada", "bob", "vera"], admins=["grace"]) as running:
        yield running


@pytest.fixture
def servers(hub):
    """Zoë's own, a named one of Bob's, and the collaboration account's."""
    three = HubServer(hub, ZOE), HubServer(hub, "bob", "churn"), HubServer(hub, "analytics")
    for each in three:
        each.spawn()
    return [each.ready() for each in three]


@pytest.fixture(scope="module")
def pages(browser):
    yield (made := HubPages(browser))
    made.close()


def hire(server, **settings):
    return puppet_agent(server.connect(), server.root, **settings)


def test_two_users_chat_at_once_and_nothing_of_one_reaches_the_other(hub, servers, pages, tmp_path):
    zoe, bob, _ = servers
    agents = [hire(each, permission_mode="bypass") for each in (zoe, bob)]
    uis = pages.on(zoe, bob)
    chats = [ui.new_chat(agent.name) for ui, agent in zip(uis, agents, strict=True)]
    for chat, word in zip(chats, ("zebra", "bison"), strict=True):
        os.mkfifo(tmp_path / word)
        chat.send(steps({"say": word}, {"hold": str(tmp_path / word)}, call("agent_list")))
    for chat, word in zip(chats, ("zebra", "bison"), strict=True):
        expect(chat.answers).to_have_text(word)
    assert [each.connect().daemon.status().running_turns for each in (zoe, bob)] == [1, 1]
    for word in ("zebra", "bison"):
        (tmp_path / word).write_text("Go on.")

    for chat, own, others in zip(chats, agents, reversed(agents), strict=True):
        expect(chat.finished_turns).to_have_count(1)
        expect(chat.answers.last).to_contain_text(own.name)
        expect(chat.answers.last).not_to_contain_text(others.name)
    heard = "select count(*) as n from messages where role = 'agent' and contains(text, ?)"
    counts = [it.connect().sql(heard, [word]).n[0] for it in (zoe, bob) for word in ("zebra", "bison")]
    assert counts == [1, 0, 0, 1]

    ours, theirs = zoe.connect().daemon.status(), bob.connect().daemon.status()
    assert (ours.home, theirs.home) == (f"{zoe.root}/.timon", f"{bob.root}/.timon-servers/churn")
    assert [Path(each.home).stat().st_mode & 0o777 for each in (ours, theirs)] == [0o700, 0o700]
    for home in (ours.home, theirs.home):
        with refused("invalid", "or reach any file"):
            zoe.connect().sql("select * from read_text(?)", [f"{home}/.daemon.json"])

    assert bob.visited_by(ZOE).request("timon/api/agent/list")[0] == 403
    assert zoe.visited_by("bob").request("timon/api/agent/list")[0] == 403
    variables = json.loads(agents[0].run(steps({"report": "environment"})).text)
    assert psutil.Process(ours.pid).environ()["JUPYTERHUB_API_TOKEN"] not in str(variables)
    agents[0].run(steps({"shell": f"printf %s $TIMON_TOKEN > {tmp_path}/token"}))

    def tokens_unknown_to_the_hub():
        return hub.log.read_text().count("403 GET /hub/api/user ")

    before = tokens_unknown_to_the_hub()
    for token in ((tmp_path / "token").read_text(), Home(Path(ours.home)).read_address().token):
        assert zoe.request("timon/api/whoami", token=token)[0] == 200
        assert bob.request("timon/api/whoami", token=token)[0] == 401
        assert bob.request("timon/mcp/timon", {}, token=token)[0] == 401
        assert zoe.request("api/contents", token=token)[0] == 403
        assert zoe.request("timon/mistyped", token=token)[0] == 404
    # The Hub is asked about any other token, and logs it.
    assert zoe.request("timon/api/whoami", token=uuid.uuid4().hex)[0] == 403
    assert until(lambda: tokens_unknown_to_the_hub() - before, "the Hub's log") == 1


def test_kernels_terminals_and_those_outside_reach_the_server_of_a_user_with_any_name(hub, servers, pages):
    zoe = servers[0]
    lab, agent, [ui] = zoe.connect(), hire(zoe, permission_mode="bypass"), pages.on(zoe)
    peek = "import os\nprint('JUPYTERHUB_API_TOKEN' in os.environ)"
    path = ui.open_notebook(peek, f"import timon_lab\ntimon_lab.connect().chat({agent.name!r})")
    ui.run_all()
    widget = ChatView(ui.cells.last)
    widget.send("Hello")
    expect(widget.answers).to_have_text("Heard: Hello")
    expect(ui.cells.first.locator(".jp-OutputArea")).to_have_text("True")
    first = nbformat.read(path, 4).cells[0].id
    assert Worker(lab, agent, path)("run", cell=first)["output"] == "False"

    ui.page.evaluate(
        """async command => {
            const terminal = await jupyterapp.serviceManager.terminals.startNew();
            terminal.send({ type: 'stdin', content: [command] });
        }""",
        f"{TIMON} list > agents.txt; exit\r",
    )
    listed = zoe.root / "agents.txt"
    until(lambda: listed.exists() and agent.name in listed.read_text(), "the terminal's command")
    assert agent.name in zoe.cli("list", url=f"{hub.url}user/{ZOE}").stdout

    trigger = lab.triggers.create("orders", auth="bearer", actions=TODO, exist_ok=False)
    try:
        assert trigger.url == f"{zoe.url}timon/hooks/orders"
        assert zoe.request("timon/hooks/orders", {}, token=trigger.secret)[0] == 202
    finally:
        lab.triggers.remove("orders")
    # Also for one who calls from inside the server.
    access = timon_lab.connect(zoe.root / ".timon").mcp.token()
    assert access.url == f"{zoe.url}timon/mcp/timon"
    asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "agent_list"}}
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    assert agent.name in str(zoe.request("timon/mcp/timon", asked, token=access.token, headers=headers))
    with GuardedServer() as guarded:
        lab.servers.add("notes", url=guarded.url)
        come_back = consent(lab.servers.sign_in("notes").url)
        assert come_back.startswith(f"{zoe.url}timon/oauth/")
        tab = ui.page.context.new_page()
        tab.goto(come_back)
        expect(tab.get_by_role("heading")).to_have_text("Signed in to notes")
        tab.close()
        lab.servers.remove("notes")


def test_a_team_sees_one_live_board_and_each_has_the_rights_of_their_group(hub, servers, pages):
    _, bobs, team = servers
    visits = [team.visited_by(name) for name in ("ada", "bob", "vera")]
    admin, developer, viewer = [each.connect() for each in visits]
    rights = {each.visitor: each.connect().whoami() for each in (*visits, team, team.visited_by("grace"))}
    assert {name: (each.account, each.superadmin) for name, each in rights.items()} == {
        **{name: (name, False) for name in ("ada", "bob", "vera")},
        "analytics": ("user", True),
        "grace": ("grace", True),
    }
    assert [admin.accounts.get(it.visitor).bundle for it in visits] == ["admin", "developer", "viewer"]
    assert team.visited_by(ZOE).request("timon/api/whoami")[0] == 403

    admin.projects.create("mill", folder=team.root, autonomy="edit")
    analyst = puppet_agent(admin, team.root, "mill.analyst", project="mill", role="researcher").name
    uis = pages.on(*visits)
    boards = [BoardView(ui.page) for ui in uis]
    for ui, board in zip(uis, boards, strict=True):
        ui.command("timon:show-board", target={"project": "mill"})
        expect(board.root).to_contain_text("mill has no task yet")
    developer.tasks.add("Order rye", project="mill", type="todo")
    body = script(research=[shell("make report"), close()])
    task = admin.tasks.add("Count sacks", body=body, project="mill", type="research", assignee=analyst)
    for board in boards:
        expect(board.card("Order rye")).to_be_visible()
        expect(board.card("Count sacks", "running")).to_be_visible()
    with refused("forbidden", "kanban:write"):
        viewer.tasks.add("Mine", project="mill", type="todo")

    [card] = until(admin.requests.list, "the card")
    for board, whom in zip(boards, ("you", "ada", "ada"), strict=True):
        expect(board.card("Count sacks")).to_contain_text(f"Waits for {whom}")
    for lacking in (developer, viewer):
        with refused("forbidden"):
            lacking.requests.answer(card.id, "allow_always")
    chats = [ui.open_chat(analyst) for ui in uis]
    for chat in chats[1:]:
        expect(chat.card).to_contain_text("make report")
        expect(chat.button("Always allow")).to_be_disabled()
    boards[1].card("Count sacks").click()
    attach = boards[1].drawer.button("Attach a file…")
    expect(attach).to_be_disabled()
    expect(attach).to_have_attribute("title", "This belongs to ada, so it needs the right others:manage.")
    chats[0].button("Always allow").click()
    for board in boards:
        expect(board.card("Count sacks", "done")).to_be_visible()
    assert admin.tasks.get(task.id).status == "done"
    assert [each.account for each in admin.permissions.list()] == ["ada"]
    pages.close(team)

    # A share, as its owner makes it. The guest's groups count there too.
    hub.api("shares/bob/churn", {"user": "vera"}, token=bobs.token)
    guest = bobs.visited_by("vera").connect()
    assert (guest.whoami().account, bobs.connect().accounts.get("vera").bundle) == ("vera", "viewer")
    assert guest.daemon.status().home.endswith("churn")


def test_the_culler_spares_work_and_routines_and_stops_a_server_that_only_waits(hub, servers, pages):
    working, idle, scheduled = servers
    turn = hire(working).spawn(steps({"say": "Busy."}, {"hold": "cancel"}))
    said(working.connect(), turn, "Busy.")
    scheduled.connect().routines.create("Leap", agent=hire(scheduled).name, prompt="Report.", cron=LEAP_DAY)
    pages.close(working, scheduled)

    lab, agent, [ui] = idle.connect(), hire(idle), pages.on(idle)
    lab.routines.create("Off", agent=agent.name, prompt="Report.", cron=LEAP_DAY, enabled=False)
    ui.command("timon:show-routines")
    expect(ui.page.locator("#timon-routines").get_by_role("note")).to_contain_text(
        "A stopped server runs nothing."
    )
    chat = ui.new_chat(agent.name)
    chat.send(steps({"shell": "setsid sleep 600 >/dev/null 2>&1 & echo $!"}, shell("make clean")))
    expect(chat.card).to_contain_text("make clean")
    status = lab.daemon.status()
    processes = [status.pid, *(each.pid for each in psutil.Process(status.pid).children(recursive=True))]
    processes.append(int(chat.answers.first.inner_text()))
    assert len(processes) >= 3 and all(map(alive, processes))
    # JupyterLab's own polls count as activity until its tab is hidden. Timon's calls still go through.
    ui.page.route(lambda url: "/timon/" not in url, lambda route: route.abort())

    with hub.culling(IDLE_SECONDS):
        expect(ui.panel).to_contain_text("JupyterHub has stopped this server.")
        until(lambda: idle.standing() is None, "the Hub to see the end")
    # Nothing has called these two for longer than the one that was stopped.
    assert working.standing()["ready"] and scheduled.standing()["ready"]
    assert turn.state == "working"
    assert not any(map(alive, processes))
    with duckdb.connect(Home(Path(status.home)).database, read_only=True) as database:
        ends = database.execute("select state, reason from missions where agent = ?", [agent.name])
        assert ends.fetchall() == [("interrupted", "restart")]
    with refused("unavailable", "Start it on the Hub's home page"):
        lab.agents.list()
    pages.close(idle)
    turn.kill()
