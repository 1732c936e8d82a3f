import datetime
import json

import pytest

from tests.support.errors import refused
from tests.support.puppets import call, puppet_agent, steps
from timon_lab.daemon.budgets import ledger
from timon_lab.daemon.budgets.gauges import Spent
from timon_lab.daemon.core.events import EventStream
from timon_lab.model.budgets import Budget
from timon_lab.model.missions import Mission

HUNDRED = steps({"usage": [90, 10]}, {"say": "Done."})


def warnings(mission):
    return [part.text for part in mission.transcript().parts if part.kind == "notice" and part.warning]


def test_a_missions_budget_warns_then_stops_it_until_it_is_raised(lab, agent, capsys):
    mission = lab.mission(agent.run(HUNDRED, budget={"tokens": 240}).mission_id)
    assert warnings(mission) == []
    mission.run(HUNDRED)
    assert "nearing the budget of mission" in capsys.readouterr().err
    assert mission.run(HUNDRED).text == "Done."
    with refused("quota", f"300 of 240 tokens.*timon budget set --mission {mission.id}"):
        mission.run(HUNDRED)
    assert (mission.state, mission.reason, mission.info().input_tokens) == ("interrupted", "budget", 270)
    assert lab.budgets.set(mission=mission.id, tokens=1000).spent_runs == 3
    assert mission.run(HUNDRED).text == "Done."


def test_a_budget_per_mission_holds_for_each_unless_the_call_gives_its_own(lab, agent):
    lab.budgets.set(agent=agent.name, per="mission", runs=1)
    for _ in range(2):
        mission = lab.mission(agent.run("One").mission_id)
        with refused("quota", "1 of 1 runs.*\nThe agent does not have this message"):
            mission.run("Two")
    assert lab.mission(agent.run("One", budget={"runs": 2}).mission_id).run("Two").text == "Heard: Two"
    with refused("quota", "1 of 1 runs"):
        lab.mission(agent.run("One", budget={"tokens": 999}).mission_id).run("Two")


def test_a_projects_budget_is_shared_and_stops_a_running_turn_at_its_next_step(lab, new_agent, tmp_path):
    project = f"Shop {tmp_path.name}"
    first, second, outsider = new_agent(project=project), new_agent(project=project.upper()), new_agent()
    lab.budgets.set(project=project.lower(), tokens=100)

    def spend():
        return second.run(HUNDRED).text

    with refused("quota", "daily budget of project") as error:
        first.run(steps(call("spend"), {"result": 10}, {"hold": "cancel"}), tools=[spend])
    assert (error.value.reason, error.value.reply.text) == ("budget", "Done.")
    assert outsider.run("Hello").text == "Heard: Hello"
    lab.budgets.clear(project=project)
    assert first.run("Hello").text == "Heard: Hello"


def test_money_cannot_hold_a_backend_that_reports_no_cost(lab, new_agent, tmp_path):
    agent = new_agent(project=tmp_path.name)
    with refused("invalid", "reports no cost"):
        lab.budgets.set(agent=agent.name, usd=1)
    with refused("invalid", "reports no cost"):
        agent.run("Hello", budget={"usd": 1})
    lab.budgets.set(project=tmp_path.name, usd=1)
    with refused("quota", "limit in tokens too"):
        agent.run("Hello")
    assert lab.budgets.set(project=tmp_path.name, tokens=500).usd == 1
    assert agent.run("Hello").text == "Heard: Hello"


def test_a_cached_reply_is_free_and_no_agent_changes_a_budget(lab, new_agent):
    agent = new_agent(permission_mode="bypass")
    script = steps(call("budget_clear", agent=agent.name), call("limit_set", concurrent_missions=99))
    lab.budgets.set(agent=agent.name, runs=1)
    assert agent.run(script, cache=True).text.count("forbidden") == 2
    assert agent.run(script, cache=True).cached


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({}, "Give `tokens`"),
        ({"project": " ", "runs": 1}, "Name one"),
        ({"tokens": -1}, "greater than or equal"),
    ],
)
def test_a_budget_that_makes_no_sense_is_refused(lab, arguments, hint):
    with refused("invalid", hint):
        lab.budgets.set(**arguments)


def test_budgets_limits_and_the_days_spending_survive_a_crash_that_ends_queued_missions(own_server):
    server = own_server().start()
    lab = server.connect()
    agent = puppet_agent(lab, server.root)
    assert server.cli("budget", "set", "--tokens", 100).returncode == 0
    assert server.cli("limit", "set", "--concurrent-missions", 1).returncode == 0
    agent.run(steps({"usage": [50, 10]}))
    agent.spawn(steps({"hold": "cancel"}))
    queued = agent.spawn("Never sent")
    server.kill()
    server.start()

    assert (queued.state, queued.reason, lab.limits.get().concurrent_missions) == (
        "interrupted",
        "restart",
        1,
    )
    agent.run(steps({"usage": [30, 10]}))
    [budget] = json.loads(server.cli("budget", "list", "--json").stdout)
    assert (budget["scope"], budget["spent_tokens"], budget["state"]) == ("daemon", 100, "reached")
    assert "daily budget of all agents" in server.cli("spawn", agent.name, "Hello").stderr


def test_a_daily_budget_starts_afresh_at_midnight(monkeypatch):
    books = ledger.Ledger(None, EventStream(), None)
    books.budgets[ledger.Key("daemon", "", "day")] = Budget(usd=0.3)
    monkeypatch.setattr(books, "target_name", lambda key: "")
    mission = Mission.model_construct(id="m", agent_id="a", origin="api")
    for _ in range(3):
        books.charge(mission, Spent(usd=0.1))
    assert [gauge.state for gauge in books.gauges(mission, 0)] == ["reached"]
    tomorrow = datetime.date.today() + datetime.timedelta(days=1)
    monkeypatch.setattr(ledger, "date", type("Tomorrow", (), {"today": lambda: tomorrow}))
    assert [gauge.state for gauge in books.gauges(mission, 0)] == ["ok"]
