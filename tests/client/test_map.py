"""`tests/notebook` has a long map, interrupted in a kernel."""

import asyncio
import json
import threading
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel

import timon_lab
from tests.support.errors import refused
from tests.support.puppets import call, shell, steps, submit
from timon_lab.client.templates import prompts_for


class Label(BaseModel):
    score: int
    tags: list[str] = []


class Clashing(BaseModel):
    error: str


def scripts(*each, index=None):
    return pd.DataFrame({"script": each}, index=index)


def test_only_the_template_is_read_for_braces():
    frame = pd.DataFrame(
        {"text": ["{text} {0} }{", None], 0: [2**60 + 1, 2], "unit price": [1.5, 2.25], "a.b": "x"}
    )
    frame = frame.set_axis(pd.Index(["k", "k"], name="sku"))
    assert prompts_for(frame, "{{{sku}}} {text} {0} {unit price:.1f} {a.b}") == [
        f"{{k}} {{text}} {{0}} }}{{ {2**60 + 1} 1.5 x",
        "{k} (missing) 2 2.2 x",
    ]


def test_values_reach_a_prompt_whole_and_as_they_print():
    frame = pd.DataFrame({"share": np.float32([0.1]), "vector": [np.arange(2000)]})
    assert prompts_for(frame, "{share} {vector}") == [f"0.1 {list(range(2000))}"]


@pytest.mark.parametrize(
    ("prompt", "options", "hint"),
    [
        ("{scrip}", {}, r"There are: \{script\}"),
        ('{script} as {"a": 1}', {}, "Write {{"),
        ("{script", {}, "do not match"),
        ("No column", {}, "Name a column"),
        ("{script:.2f}", {}, "does not suit"),
        ("{script}", {"output": Clashing}, "Rename that field"),
        ("{script}", {"concurrency": 0}, "from 1 to"),
        ("{script}", {"budget": {"token": 5}}, "budget.token"),
        ("{script}", {"budget": {"usd": 5}}, "reports no cost"),
    ],
)
def test_a_mistake_is_refused_before_any_row_runs(lab, agent, prompt, options, hint):
    with refused("invalid", hint):
        agent.map(scripts("a"), prompt, **options)
    assert lab.missions.list(agent=agent.name) == []


def test_failed_rows_leave_gaps_and_only_they_are_run_again(lab, agent, tmp_path, capsys):
    flaky = steps({"shell": f"test -e {tmp_path}/fixed || kill $PPID"}, submit({"score": 2}))
    same = steps(submit({"score": 1, "tags": ["a", "b"]}))
    rows = scripts(same, flaky, same, index=["z", "a", "z"])

    first = agent.map(rows, "{script}", output=Label)
    assert list(first.columns) == ["score", "tags", "mission_id", "error"] and first.index.equals(rows.index)
    assert (first.score.dtype, first.score.isna().tolist()) == ("Int64", [False, True, False])
    assert (
        first.error["a"].startswith("Crashed: ")
        and first.mission_id.nunique() == 3
        and first.tags.iloc[0] == ["a", "b"]
    )
    assert "2 of 3 rows done · 1 failed" in capsys.readouterr().err

    (tmp_path / "fixed").touch()
    second = agent.map(rows, "{script}", output=Label)
    assert (second.score.tolist(), second.error.isna().all()) == ([1, 2, 1], True)
    assert (second.mission_id == first.mission_id).tolist() == [True, False, True]
    # A finished map is forgotten, unless it is cached.
    third = agent.map(rows, "{script}", output=Label, cache=True)
    assert not set(third.mission_id) & set(second.mission_id)
    assert not set(agent.map(rows, "{script}", output=Label).mission_id) & set(second.mission_id)
    pd.testing.assert_frame_equal(agent.map(rows, "{script}", output=Label, cache=True), third)


def test_the_rows_of_an_unfinished_map_expire_and_cached_ones_do_not(agent, monkeypatch):
    monkeypatch.setattr("timon_lab.client.mapping.RESUMABLE", timedelta())
    rows = scripts("One", "Two")

    def first_rows_mission(**options):
        return agent.map(rows, "{script}", concurrency=1, budget={"runs": 1}, **options).mission_id.iloc[0]

    assert first_rows_mission() != first_rows_mission()
    assert first_rows_mission(cache=True) == first_rows_mission(cache=True)


def test_rows_run_side_by_side_and_one_answer_covers_them_all(lab, agent):
    asked = []

    def answer(card):
        while len(lab.requests.list()) < 3:
            lab.missions.events(after=lab.missions.events().cursor, timeout=0.1)
        asked.append(card)
        return "allow_session"

    rows = scripts(*[steps(shell("make"))] * 6)
    assert agent.map(rows, "{script}", concurrency=3, on_request=answer).text.tolist() == ["allowed"] * 6
    assert len(asked) == 1 and lab.permissions.list(agent.name) == []
    assert agent.map(rows.head(1), "{script}").text.tolist() == ["denied"]


def test_a_budget_stops_the_map_with_the_rows_so_far(agent, capsys):
    rows = scripts(*[steps({"usage": [90, 10]}, submit(number)) for number in range(6)])
    first = agent.map(rows, "{script}", output=int, concurrency=1, budget={"tokens": 300})
    assert first.value.tolist() == [0, 1, 2, pd.NA, pd.NA, pd.NA]
    assert first.error[3:].str.contains("the map's budget: 300 of 300 tokens").all()
    assert "Stopped." in capsys.readouterr().err
    second = agent.map(rows, "{script}", output=int, concurrency=3, budget={"runs": 2})
    assert second.value.notna().sum() == 5


def test_stopping_everything_ends_a_map(lab, agent):
    def stop():
        threading.Thread(target=lambda: lab.missions.stop_all(agent=agent.name)).start()

    result = agent.map(
        scripts(*[steps(call("stop"), {"hold": "cancel"})] * 9), "{script}", tools=[stop], concurrency=1
    )
    assert len(lab.missions.list(agent=agent.name)) == 1 and "The map was stopped" in result.error.iloc[-1]


def test_the_async_map_takes_a_series_and_shares_its_data(server, lab, agent):
    series = pd.Series([steps(call("data_query", sql=f"select v * {n} from t")) for n in (2, 3)])
    handle = timon_lab.connect_async(server.home).agent(agent.name)
    result = asyncio.run(handle.map(series, "{value}", data={"t": pd.DataFrame({"v": [7]})}))
    assert [json.loads(text)["rows"] for text in result.text] == [[[14]], [[21]]]
    assert list(agent.map(series[:0], "{value}", output=Label).columns) == [
        "score",
        "tags",
        "mission_id",
        "error",
    ]


def test_a_resumed_map_returns_all_it_has_and_shares_nothing_with_another(agent, capsys):
    rows = scripts(steps({"exit": 1}), steps({"exit": 2}), "a", "b")
    first = agent.map(rows, "{script}")
    assert not set(agent.map(rows.tail(2), "{script}").mission_id) & set(first.mission_id)
    capsys.readouterr()
    again = agent.map(rows, "{script}", budget={"runs": 0}, concurrency=1, quiet=True)
    pd.testing.assert_frame_equal(again.tail(2), first.tail(2))
    assert "2 from an earlier run" in capsys.readouterr().err


def test_what_a_rows_tool_starts_is_paid_from_the_maps_budget(agent):
    def helper():
        return agent.run(steps({"usage": [900, 100]})).text

    rows = scripts(*[steps(call("helper"))] * 2)
    result = agent.map(rows, "{script}", tools=[helper], concurrency=1, budget={"tokens": 100})
    assert "1,000 of 100 tokens" in result.error[1]
