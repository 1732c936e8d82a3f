import shutil
from contextlib import suppress

import psutil
import pytest

from tests.support.model_server import TOKENS, Fail, Gate, Say
from timon_lab.home import Home

pytestmark = pytest.mark.real_cli


def tokens(turn):
    return turn.input_tokens, turn.cached_tokens, turn.output_tokens


def tokens_of_calls(count):
    return count * TOKENS.input, count * TOKENS.cached, count * TOKENS.output


def test_text_and_thinking_stream_before_the_turn_ends(bench):
    gate = Gate()
    mission = bench.spawn(Say("The first half, ", gate, then="and the second.", thought="Let me see."))
    bench.hear(mission, "The first")
    assert mission.state == "working"

    gate.release()
    assert bench.finish(mission).text == "The first half, and the second."
    assert "Let me see." in bench.parts(mission, "thought")[0].text


def test_stop_ends_the_turn_and_the_same_process_answers_the_next(bench):
    mission = bench.spawn(Say("I will go on for ", Gate(), then="ever."))
    bench.hear(mission, "I will")
    cli = bench.processes(mission)[0]
    mission.stop()
    assert bench.outcome(mission).reason == "stopped"

    bench.send(mission, Say("Here again."))
    assert bench.finish(mission).text == "Here again."
    assert cli in bench.processes(mission)


def test_a_killed_process_is_a_crash_and_resumes_with_its_history(bench):
    mission = bench.spawn(Say("Noted: ANSWER_ONE."), message="Remember QUESTION_ONE.", prompt="AGENT_PROMPT")
    bench.finish(mission)
    bench.send(mission, Say("Halfway through ", Gate()))
    bench.hear(mission, "Halfway")
    for process in bench.processes(mission):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert bench.outcome(mission).reason == "crashed"

    bench.send(mission, bench.dialect.shell("touch later.txt"), Say("Resumed."))
    bench.answer(mission, "allow")
    assert bench.finish(mission).text == "Resumed."
    for earlier in ("QUESTION_ONE", "ANSWER_ONE", "AGENT_PROMPT"):
        assert earlier in bench.model.requests[0].text
    assert not any("afresh" in notice.text for notice in bench.parts(mission, "notice"))


def test_a_conversation_that_the_cli_has_lost_goes_on_from_the_record(bench):
    mission = bench.spawn(Say("Noted: ANSWER_ONE."))
    bench.finish(mission)
    mission.kill()
    kept = bench.dialect.conversations
    shutil.rmtree(
        bench.server.user_home / kept if kept else Home(bench.server.home).mission(mission.id) / "backend"
    )

    bench.send(mission, Say("Caught up."))
    assert bench.finish(mission).text == "Caught up."
    assert "ANSWER_ONE" in bench.model.requests[0].text
    assert any("afresh" in notice.text for notice in bench.parts(mission, "notice"))


def test_a_three_call_turns_tokens_equal_the_model_servers_also_after_a_resume(bench):
    def three_calls():
        return bench.dialect.shell("touch one"), bench.dialect.shell("touch two"), Say("Done.")

    mission = bench.spawn(*three_calls(), permission_mode="bypass")
    turns = [bench.finish(mission)]
    for restart in (False, True):
        if restart:
            mission.kill()
        bench.send(mission, *three_calls())
        turns.append(bench.finish(mission))
        assert len(bench.model.requests) == 3

    assert [tokens(turn) for turn in turns] == [tokens_of_calls(3)] * 3
    assert tokens(bench.lab.missions.get(mission.id)) == tokens_of_calls(9)
    costs = [turn.cost_usd for turn in turns]
    if next(each for each in bench.lab.backends.list() if each.name == bench.name).capabilities.cost:
        assert costs[0] > 0
        assert costs == pytest.approx([costs[0]] * 3)
    else:
        assert costs == [None] * 3


def test_an_http_400_is_a_model_error_and_a_401_is_not_signed_in(bench):
    mission = bench.spawn(Fail(400, "the request was malformed"))
    turn = bench.outcome(mission)
    assert (turn.reason, turn.text) == ("model_error", "")
    assert "the request was malformed" in turn.detail

    bench.send(mission, Say("Better now."))
    assert bench.finish(mission).text == "Better now."

    bench.send(mission, Fail(401, "Invalid API key"))
    assert bench.outcome(mission).reason == "not_signed_in"


@pytest.mark.impossible("gemini", "Gemini CLI does not report a command's exit code.")
def test_a_command_that_fails_is_recorded_as_failed(bench):
    steps = bench.dialect.shell("echo it broke; exit 3"), Say("It failed.")
    mission = bench.spawn(*steps, permission_mode="bypass")
    bench.finish(mission)
    [call] = bench.calls(mission)
    assert "it broke" in call.output
    assert call.status == "failed"
