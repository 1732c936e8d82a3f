"""The kernel's side of a widget that has no server, with this test as the page."""

import json
from queue import SimpleQueue

import pytest

from timon_lab.client.transport import Route
from timon_lab.home import Home
from timon_lab.notebook import bridge


class Page:
    def __init__(self, home):
        self._heard = SimpleQueue()
        self._bridge = bridge.KernelBridge(Route(Home(home)), lambda *message: self._heard.put(message))

    def send(self, *buffers, **message):
        self._bridge.receive({"id": "1", **message}, buffers)
        assert self.hear() == ({"kind": "taken", "id": "1"}, [])

    def hear(self):
        return self._heard.get(timeout=60)

    def call(self, path, body):
        self.send(body, kind="call", path=path)
        message, [answer] = self.hear()
        return message["status"], answer


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("timon/api/agent/get", b'{"name": "nobody"}', 404, "not_found"),
        ("timon/api/agent/get", b"{", 400, "invalid"),
        ("timon/api/agent/get", b"[]", 400, "invalid"),
        ("timon/api/../../api/status", b"{}", 400, "invalid"),
    ],
)
def test_a_call_that_fails_is_answered_as_the_server_would(server, path, body, status, code):
    answer = Page(server.home).call(path, body)
    assert (answer[0], json.loads(answer[1])["error"]["code"]) == (status, code)


def test_events_lapse_for_a_page_that_vanished_without_a_word(server, monkeypatch):
    monkeypatch.setattr(bridge, "LISTEN_SECONDS", 0.2)
    page = Page(server.home)
    page.send(kind="listen", after=None)
    kinds = iter(lambda: page.hear()[0]["kind"], "lapsed")
    assert set(kinds) == {"events"}


def test_a_page_that_reconnects_does_not_start_a_daemon_that_was_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("timon_lab.client.discovery.SUCCESSION_SECONDS", 0)
    page = Page(tmp_path / "home")
    page.send(kind="listen", after=1)
    assert page.hear()[0]["kind"] == "lost"
    status, answer = page.call("timon/api/whoami", b"{}")
    assert (status, b"timon daemon start" in answer) == (503, True)
    assert not (tmp_path / "home").exists()
