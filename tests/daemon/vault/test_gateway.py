import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.errors import refused
from tests.support.model_server import TOKENS, Fail, Gate, Say
from tests.support.puppets import said
from tests.support.server import free_port
from timon_lab.daemon.backends.gateway.endpoint import base_url


@contextmanager
def answering(content_type, body):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as endpoint:
        threading.Thread(target=endpoint.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{endpoint.server_port}"


def stream(*deltas, end=None):
    choices = [*({"delta": {"content": each}} for each in deltas), *([{"finish_reason": end}] if end else [])]
    return "".join(f"data: {json.dumps({'choices': [each]})}\r\n\r\n" for each in choices)


def outcome(lab, agent, message="Hi"):
    return lab.missions.wait(agent.spawn(message).id)


@pytest.mark.parametrize(
    ("typed", "base"),
    [
        (" HTTP://localhost:11434 ", "http://localhost:11434/v1"),
        ("https://host.example/api/v1/chat/completions/", "https://host.example/api/v1"),
        ("http://[::1]:8000/v1/", "http://[::1]:8000/v1"),
        ("localhost:11434", None),
        ("file:///etc/hosts", None),
        ("http://host.example:port/v1", None),
        ("https://ada:password@host.example/v1", None),
        ("https://host.example/v1?key=1", None),
    ],
)
def test_an_address_is_taken_as_people_copy_it(typed, base):
    if base:
        assert base_url(typed) == base
    else:
        with refused("invalid"):
            base_url(typed)


def test_a_conversation_streams_with_its_key_and_outlives_its_session(lab, model, put, made):
    key = put("LOCAL_KEY", variable=False)
    gateway = made.gateway(model.url, secret="LOCAL_KEY")
    assert [each.id for each in lab.backends.models(gateway)] == ["small", "large"]
    assert {each.status for each in lab.backends.check(gateway)} == {"ok"}
    model.script(Say("It is red.", thought="Hm."), Say("Yes."))
    picture = {"name": "a.png", "media_type": "image/png", "data": base64.b64encode(b"png").decode()}
    mission = lab.missions.spawn(made.agent(backend=gateway).name, "What colour?", attachments=[picture])
    first = lab.missions.wait(mission.id)
    assert (first.text, first.model, first.cost_usd) == ("It is red.", "small", None)
    assert (first.input_tokens, first.cached_tokens, first.output_tokens) == TOKENS[:3]

    lab.missions.kill(mission.id)
    lab.missions.configure(mission.id, model="large", thinking="low")
    lab.missions.send(mission.id, "Sure?")
    assert lab.missions.wait(mission.id).text == "Yes."
    request = model.requests[1]
    system, asked, *rest = [each["content"] for each in request.body["messages"]]
    assert "Be brief." in system and rest == ["It is red.", "Sure?"]
    assert asked[1]["image_url"]["url"] == f"data:image/png;base64,{picture['data']}"
    assert (request.body["model"], request.body["reasoning_effort"], request.tools) == ("large", "low", [])
    assert request.headers["authorization"] == f"Bearer {key}"
    assert "thought" in [part.kind for part in lab.missions.transcript(mission.id).parts]


def test_a_stopped_answer_is_remembered_as_far_as_it_went(lab, model, made):
    model.script(Say("Once upon", Gate(), "a time"), Say("Fine."))
    mission = made.agent(backend=made.gateway(model.url)).spawn("A story")
    said(lab, mission, "upon")
    mission.stop()
    mission.send("Shorter")
    assert mission.wait().text == "Fine."
    assert model.requests[1].body["messages"][2] == {"role": "assistant", "content": "Once upon"}


def test_the_chat_says_that_a_gateway_cannot_read_an_attached_file(lab, model, made):
    agent = made.agent(backend=made.gateway(model.url))
    mission = lab.missions.spawn(agent.name, "Sum it", attachments=[{"name": "a.csv", "data": "MQ=="}])
    lab.missions.wait(mission.id)
    [notice] = [part for part in lab.missions.transcript(mission.id).parts if part.kind == "notice"]
    assert "cannot read attached files" in notice.text


def test_an_http_error_is_never_an_answer(lab, model, made):
    agent = made.agent(backend=made.gateway(model.url))
    for status, reason in {401: "not_signed_in", 429: "usage_limit", 500: "model_error"}.items():
        model.script(Fail(status, "its own words"))
        turn = outcome(lab, agent)
        assert (turn.reason, turn.text) == (reason, "") and "its own words" in turn.detail
        assert "does not have this message" in turn.detail


@pytest.mark.parametrize(
    ("content_type", "body", "text", "detail"),
    [
        ("application/json", '{"choices": [{"message": {"content": "Whole."}}]}', "Whole.", None),
        ("text/event-stream", ": ping\n\n" + stream("\ud83d", "\ude00", end="stop"), "😀", None),
        ("text/event-stream", stream("Half"), "Half", "before it was complete"),
        ("text/event-stream", stream("Long", end="length"), "Long", "cut off"),
        ("text/event-stream", 'data: {"error": {"message": "Out of memory"}}\n\n', "", "Out of memory"),
        ("text/html", "<h1>Welcome</h1>", "", "OpenAI-compatible"),
    ],
    ids=["unstreamed", "split character", "broken off", "too long", "error in the stream", "web page"],
)
def test_endpoints_answer_in_many_ways(lab, made, content_type, body, text, detail):
    with answering(content_type, body) as url:
        turn = outcome(lab, made.agent(backend=made.gateway(url, models=["any"])))
    assert (turn.text, turn.reason) == (text, detail and "model_error")
    assert (detail or "") in (turn.detail or "")


def test_a_gateway_that_cannot_work_is_not_added(lab, model):
    with refused("unavailable", "cannot be reached.*--models"):
        lab.backends.add_gateway("unreached", f"http://127.0.0.1:{free_port()}")
    with refused("not_found", "timon vault put"):
        lab.backends.add_gateway("unreached", model.url, secret="NO_SUCH_KEY")
    with refused("conflict"):
        lab.backends.add_gateway("claude", model.url)
    assert "unreached" not in [each.name for each in lab.backends.list()]
