import asyncio
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.daemon.agents.at_work import HOLDING, NO_CARDS, AtWork
from tests.support.boards import close, script
from tests.support.errors import refused
from tests.support.puppets import call
from tests.support.triggers import ended_runs
from timon_lab.daemon.automations.runner import LONGEST_CHAIN, PER_MINUTE, REPEATS
from timon_lab.daemon.backups.restoring import restore_at_rest
from timon_lab.daemon.core.chains import Chain
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.workflows.sponsor import Sponsor
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

NOTIFY = [{"type": "notify", "title": "Seen"}]
WHOLE_CHAIN = [*((number + 1, "done") for number in range(LONGEST_CHAIN)), (LONGEST_CHAIN + 1, "cut")]


def chain(runs):
    return sorted((each.chain, each.status) for each in runs)


def only(field, value):
    return [{"field": field, "value": value}]


@pytest.mark.parametrize("through", ["task", "notification", "webhook", "workflow"])
def test_a_trigger_that_fires_itself_twice_stops(server, lab, name, through):
    if through == "workflow":
        lab.workflows.create(name, draft="nodes:\n  ask:\n    kind: sql\n    query: select 1\n")
        lab.workflows.publish(name)
    source, action = {
        "task": (
            {"event": "task.created", "filters": only("task.title", name)},
            {"type": "todo", "title": name},
        ),
        "notification": (
            {"event": "notification.sent", "filters": only("notification.title", name)},
            {"type": "notify", "title": name},
        ),
        "webhook": ({"auth": "none"}, {"type": "webhook", "url": f"{server.url}timon/hooks/{name}"}),
        "workflow": ({"event": "workflow.done"}, {"type": "workflow", "workflow": name}),
    }[through]
    lab.triggers.create(name, **source, actions=[action, action])
    lab.triggers.execute(name, force=True)
    # Each run that acts leads to two more.
    runs = ended_runs(lab, name, 1 + 2 * (1 + REPEATS))
    assert Counter(each.status for each in runs) == {"done": 1 + REPEATS, "cut": 2 + REPEATS}


