import asyncio
import json
import math
import uuid
from xml.etree import ElementTree

import pandas
import pytest

import timon_lab
from tests.support.catalogues import catalogue, counts
from tests.support.puppets import call, said, shell, steps
from tests.support.server import until
from timon_lab import TimonError
from timon_lab.client.evaluation.cases import cases_of
from timon_lab.client.evaluation.plot import draw
from timon_lab.client.evaluation.rates import Rate


@pytest.fixture
def charts(lab):
    with catalogue(lab, None, charts="Use for charts") as [skill]:
        yield skill.id


@pytest.fixture
def demo(lab, tmp_path):
    return lab.agents.create(f"demo-{uuid.uuid4().hex[:8]}", cwd=tmp_path, backend="demo").name


def test_the_interval_is_wilsons():
    assert Rate(8, 10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert Rate(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)
    assert math.isnan(Rate(0, 0).value)


@pytest.mark.parametrize(
    "given",
    [
        {"a": True, "b": False},
        {"should": ["a"], "should_not": "b"},
        [{"prompt": "a", "should_read": "Yes"}, ("b", 0)],
        pandas.DataFrame({"Prompt": ["a", "b"], "should_read": [True, False]}),
    ],
)
def test_cases_come_in_several_forms(given):
    assert cases_of(given) == [("a", True), ("b", False)]


@pytest.mark.parametrize("given", [{}, "a", ["a prompt"], {"a": None}, {" ": True}, [("a", 1), ("a", 0)], 3])
def test_unclear_cases_are_refused(given):
    with pytest.raises(TimonError):
        cases_of(given)


def test_a_label_stays_text_in_the_plot():
    label = "<script>&\x00"
    root = ElementTree.fromstring(draw({label: (Rate(1, 2), Rate(0, 0))}).svg)
    assert any(text.startswith("<script>&") for text in root.itertext())


@pytest.mark.parametrize("shared", ["Use when drawing a chart. " * 8, "グラフを描くときに使う。" * 10])
def test_the_plot_tells_apart_long_descriptions_that_differ_at_the_end(shared):
    labels = [shared + "Tables", shared + "Maps"]
    root = ElementTree.fromstring(draw(dict.fromkeys(labels, (Rate(1, 2), Rate(0, 2)))).svg)
    lines = [each for each in root if each.get("font-weight")]
    assert "".join(each.text for each in lines).replace(" ", "") == "".join(labels).replace(" ", "")
    heights = [float(each.get("y")) for each in lines]
    assert heights == sorted(set(heights))
    assert heights[-1] < float(root.get("height"))


def test_each_description_gets_its_rates_and_the_runs_stay_out_of_the_metrics(lab, demo, charts, capsys):
    lab.skills.attach(charts, scope="agent", target=demo)
    before = lab.skills.get(charts).text
    result = lab.skills.evaluate(
        charts,
        agent=demo,
        cases={"Draw a chart": True, "Plot the sales": True, "Total the sales": False},
        descriptions={"own": None, "wide": "Charts, plots and sales"},
        runs=1,
    )
    assert capsys.readouterr().err.startswith(f"Evaluating {charts} takes 6 read-only missions of {demo}")
    rates = result.summary.set_index("description")[["read_rate", "false_read_rate", "failed"]]
    assert rates.T.to_dict("list") == {"own": [0.5, 0, 0], "wide": [1, 1, 0]}
    assert "no model" in result._repr_html_()
    assert lab.skills.get(charts).text == before
    assert counts(lab, demo) == {}
    assert lab.skills.reads(agent=demo) == lab.missions.list(agent=demo) == []
    missions = lab.missions.list(agent=demo, origin="evaluation")
    assert {each.id for each in missions} == set(result.runs.mission_id)
    assert {each.state for each in missions} == {"closed"}


def test_runs_are_read_only_and_a_failed_one_is_in_no_rate(lab, new_agent, charts):
    agent = new_agent(permission_mode="bypass", memory_scope="agent")
    read = call("skill_get", id=charts)
    meddling = steps(read, shell("touch x"), call("memory_record", text="From a trial"))
    cases = {meddling: True, steps({"exit": 1}): True, steps(read, {"exit": 1}): False}
    result = lab.skills.evaluate(charts, agent=agent.name, cases=cases, runs=1, quiet=True)

    [row] = result.records()["summary"]
    assert (row["read_rate"], row["should_runs"], row["false_read_rate"], row["failed"]) == (1, 1, None, 2)
    assert "2 of 3 runs did not finish" in repr(result)
    answers = lab.sql("select distinct answer from approvals where agent = ?", [agent.name]).answer
    assert list(answers) == ["deny"]
    assert lab.memory.search("trial", agent=agent.name) == []


def test_a_budget_ends_it_and_usage_informs_the_next_estimate(lab, agent, charts):
    settings = {"agent": agent.name, "cases": {steps({"usage": [90, 10]}): False}, "runs": 5}
    assert lab.skills.estimate(charts, **settings).usual_tokens is None
    result = lab.skills.evaluate(charts, **settings, budget={"runs": 2}, concurrency=1, quiet=True)
    assert list(result.runs.read.notna()) == [True, True, False, False, False]
    assert result.runs.error[4].startswith("Not run.")
    assert lab.skills.estimate(charts, **settings).usual_tokens == 500


def test_an_agent_that_has_no_choice_is_refused_before_anything_runs(lab, agent, charts):
    lab.skills.attach(charts, scope="agent", target=agent.name, mode="import")
    with pytest.raises(TimonError, match="never has to read it"):
        lab.skills.evaluate(charts, agent=agent.name, cases={"a": True})
    lab.agents.update(agent.name, skill_delivery="inline")
    with pytest.raises(TimonError, match="cannot be measured"):
        lab.skills.evaluate(charts, agent=agent.name, cases={"a": True})
    assert lab.missions.list(agent=agent.name, origin="evaluation") == []


def test_cancelling_the_awaited_call_stops_its_missions(server, lab, agent, charts):
    def missions():
        return lab.missions.list(agent=agent.name, origin="evaluation")

    async def cancelled():
        skills = timon_lab.connect_async(server.home).skills
        cases = {steps({"say": "Begun"}, {"hold": "cancel"}): True}
        task = asyncio.create_task(skills.evaluate(charts, agent=agent.name, cases=cases, concurrency=1))
        await asyncio.to_thread(until, missions, "the first run")
        await asyncio.to_thread(said, lab, missions()[0], "Begun")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancelled())
    turns = lab.sql("select state, reason from turns where agent = ?", [agent.name])
    assert turns.values.tolist() == [["interrupted", "stopped"]]
    assert [each.state for each in missions()] == ["closed"]


def test_the_terminal_evaluates_from_a_spreadsheets_csv(server, demo, charts, tmp_path):
    cases, plot = tmp_path / "cases.csv", tmp_path / "rates.svg"
    cases.write_bytes(b'\xef\xbb\xbfPrompt,Should_Read\r\n"A chart, please",TRUE\r\n')
    command = ["skill", "evaluate", charts, "--agent", demo, "--cases", str(cases), "--runs", "1"]
    done = server.cli(*command, "--should-not", "Hello", "--plot", str(plot), "--json")
    [row] = json.loads(done.stdout)["summary"]
    assert (row["read_rate"], row["false_read_rate"]) == (1, 0)
    assert "1 of 1" in plot.read_text()
