import hashlib
import hmac
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from tests.support.boards import close, script
from tests.support.errors import refused
from tests.support.receiver import receiving
from tests.support.triggers import ended_runs, post, send, signed
from timon_lab.daemon.automations.inbound import payload_of
from timon_lab.daemon.outside.secrets import new_secret

TODO = [{"type": "todo", "title": "Order {order.id}"}]
ORDER = {"order": {"id": 7}}


def test_a_delivery_opens_one_task_through_a_relay_at_once_and_after_a_crash(own_server):
    owner = own_server().start()
    relay = own_server(base_url="/second/", quiet=False).start()
    lab = relay.connect()
    trigger = lab.triggers.create("orders", source="webhook", actions=TODO)
    answers = list(ThreadPoolExecutor(6).map(lambda server: send(server, trigger, ORDER), [relay, owner] * 3))
    assert sorted(status for status, _ in answers) == [200] * 5 + [202]
    [run] = ended_runs(lab, "orders")
    assert {answer["run_id"] for _, answer in answers} == {run.id}
    assert post(relay, "orders", b"{}")[0] == 401
    token = lab.triggers.create("by token", auth="bearer", actions=TODO).secret
    assert post(relay, "by-token", b"", {"Authorization": f"Bearer {token}"})[0] == 202
    ended_runs(lab, "by token")

    owner.kill()
    assert send(relay, trigger, ORDER) == (200, {"run_id": run.id, "status": "repeated"})
    assert sorted(each.title for each in lab.tasks.list()) == ["Order", "Order 7"]
    relay.stop()
    files = [each for each in relay.home.parent.rglob("*") if each.is_file()]
    assert [each for each in files if trigger.secret[6:].encode() in each.read_bytes()] == []


def test_what_is_not_the_senders_or_is_too_large_starts_nothing(server, lab, name):
    trigger, body = lab.triggers.create(name, source="webhook", actions=TODO), json.dumps(ORDER).encode()
    large, deep = b'{"a": "' + b"x" * 3_000_000 + b'"}', b"[" * 100 + b"]" * 100
    attempts = [
        (401, body, signed(new_secret(), body)),
        (401, body + b" ", signed(trigger.secret, body)),
        (401, body, signed(trigger.secret, body, at=datetime.now(UTC) - timedelta(minutes=6))),
        (401, body, signed(trigger.secret, body) | {"webhook-signature": "v1,é", "webhook-timestamp": "nan"}),
        (401, body, {"Authorization": f"Bearer {server.token}"}),
        (413, large, signed(trigger.secret, large)),
        (400, deep, signed(trigger.secret, deep)),
        (400, b"{", signed(trigger.secret, b"{")),
    ]
    assert [post(server, name, *each[1:])[0] for each in attempts] == [each[0] for each in attempts]
    assert post(server, "nowhere", body)[0] == 404
    assert "not JSON" in lab.triggers.get(name).last_refusal
    lab.triggers.disable(name)
    assert send(server, trigger, ORDER)[0] == 409
    assert lab.triggers.runs(name) == []

    assert lab.triggers.update(name, enabled=True).secret is None
    assert trigger.secret not in json.dumps(server.request("timon/api/trigger/list")[1])
    rotated = lab.triggers.rotate(name)
    assert (send(server, trigger, ORDER)[0], send(server, rotated, ORDER)[0]) == (401, 202)
    assert lab.triggers.get(name).last_refusal is None


def test_github_bearer_and_open_webhooks(server, lab, name):
    opened = [{"field": "github_event", "value": "issues"}, {"field": "order.id", "value": 7}]
    secret = lab.triggers.create(name, auth="github", actions=TODO, filters=opened).secret

    def from_github(event, delivery, key=secret):
        body = urlencode({"payload": json.dumps(ORDER)}).encode()
        signature = "sha256=" + hmac.new(key.encode(), body, hashlib.sha256).hexdigest()
        headers = {"X-Hub-Signature-256": signature, "X-GitHub-Event": event, "X-GitHub-Delivery": delivery}
        status, answer = post(server, name, body, headers)
        return answer.get("status", status)

    calls = [("ping", "1"), ("push", "2"), ("issues", "3", "wrong"), ("issues", "3"), ("issues", "3")]
    assert [from_github(*each) for each in calls] == ["skipped", "skipped", 401, "accepted", "repeated"]
    details = [each.detail for each in ended_runs(lab, name, 3)]
    assert details[1:] == ["github_event is not “issues”: it is “push”.", "Order 7"]

    lab.triggers.update(name, auth="bearer", filters=[])
    once = {"Authorization": f"bearer {secret}", "Idempotency-Key": "k"}
    wrong = {"Authorization": "Bearer wrong"}
    assert [post(server, name, b"{}", each)[0] for each in (wrong, once, once)] == [401, 202, 200]

    lab.triggers.update(name, auth="none")
    from_a_page = {"Origin": "https://example.org"}
    assert [post(server, name, b"{}", each)[0] for each in (from_a_page, {}, {})] == [401, 202, 202]