def test_a_wide_chain_with_no_loop_is_not_cut_and_a_crash_doubles_no_notification(clocked):
    todos = [{"type": "todo", "title": "One"}] * (REPEATS // 2 + 1)
    clocked("trigger.create", name="wide", slug="wide", actions=todos)
    for name in ("first", "second"):
        clocked("trigger.create", name=name, event="task.created", actions=NOTIFY)
    clocked("trigger.execute", name="wide")
    clocked.settle()
    assert len(clocked("notification.list")) == 2 * len(todos) > REPEATS

    async def cut_off(_):
        raise TimonError("unavailable", "The daemon is gone.")

    # As a crash leaves it between sending the notification and recording that.
    clocked.daemon.automations.history.update = cut_off
    clocked("trigger.execute", name="first")
    assert "running" in {each.status for each in clocked("trigger.runs", name="first")}
    clocked.close()
    clocked.open()
    clocked.settle()
    assert {each.status for each in clocked("trigger.runs", name="first")} == {"done"}
    assert len(clocked("notification.list")) == 2 * len(todos) + 1


def test_the_chain_goes_on_through_what_an_agent_or_a_script_does(lab, new_agent, name):
    agent = new_agent(**NO_CARDS)
    body = script(research=[call("notification_send", title=f"{name} by agent"), close()])
    command = f"timon task add '{name} by script' --type todo"
    lab.triggers.create(
        name, slug=name, actions=[{"type": "task", "title": "Go", "agent": agent.name, "body": body}]
    )
    heard = {"event": "notification.sent", "filters": only("notification.title", f"{name} by agent")}
    lab.triggers.create(f"{name} 2", **heard, actions=[{"type": "script", "command": command}])
    added = {"event": "task.created", "filters": only("task.title", f"{name} by script")}
    lab.triggers.create(f"{name} 3", **added, actions=NOTIFY)
    lab.triggers.create(
        f"{name} 4", event="mission.finished", filters=only("mission.agent", agent.name), actions=NOTIFY
    )
    first = lab.triggers.execute(name)
    assert [ended_runs(lab, f"{name} {number}")[0].chain for number in (2, 3, 4)] == [2, 3, 2]
    [mission] = lab.missions.list(agent=agent.name)
    assert mission.chain_trail == f"{first.id}.{first.automation_id}"


def test_a_chain_and_a_run_survive_a_restart_and_only_the_owners_tasks_count(clocked, tmp_path):
    clocked("trigger.create", name="again", event="task.done", actions=[{"type": "todo", "title": "Next"}])
    clocked.run(
        clocked.daemon.dispatcher.dispatch(
            Principal.user("bob"), "task.add", {"title": "His", "type": "todo"}
        )
    )
    clocked.end_tasks()
    assert clocked("trigger.runs", name="again") == []
    clocked("task.add", title="First", type="todo")
    for _ in range(3):
        clocked.end_tasks()

    os.mkfifo(started := tmp_path / "started")
    waits = {"type": "script", "command": "echo once >> count; echo > started; read never < started"}
    actions = [{"type": "notify", "title": "Before"}, waits, {"type": "notify", "title": "After {date}"}]
    clocked("trigger.create", name="long", cron="@yearly", timezone="UTC", actions=actions)
    clocked("trigger.execute", name="long", timeout=0)
    clocked.run(asyncio.to_thread(started.read_text))
    clocked.close()
    clocked.open()
    for _ in range(4):
        clocked.end_tasks()
    assert chain(clocked("trigger.runs", name="again")) == WHOLE_CHAIN
    [run] = clocked("trigger.runs", name="long")
    assert [each.status for each in run.actions] == ["done", "failed", "done"]
    assert (tmp_path / "count").read_text() == "once\n"
    titles = sorted(each.title for each in clocked("notification.list"))
    assert titles == ["After 2027-01-01", "Before", "Timon held back the trigger “again”"]

    runner, trigger = (
        clocked.daemon.automations.runner,
        clocked.daemon.automations.definitions.named("trigger", "long"),
    )
    for _ in range(PER_MINUTE):
        runner.require_room(trigger)
    with refused("quota", "within a minute"):
        clocked("trigger.execute", name="long")


def test_a_chain_that_is_only_a_number_is_still_read():
    stored = Sponsor.model_validate_json('{"kind": "user", "name": "ada", "account": "ada", "chain": 3}')
    assert stored.chain == Chain.parse("3") == Chain(3)
    assert Chain.parse("3 <b>") == Chain(0)


def test_filters_decide_and_no_regex_can_hang_them(lab, name):
    filters = [
        {"field": "text", "op": "regex", "value": r"^(a+)+$"},
        {"field": "tags", "op": "contains", "value": "PRESSÉ"},
        {"field": "items.0.paid", "value": True},
        {"field": "count", "value": 7},
    ]
    lab.triggers.create(name, slug=name, filters=filters, actions=NOTIFY)
    good = {"text": "aaa", "tags": ["presse\u0301"], "count": 7.0, "items": [{"paid": True}]}
    assert lab.triggers.test(name, payload=good).matched
    # A backtracking engine would need longer than the universe has existed.
    bad = good | {"text": "a" * 50_000 + "!", "items": []}
    assert [each.passed for each in lab.triggers.test(name, payload=bad).filters] == [
        False,
        True,
        False,
        True,
    ]
    assert [lab.triggers.execute(name, payload=bad, force=it).status for it in (False, True)] == [
        "skipped",
        "done",
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"slug": None}, "one source"),
        ({"event": "task.done"}, "one source"),
        ({"slug": "a/b"}, "A slug has"),
        ({"filters": [{"field": "a", "op": "regex", "value": r"(a)\1"}]}, "back-references"),
        ({"filters": [{"field": "a", "op": "regex", "value": "(.*){900}"}]}, "too large"),
        ({"filters": [{"field": "a b", "value": "x"}]}, "not a field"),
        ({"actions": [{"type": "todo", "title": "x", "bdoy": "y"}]}, "bdoy"),
        ({"actions": [*NOTIFY, {"type": "todo", "title": " "}]}, "Action 2: .* needs a title"),
        ({"actions": [{"type": "task", "title": "x", "agent": "nobody"}]}, "no agent named"),
        ({"actions": [{"type": "workflow", "workflow": "nothing"}]}, "no workflow named"),
        ({"actions": [{"type": "webhook", "url": "https://{host}/a"}]}, "choose the host"),
        ({"actions": [{"type": "script", "command": "ls", "cwd": "/no/where"}]}, "no folder"),
    ],
)
def test_a_trigger_that_could_not_run_is_refused(server, settings, words):
    status, answer = server.request(
        "timon/api/trigger/create", {"name": "x", "slug": "x", "actions": NOTIFY} | settings
    )
    assert status in (400, 404)
    assert re.search(words, answer["error"]["message"])


