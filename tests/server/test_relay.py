"""A second server on a home passes calls on to the owner, and takes over when the owner stops."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest

from tests.daemon.store.test_history import ENDLESS
from tests.server.test_mcp import listed, token_of
from tests.server.test_routes import PATHS, listen
from tests.support.accounts import account_on
from tests.support.errors import refused
from tests.support.plugin_folders import write_plugin
from tests.support.puppets import puppet_agent
from tests.support.server import Server, free_port, until
from timon_lab.home import Home


def unlike_the_owner(folder, name):
    """With a base URL, a root and a token of its own, and proxy variables that lead nowhere."""
    nowhere = f"http://127.0.0.1:{free_port()}"
    server = Server(
        folder, base_url=f"/{name}/", env=dict.fromkeys(("http_proxy", "ALL_PROXY"), nowhere), plain=True
    )
    server.token = server.env["JUPYTER_TOKEN"] = f"secret-of-{name}"
    server.root = server.root.with_name(name)
    server.root.mkdir()
    return server


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    patient = ["--TimonLab.query_seconds=3000"]
    with Server(tmp_path_factory.mktemp("relay"), base_url="/user/ada/", args=patient) as running:
        yield running


@pytest.fixture(scope="module")
def relay(owner):
    with unlike_the_owner(owner.home.parent, "second") as running:
        yield running


@pytest.fixture(scope="module")
def agent(owner, relay):
    return puppet_agent(relay.connect(), relay.root, denied_tools=["mcp__timon__agent_get"])


def calls_between(relay, owner):
    connections = psutil.Process(relay.process.pid).net_connections()
    return sum(each.status == "ESTABLISHED" and each.raddr.port == owner.port for each in connections)


def begin(server, path, body, token=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    headers = {"Authorization": f"Bearer {token or server.token}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"
    connection.request("POST", urlsplit(server.url).path + path, json.dumps(body), headers)
    return connection


def test_operations_reach_the_owner_and_the_root_is_that_of_the_server_called(owner, relay, agent):
    there, here = owner.connect().daemon.status(), relay.connect().daemon.status()
    assert (there.pid, there.root_dir) == (owner.process.pid, str(owner.root))
    assert (here.pid, here.root_dir) == (owner.process.pid, str(relay.root))
    reply = agent.run("hello")
    assert owner.connect().mission(reply.mission_id).wait().text == "Heard: hello"
    query = f"timon/api/history/query?query=select+?,?&params=a+%26&params=%C3%A9&token={relay.token}"
    assert relay.request(query, token=None)[1]["rows"] == [["a &", "é"]]
    assert relay.request("timon/api/openapi.json")[1]["servers"] == [{"url": "/second/timon/api"}]


def test_a_plugins_route_is_served_by_the_owner_as_whoever_called(owner, relay, tmp_path):
    who = "@ctx.route(read_only=True)\ndef who(greeting: str):\n    return [greeting, ctx.caller.account]"
    relay.connect().plugins.install(write_plugin(tmp_path / "desk", who))
    viewer, token, _ = account_on(owner, "viewer")
    assert relay.request("timon/plugins/desk/who", {"greeting": "é"}) == (200, ["é", "user"])
    assert relay.request("timon/plugins/desk/who?greeting=hi", token=token) == (200, ["hi", viewer])
    assert relay.request("timon/plugins/desk/nothing")[0] == 404
    relay.connect().plugins.remove("desk")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("agent/get", b"{", 400),
        ("agent/get?name=nobody&token=secret-of-second", None, 404),
        ("agent/delete?name=nobody", None, 405),
        ("%2E%2E/%2E%2E/api/status", None, 404),
        ("daemon/stop", b"{}", 409),
    ],
)
def test_refusals_come_back_as_the_owner_gave_them(owner, relay, path, body, status):
    answer = relay.request(f"timon/api/{path}", body)
    assert relay.token not in owner.log.read_text()
    assert answer == (status, owner.request(f"timon/api/{path.partition('&')[0]}", body)[1])


def test_large_bodies_and_binary_results_pass_whole(relay):
    lab = relay.connect()
    assert lab.sql("select length(?) as n", ["x" * 31_000_000]).n[0] == 31_000_000
    assert lab.sql("from range(3000000)").range.sum() == 3_000_000 * 2_999_999 // 2
    with refused("quota", "32 MB"):
        lab.sql("select ?", ["x" * 32_000_000])


def test_no_route_answers_a_stranger_or_the_owners_jupyter_token(owner, relay):
    paths = [*PATHS[:2], *PATHS[-5:]]
    asked = [(path, body) for path in paths for body in (None, b"{}")]
    for token in (None, "timon-wrong", owner.token):
        assert {relay.request(*each, token=token)[0] for each in asked} <= {401, 403}


def test_an_agent_stays_an_agent_and_only_the_homes_token_vouches_for_a_login(owner, relay, agent):
    token, claim = token_of(agent), {"Timon-Relay": json.dumps({"root_dir": "/", "account": "grace"})}
    identity = relay.request("timon/api/whoami", token=token)[1]
    assert (identity["kind"], identity["name"]) == ("agent", agent.name)
    assert relay.request("timon/api/mcp/token", {}, token=token)[0] == 403
    assert relay.request("timon/api/daemon/status", token=token)[1]["root_dir"] == str(relay.root)
    assert relay.request("timon/api/openapi.json", token=token)[0] == 200

    for each in (token, relay.connect().mcp.token().token):
        assert owner.request("timon/api/whoami", token=each, headers=claim)[0] == 403
    homes = Home(owner.home).read_address().token
    assert owner.request("timon/api/whoami", token=homes, headers=claim)[1]["account"] == "grace"
    assert owner.request("timon/api/whoami", token=homes, headers={"Timon-Relay": "[]"})[0] == 400
    assert relay.request("timon/api/whoami", token=homes, headers=claim)[0] == 421


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_mcp_offers_each_caller_its_own_tools(relay, agent, options):
    def tools(token):
        return {tool.name for tool in listed(f"{relay.url}timon/mcp/timon", token, **options)}

    agents, persons = tools(token_of(agent)), tools(relay.connect().mcp.token().token)
    assert "agent_list" in agents
    assert {"agent_get", "history_query"} <= persons - agents


def test_many_long_polls_wait_at_once_and_the_event_socket_hears_too(owner, relay, agent):
    lab, socket = relay.connect(), listen(relay)
    cursor = json.loads(socket.recv())["cursor"]
    with ThreadPoolExecutor(25) as pool:
        polls = [pool.submit(lab.missions.events, after=cursor) for _ in range(25)]
        until(lambda: calls_between(relay, owner) == 26, "every poll to reach the owner")
        lab.agents.update(agent.name, role="changed")
    assert {poll.result().events[0].topic for poll in polls} == {"agents"}
    assert json.loads(socket.recv())["events"][0]["topic"] == "agents"
    socket.close()
    until(lambda: calls_between(relay, owner) == 0, "the socket's poll to end with it", timeout=20)


def test_a_caller_that_hangs_up_stops_its_query_on_the_owner(owner, relay):
    call = {"name": "history_query", "arguments": {"query": ENDLESS}}
    tool_call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    token = relay.connect().mcp.token().token
    for request in [("timon/api/history/arrow", {"query": ENDLESS}), ("timon/mcp/timon", tool_call, token)]:
        # As many as can run at once: the last query is answered only if these are stopped.
        connections = [begin(relay, *request) for _ in range(3)]
        if request[-1] == token:
            assert [each.getresponse().status for each in connections] == [200] * 3
        else:
            until(lambda: calls_between(relay, owner) == 3, "the queries to reach the owner")
        for each in connections:
            each.close()
        assert relay.connect().sql("select 1 as x").x[0] == 1
    assert "Traceback" not in relay.log.read_text()


def test_callers_carry_on_through_a_crash_and_then_a_stop(tmp_path):
    with (
        Server(tmp_path) as first,
        unlike_the_owner(tmp_path, "b") as second,
        unlike_the_owner(tmp_path, "c") as third,
    ):
        agent, socket = puppet_agent(second.connect(), second.root), listen(third)
        socket.recv()
        psutil.Process(first.process.pid).suspend()
        read = begin(second, "timon/api/agent/list", {})
        write = begin(second, "timon/api/agent/delete", {"name": agent.name})
        until(lambda: calls_between(second, first) == 2, "both calls to reach the owner")
        first.kill()

        pids = {each.connect().daemon.status().pid for each in (second, third)}
        assert [each["name"] for each in json.load(read.getresponse())] == ["_main", agent.name]
        assert "may or may not" in json.load(write.getresponse())["error"]["message"]
        until(lambda: json.loads(socket.recv())["reset"], "the socket to tell of the new owner")
        socket.close()

        heir, last = (second, third) if pids == {second.process.pid} else (third, second)
        assert pids == {heir.process.pid}
        lab = last.connect()
        mission = lab.agent(agent.name).spawn("before")
        mission.wait()
        heir.process.terminate()
        # Every one of these is answered, whichever server has the home at that moment.
        until(lambda: lab.daemon.status().pid == last.process.pid, "the last server to take over")
        assert mission.send("after").wait().text == "Heard: after"
