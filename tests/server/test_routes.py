import json

import pytest
import websocket

from tests.support.puppets import steps
from timon_lab.daemon.wiring import OPERATIONS

PATHS = [
    *("timon/api/" + each.name.replace(".", "/") for each in OPERATIONS),
    *(
        "timon/api/openapi.json",
        "timon/api/events",
        "timon/api/unknown",
        "timon/mcp/timon",
        "timon/mcp/timon_ask",
        "timon/mcp/attached",
        "timon/plugins/any/route",
        "timon/oauth/0123/callback",
    ),
]


def listen(server, query="", **options):
    options.setdefault("header", {"Authorization": f"token {server.token}"})
    return websocket.create_connection(f"ws{server.url[4:]}timon/api/events{query}", timeout=60, **options)


@pytest.mark.parametrize("token", [None, "wrong", "timon-wrong"])
def test_no_route_answers_a_stranger(server, token):
    statuses = {
        (path, body): server.request(path, body, token=token)[0] for path in PATHS for body in (None, b"{}")
    }
    assert {key: status for key, status in statuses.items() if status not in (401, 403)} == {}


def test_the_event_socket_refuses_a_stranger(server):
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        listen(server, header={})


def test_a_login_cookie_alone_does_not_let_another_site_in(server):
    signed_in = listen(server)
    cookie = signed_in.getheaders()["set-cookie"].partition(";")[0]
    signed_in.close()
    assert server.request("timon/api/whoami", token=None, headers={"Cookie": cookie})[0] == 200
    assert (
        server.request("timon/api/mission/stop_all", b"{}", token=None, headers={"Cookie": cookie})[0] == 403
    )
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        listen(server, header={}, cookie=cookie, origin="https://elsewhere.example")


def test_reads_take_get_and_writes_do_not(server, agent):
    assert server.request(f"timon/api/agent/get?name={agent.name}")[1]["name"] == agent.name
    assert server.request("timon/api/history/query?query=select+?+as+x&params=a")[1]["rows"] == [["a"]]
    assert server.request(f"timon/api/agent/delete?name={agent.name}")[0] == 405
    assert agent.info()


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("agent/get", b"{", 400, "invalid"),
        ("agent/get", b"[]", 400, "invalid"),
        ("agent/get", b'{"name": "\\ud800"}', 400, "invalid"),
        ("agent/get", b'{"name": 3}', 400, "invalid"),
        ("agent/get", b"[" * 100_000, 400, "invalid"),
        ("agent/get", b'{"name": "<b>"}', 404, "not_found"),
        ("agent/create", b'{"name": "nul", "cwd": "/a\\u0000"}', 400, "invalid"),
        ("agent/create", b'{"name": "long", "cwd": "/%s"}' % (b"a" * 300), 400, "invalid"),
        ("mission/transcript", b'{"mission_id": "../x"}', 404, "not_found"),
        ("nothing/here", b"{}", 404, "not_found"),
        ("daemon/stop", b"{}", 409, "conflict"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_requests_get_a_coded_error(server, path, body, status, code):
    answer = server.request(f"timon/api/{path}", body)
    assert (answer[0], answer[1]["error"]["code"]) == (status, code)


def test_the_openapi_document_has_every_operation_under_the_base_url(server):
    document = server.request("timon/api/openapi.json")[1]
    assert document["servers"] == [{"url": "/user/ada/timon/api"}]
    assert [path["post"]["operationId"] for path in document["paths"].values()] == [
        each.name for each in OPERATIONS
    ]


def test_only_deltas_travel_and_a_client_resumes_where_it_left_off(server, agent):
    first = listen(server)
    hello = json.loads(first.recv())
    first.close()
    reply = agent.run(steps({"flood": 3000}))
    second = listen(server, f"?after={hello['cursor']}")
    raw = second.recv()
    second.close()
    batch = json.loads(raw)
    own = [event for event in batch["events"] if event.get("mission_id") == reply.mission_id]
    assert (hello["reset"], batch["reset"]) == (True, False)
    assert "".join(event["text"] for event in own if event["type"] == "delta") == reply.text
    assert raw.count("chunk 000000") == 1
    assert own[-1]["mission"]["state"] == "turn_done"