def test_what_an_agent_sets_up_stays_within_its_rights(server, lab, new_agent, name):
    lead = new_agent(permission_mode="accept-edits", denied_tools=["WebFetch"], **NO_CARDS)
    strong, stranger = new_agent(reports_to=lead.name, permission_mode="bypass"), new_agent()
    as_lead = AtWork(server, lab, lead.spawn(HOLDING))
    lab.triggers.create(f"{name} mine", slug=f"{name}-mine", actions=[{"type": "script", "command": "true"}])
    routine = {"name": name, "cron": "0 0 29 2 *", "prompt": script(research=[close()])}
    refusals = [
        ("routine.create", routine | {"agent": stranger.name}, "reporting lines"),
        ("trigger.create", {"name": name, "auth": "none", "actions": NOTIFY}, "Only a person"),
        (
            "trigger.create",
            {"name": name, "slug": name, "actions": [{"type": "script", "command": "ls"}]},
            "Only a person",
        ),
        (
            "trigger.create",
            {"name": name, "slug": name, "actions": [{"type": "webhook", "url": "https://example.org"}]},
            "WebFetch",
        ),
        ("trigger.create", {"name": f"{name} mine", "exist_ok": True, "actions": NOTIFY}, "only its own"),
        *((f"trigger.{verb}", {"name": f"{name} mine"}, "only its own") for verb in ("runs", "test")),
        ("trigger.get", {"name": f"{name} mine"}, "may not see"),
    ]
    for operation, arguments, words in refusals:
        with refused("forbidden", words):
            as_lead(operation, **arguments)
    lab.agents.update(lead.name, denied_tools=[])
    with refused("forbidden", "only a person's webhook"):
        as_lead("trigger.create", name=name, slug=name, actions=[{"type": "webhook", "url": server.url}])

    as_lead("routine.create", **routine, agent=strong.name)
    as_lead("trigger.create", name=name, event="task.created", actions=NOTIFY)
    assert [each["name"] for each in as_lead("trigger.list")] == [name]
    with refused("forbidden", "Only a person"):
        lab.triggers.update(name, actions=[{"type": "script", "command": "ls"}])
    # Neither its own promotion nor a person's edit or click lifts the ceiling.
    lab.agents.update(lead.name, permission_mode="bypass")
    lab.routines.update(name, timezone="Asia/Tokyo")
    lab.tasks.add("Not for its eyes", type="todo")
    task = lab.tasks.wait(lab.routines.run(name).task_id)
    assert lab.mission(task.mission_id).info().permission_mode == "accept-edits"
    assert [each.payload["task"]["id"] for each in ended_runs(lab, name)] == [task.id]
    lab.agents.update(strong.name, reports_to="")
    with refused("forbidden", "reporting lines"):
        lab.routines.run(name)


