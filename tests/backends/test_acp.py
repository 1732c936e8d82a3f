"""Reading what any ACP program sends."""

import pytest

from tests.support.puppets import steps
from timon_lab.daemon.backends.acp.meter import tokens_of
from timon_lab.daemon.backends.failures import model_failure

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
    ],
)
def test_a_failure_gets_its_reason_from_what_the_cli_said(said, reason):
    assert model_failure("The CLI", "Sign in.", said).reason == reason