@pytest.mark.parametrize(
    ("body", "kind", "payload"),
    [
        (b'\xef\xbb\xbf{"a": 1}\r\n', "application/x-www-form-urlencoded", {"a": 1}),
        (b"a=1&b=%C3%A9", "application/x-www-form-urlencoded", {"a": "1", "b": "é"}),
        (b"Disk full", "application/x-www-form-urlencoded", {"text": "Disk full"}),
        (b"[1]", "application/json", {"value": [1]}),
        (b"", "application/json", {}),
    ],
)
def test_a_body_becomes_a_payload(body, kind, payload):
    assert payload_of(body, kind) == payload


def test_a_payload_full_of_syntax_stays_data_in_every_action(server, lab, agent, name, tmp_path):
    note = (
        "{key} {{key}} ${HOME} $(touch ran) `touch ran`'; touch ran #</outside><img src=x onerror=alert(1)>"
    )
    payload = {"note": note, "key": "expanded", "path": "../a?b=c"}
    with receiving() as receiver:
        actions = [
            {
                "type": "task",
                "agent": agent.name,
                "title": "On {note}",
                "body": "{note}\n" + script(research=[close()]),
            },
            {"type": "todo", "title": "See {note}", "body": "{note}"},
            {"type": "notify", "title": name, "body": "{note}"},
            {"type": "script", "command": "cat > seen.json; echo {note}", "cwd": str(tmp_path)},
            {
                "type": "webhook",
                "url": receiver.url + "/{path}",
                "payload": {"text": "A {note}", "all": "{payload}"},
            },
        ]
        trigger = lab.triggers.create(name, source="webhook", actions=actions)
        rehearsal = lab.triggers.test(name, payload=payload)
        assert (rehearsal.actions[1]["body"], rehearsal.problems, lab.triggers.runs(name)) == (note, [], [])
        assert lab.triggers.test(name, payload={}).missing == ["note", "path"]
        send(server, trigger, payload)
        [run] = ended_runs(lab, name)
    assert run.status == "done", run.detail

    task = lab.tasks.wait(run.task_id)
    [prompt] = [part.text for part in lab.missions.transcript(task.mission_id).parts if part.kind == "user"]
    marked = "<outside>" + note.replace("</outside", "&lt;/outside") + "</outside>"
    assert (task.title, prompt.count(marked), prompt.count("$(touch")) == (f"On {note}", 2, 2)
    assert "came from a webhook" in prompt
    assert lab.tasks.get(run.actions[1].task_id).body == note
    assert next(each.body for each in lab.notifications.list() if each.title == name) == note
    told = lab.messages.receive(agent=lab.agents.main.get().name, limit=200, sender="automation")
    assert any(marked in each.text for each in told)
    lab.notifications.send(f"“{task.title}” is late", task_id=task.id)
    assert f"“On {marked}” is late" in lab.messages.receive(lab.agents.main.get().name, sender="user")[0].text
    assert (run.actions[3].output, json.loads((tmp_path / "seen.json").read_text())) == ("{note}", payload)
    assert not (tmp_path / "ran").exists()
    [(path, headers, body)] = receiver.calls.queue
    assert path == "/hook/..%2Fa%3Fb%3Dc"
    assert Webhook(trigger.signing_secret).verify(body, headers) == {"text": f"A {note}", "all": payload}


def test_a_url_that_is_a_secret_comes_from_the_vault(lab, name):
    with receiving() as receiver:
        lab.vault.put(name, receiver.url, variable=False)
        try:
            with refused("invalid", "vault"):
                lab.triggers.create(name, slug=name, actions=[{"type": "webhook", "url": receiver.url}])
            lab.triggers.create(name, slug=name, actions=[{"type": "webhook", "url": f"${{{name}}}"}])
            assert lab.triggers.execute(name, payload=ORDER).status == "done"
        finally:
            lab.vault.rm(name)
    assert [json.loads(body) for _, _, body in receiver.calls.queue] == [ORDER]