def test_the_terminal_shows_a_secret_once_and_a_dry_run(server, name):
    actions = json.dumps([{"type": "todo", "title": "Order {order.id}"}])
    made = server.cli("trigger", "create", name, "--source=webhook", "--actions", actions).stdout
    assert f"timon/hooks/{name}" in made and "never shown again:\nwhsec_" in made
    rehearsal = server.cli(
        "trigger", "test", name, "--payload", json.dumps({"order": {"id": "\x1b[2J"}})
    ).stdout
    assert rehearsal.startswith("It would run.") and "Order \ufffd[2J" in rehearsal


def test_a_late_run_is_given_the_time_of_the_last_slot_that_it_stands_for(clocked):
    crons = {"monthly": "0 18 L * *", "daily": "0 18 * * *", "often": "*/5 * * * *"}
    for name, cron in crons.items():
        clocked("trigger.create", name=name, cron=cron, timezone="Europe/Paris", actions=NOTIFY)
    clocked.at("2027-02-02T08:03Z")
    assert [[each.payload for each in clocked("trigger.runs", name=name)] for name in crons] == [
        [{"time": "2027-01-31T18:00:00+01:00", "date": "2027-01-31", "weekday": "Sunday"}],
        [{"time": "2027-02-01T18:00:00+01:00", "date": "2027-02-01", "weekday": "Monday"}],
        [{"time": "2027-02-02T09:00:00+01:00", "date": "2027-02-02", "weekday": "Tuesday"}],
    ]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_cancelled_pipeline_run_follows_a_reopened_task_with_nobody_looking_at_it(clocked, restarts):
    def reaches(status):
        cursor = clocked("mission.events").cursor
        while clocked("pipeline.runs")[0].status != status:
            batch = clocked("mission.events", after=cursor, timeout=10)
            assert batch.events, f"The run is not {status}."
            cursor = batch.cursor

    clocked("pipeline.create", name="release", steps=[{"id": "a", "prompt": "Do it", "type": "todo"}])
    clocked("trigger.create", name="ship", event="pipeline.done", actions=NOTIFY)
    run = clocked("pipeline.run", name="release")
    assert clocked("pipeline.cancel", run_id=run.id).status == "cancelled"
    if restarts:
        clocked.run(clocked.daemon.workflows.pipelines.close())
    clocked("task.move", task_id=run.steps[0].task_id, status="backlog")
    if restarts:
        clocked.close()
        clocked.open()
    reaches("blocked")
    clocked("task.move", task_id=run.steps[0].task_id, status="done")
    reaches("done")
    assert clocked("pipeline.run_status", run_id=run.id).status == "done"
    clocked.settle()
    assert [each.payload["pipeline"]["id"] for each in clocked("trigger.runs", name="ship")] == [run.id]


def test_a_turn_that_a_crash_or_a_stop_cut_off_fires_a_trigger_once(open_home, tmp_path):
    def heard(home):
        home.run(home.daemon.automations.happenings.settle())
        missions = [each.payload["mission"] for each in home("trigger.runs", name="cut")]
        return [(each["id"], each["reason"]) for each in missions]

    stopped = open_home()
    stopped.hire()
    stopped(
        "trigger.create", name="cut", event="mission.interrupted", actions=[{"type": "todo", "title": "See"}]
    )
    os.mkfifo(gate := tmp_path / "gate")
    mission = stopped.spawn({"hold": str(gate)})
    # A backup holds the home as a crash would leave it.
    restore_at_rest(Home(tmp_path / "crashed"), Path(stopped("backup.create").path))
    crashed = open_home("crashed")
    assert heard(crashed) == [(mission.id, "restart")]
    assert heard(crashed.reopen()) == heard(stopped.reopen()) == [(mission.id, "restart")]
