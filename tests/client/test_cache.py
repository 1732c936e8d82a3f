from functools import partial
from typing import Annotated

import pandas as pd
import pytest
from pydantic import AfterValidator

from tests.support.errors import refused
from tests.support.puppets import call, steps, submit
from timon_lab.client.functions import Tool
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.missions.cache import SoFar
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import ToolPart


def turns_run(lab, agent):
    return lab.sql("select count(*) as n from turns where agent = ?", [agent.name]).n[0]


def sales(last=3):
    return pd.DataFrame({"units": [*range(5000), last], "city": pd.Categorical(["Oslo"] * 5001)})


def tool_from(source):
    exec(source, namespace := {})
    return namespace["rate"]


def test_the_same_call_is_answered_from_the_record_without_its_side_effects(lab, agent):
    calls, script = [], steps(call("note"), submit([1, 2]))

    def ask():
        tools = {"note": lambda: calls.append(1)}
        return agent.run(script, data={"sales": sales()}, output=list[int], tools=tools, cache=True)

    first, second = ask(), ask()
    assert (first.cached, second.cached, calls, turns_run(lab, agent)) == (False, True, [1], 1)
    assert (second.text, second.value, second.mission_id) == (first.text, [1, 2], first.mission_id)
    assert "no model was called" in second._repr_html_() and "cached=True" in repr(second)


def test_whatever_could_change_the_reply_is_in_the_key(lab, agent, tmp_path):
    same = {
        "data": {"sales": sales()},
        "output": int,
        "tools": [tool_from("def rate(): return 1")],
        "cache": True,
    }
    script = steps(submit(1))

    def cached(prompt=script, **changed):
        return agent.run(prompt, **same | changed).cached

    assert not cached() and cached(tools=[tool_from("\n\ndef rate():\n    return 1  # Moved.")])
    assert not cached(f"Please\n{script}")
    assert not cached(data={"sales": sales(last=4)})
    assert not cached(output=float)
    assert not cached(tools=[tool_from("def rate(): return 2")])
    assert not cached(cache=False) and not cached(cache="refresh")
    lab.agents.docs.put(agent.name, "SOUL.md", "Be brief.")
    assert not cached()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    lab.agents.update(agent.name, cwd=elsewhere)
    assert not cached() and cached()
    lab.cache.clear(agent=agent.name)
    assert not cached()


def test_another_model_or_backend_does_not_share_a_reply(lab, agent, new_agent):
    new_agent(flags=["--same-id"])
    agent.run("Hello", cache=True)
    assert not lab.missions.spawn(agent.name, "Hello", model="other", cache="use").cached
    lab.agents.update(agent.name, backend="puppet-same-id")
    assert not agent.run("Hello", cache=True).cached


@pytest.mark.parametrize(("script", "output"), [(steps({"exit": 1}), None), (steps(submit("x")), int)])
def test_a_turn_that_failed_is_not_cached(lab, agent, script, output):
    for _ in range(2):
        with pytest.raises(Exception, match=r"crashed|no result that fits"):
            agent.run(script, output=output, cache=True)
    assert turns_run(lab, agent) == 2


def test_a_recorded_value_that_a_new_validator_refuses_is_asked_for_again(agent):
    def above_one(number):
        assert number > 1
        return number

    script = steps(submit(2), submit(1))
    assert agent.run(script, output=int, cache=True).value == 1
    reply = agent.run(script, output=Annotated[int, AfterValidator(above_one)], cache=True)
    assert (reply.value, reply.cached) == (2, False)


def test_a_conversation_replays_and_branches_where_it_changed(lab, agent):
    def converse(*messages):
        replies = [agent.run("First", data={"t": sales()}, cache=True)]
        return replies + [lab.mission(replies[0].mission_id).run(each, cache=True) for each in messages]

    assert [each.cached for each in converse("Second", "Again", "Again")] == [False] * 4
    assert [(each.cached, each.turn) for each in converse("Second", "Again", "Again")] == [
        (True, n) for n in (1, 2, 3, 4)
    ]

    changed = steps({"report": "prompt"}, call("data_query", sql="select count(*) from t"))
    first, second, third, fourth = converse("Second", changed, "Again")
    assert [each.cached for each in (second, third, fourth)] == [True, False, False]
    assert first.mission_id != third.mission_id == fourth.mission_id
    assert "Heard: Second" in third.text and "Again" not in third.text and "[[5001]]" in third.text
    assert all(each.cached for each in converse("Second", changed, "Again"))


def test_the_cache_is_refused_with_the_kernel(agent):
    with refused("invalid", "cannot go with kernel=True"):
        agent.run("Go", cache=True, kernel=True)


def test_tool_calls_and_results_count_as_the_conversation():
    def facts(output="1", value="41", cut=False, mission_id="m", call_id="c"):
        part = ToolPart(
            seq=1, turn=1, at=now(), cut=cut, call=ToolCall(id=call_id, tool="Read", output=output)
        )
        return SoFar([part], [{"value": value}], mission_id).facts()

    assert facts() == facts(mission_id="other", call_id="other")
    assert facts() not in (facts(output="2"), facts(value="99"))
    assert facts(cut=True) != facts(cut=True, mission_id="other")


def test_a_cached_follow_up_does_not_skip_a_message_sent_meanwhile(lab, agent):
    agent.run("First", cache=True)
    mission = lab.mission(agent.run("First", cache=True).mission_id)
    mission.send("Use euros").wait()
    assert mission.run("Total?", cache=True).turn == 3


def test_a_tools_bound_and_default_arguments_count_by_content():
    def fingerprint(function):
        return Tool("f", function).described.fingerprint

    def total(rows): ...

    changed = sales()
    changed.loc[2500, "units"] = 0
    assert fingerprint(partial(total, sales())) == fingerprint(partial(total, sales()))
    assert fingerprint(partial(total, sales())) != fingerprint(partial(total, changed))
    assert len({fingerprint(partial(total, each)) for each in [object(), object()]}) == 1
    assert fingerprint(tool_from("def rate(w=[1]): ...")) != fingerprint(tool_from("def rate(w=[2]): ..."))
