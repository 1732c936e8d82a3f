"""Reading what any ACP program sends."""

from pathlib import Path

import pytest

from tests.support.puppets import shell, steps
from timon_lab.client.replies import TurnInterrupted
from timon_lab.daemon.backends.acp.calls import AcpCall, standard_call
from timon_lab.daemon.backends.acp.meter import tokens_of
from timon_lab.daemon.backends.failures import model_failure
from timon_lab.daemon.missions.policy import reach_of

HALF = "\ud83d"


def test_half_a_character_outside_the_text_does_no_harm(lab, new_agent):
    call = {"toolCallId": HALF, "title": HALF, "kind": "edit", "locations": [{"path": HALF}]}
    script = (
        {"update": {"sessionUpdate": "plan", "entries": [{"content": HALF, "status": "pending"}]}},
        {"think": HALF},
        {"update": {"sessionUpdate": "tool_call", **call, "rawOutput": {HALF: HALF}}},
        {"permit": {"kind": "execute", "rawInput": {"command": f"echo {HALF}"}}},
    )
    reply = new_agent(permission_mode="bypass").run(steps(*script))
    assert reply.text == "allowed"
    calls = [part.call for part in lab.missions.transcript(reply.mission_id).parts if part.kind == "tool"]
    assert [each.kind for each in calls] == ["edit", "shell"]


def test_junk_without_a_line_end_swallows_no_message_and_a_logged_copy_is_not_one(agent):
    logged = {"unended": "sent: "}, {"say": "copy"}
    script = steps({"unended": "50%\r"}, {"say": "a"}, *logged, {"say": "b"}, {"unended": "done."})
    assert agent.run(script).text == "ab"


def test_content_that_cannot_be_shown_is_named(lab, agent):
    link = {"type": "resource_link", "name": "plot", "uri": "file:///plot.png"}
    reply = agent.run(steps({"update": {"sessionUpdate": "agent_message_chunk", "content": link}}))
    assert "file:///plot.png" in lab.missions.transcript(reply.mission_id).parts[1].text


@pytest.mark.parametrize(
    ("stop_reason", "reason"),
    [
        ("max_turn_requests", "turn_limit"),
        ("max_tokens", "model_error"),
        ("refusal", "model_error"),
        ("cancelled", "stopped"),
    ],
)
def test_a_turn_that_the_agent_cuts_short_is_not_done(agent, stop_reason, reason):
    mission = agent.spawn(steps({"say": "Half an"}, {"stop_reason": stop_reason}))
    with pytest.raises(TurnInterrupted):
        mission.wait()
    assert (mission.state, mission.reason) == ("interrupted", reason)


def test_a_turn_that_ends_because_of_a_denial_is_done(agent):
    assert agent.run(steps(shell("make"), {"stop_reason": "cancelled"})).text == "denied"


@pytest.mark.parametrize(
    ("kind", "given", "title", "reach_is_known"),
    [
        ("execute", {"command": "git", "args": ["push", "a b"]}, "git push 'a b'", True),
        ("execute", {"command": ["git", "push"]}, "git push", True),
        ("execute", {"cmd": "git push"}, "git push", True),
        ("execute", {"command": "git", "args": "push"}, "Its title", False),
        ("edit", {"path": "a.txt"}, "Edit a.txt", True),
        ("delete", {"path": "a.txt"}, "Delete a.txt", True),
        ("move", {"path": "a.txt", "to": "/etc/b"}, "Its title", False),
    ],
)
def test_a_request_is_described_whole_or_gets_no_wider_answer(kind, given, title, reach_is_known):
    call = standard_call(AcpCall("1", kind, title="Its title", input=given), Path("/project"))
    assert (call.title, reach_of(call, Path("/project")) is not None) == (title, reach_is_known)
    assert reach_is_known or call.arguments == given


@pytest.mark.parametrize(("read", "written"), [(1000, 50), (700, 50), (1000, 30), (700, 30)])
def test_tokens_mean_the_same_whether_cache_and_thinking_are_counted_apart(read, written):
    counts = {"cachedReadTokens": 300, "thoughtTokens": 20, "totalTokens": 1050}
    usage = tokens_of({"inputTokens": read, "outputTokens": written, **counts})
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1000, 300, 50)


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("unexpected status 401 Unauthorized", "not_signed_in"),
        ("API key not valid. Please pass a valid API key.", "not_signed_in"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "usage_limit"),
        ("Your credit balance is too low", "usage_limit"),
        ("400 The prompt has 240100 tokens, which is too many", "model_error"),
        ('HTTP 400: bad field "quota_id"', "model_error"),
        ("KeyError in agent.py, line 429", "model_error"),
        ("insufficient_quota", "usage_limit"),
    ],
)
def test_a_failure_gets_its_reason_from_what_the_cli_said(said, reason):
    assert model_failure("The CLI", "Sign in.", said).reason == reason
