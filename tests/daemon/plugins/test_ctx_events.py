"""What a plugin hears, in which order, and as whom."""

import asyncio
import threading
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from tests.support.flows import published
from tests.support.probe import PATIENCE, unique
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.plugins import line
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.model.plugin_api import PluginEventName
from timon_lab.plugin import PipelineOutline, PluginPermissionError, TriggerOutline

from .things import RARELY, Things, all_rights_but

EVENTS = get_args(PluginEventName)


@pytest.fixture
def plugin(scene):
    yield (made := unique())
    scene.lab.plugins.remove(made)


def until_now(scene, plugin, heard):
    """All that it has heard. Events come in order, so a last one marks the end."""
    last, events = Things(scene, scene.ctx("job", plugin)).trigger, []
    while getattr((event := heard.get(timeout=PATIENCE)).snapshot, "name", None) != last:
        events.append(event)
    return events


def told(events):
    return [(each.name, each.origin.kind, each.origin.id, each.changed, each.account) for each in events]


def test_it_hears_of_its_agents_whoever_writes(scene, plugin):
    heard, lab = scene.listen(*EVENTS, plugin=plugin), scene.lab
    name, renamed = Things(scene, scene.ctx("ann", plugin)).agent, unique()
    agent = scene.ann.agents.update(name, model="big")
    lab.agents.update(name, model="big")
    lab.agents.docs.put(name, "SOUL.md", "Be kind.")
    Path(agent.folder, "SOUL.md").write_text("Be very kind.")
    lab.agents.docs.list(name)
    boss = lab.agents.main.get()
    scene.client(
        lambda: replace(
            scene.daemon.accounts.principal("user").as_agent(boss.name, boss.id, ""), highest_mode="ask"
        )
    ).agents.rename(name, renamed)
    lab.agents.delete(renamed)
    lab.agents.update(Things(scene, lab).agent, model="other")
    assert Things(scene, scene.ctx("job", "rival")).doc
    events = until_now(scene, plugin, heard)
    assert told(events) == [
        ("agent_created", "plugin", plugin, [], None),
        ("agent_updated", "user", "ann", ["model"], None),
        ("agent_updated", "user", "user", ["doc:SOUL.md"], None),
        ("agent_updated", "system", None, ["doc:SOUL.md"], None),
        ("agent_updated", "agent", boss.name, ["name"], None),
        ("agent_deleted", "user", "user", [], None),
    ]
    assert [(each.snapshot.name, each.snapshot.model, each.previous_name) for each in events] == [
        (name, None, None),
        *[(name, "big", None)] * 3,
        (renamed, "big", name),
        (renamed, "big", None),
    ]


@pytest.mark.parametrize("whose", ["own", "an account's", "another plugin's"])
def test_it_hears_of_automations_cut_to_what_it_may_see(scene, plugin, whose):
    maker = {"own": scene.ctx("job", plugin), "an account's": scene.ann}.get(whose, scene.ctx("ann", "rival"))
    things, lab = Things(scene, maker), scene.lab
    assert things.agent
    heard = scene.listen(*EVENTS, plugin=plugin)
    lab.routines.update(things.routine, prompt="Other")
    lab.routines.run(things.routine)
    lab.routines.delete(things.routine)
    lab.triggers.disable(things.trigger)
    lab.triggers.remove(things.trigger)
    lab.pipelines.update(things.pipeline, description="Edited")
    maker.pipelines.run(things.pipeline, {"topic": "tea"})
    lab.pipelines.delete(things.pipeline)
    events = until_now(scene, plugin, heard)
    if whose == "another plugin's":
        assert events == []
        return
    made_by, account = (("plugin", plugin), None) if whose == "own" else (("user", "ann"), "ann")
    assert told(events) == [
        (name, *(made_by if name.endswith(("created", "started")) else ("user", "user")), changed, account)
        for name, changed in (
            *[("routine_created", []), ("routine_updated", ["prompt"]), ("routine_deleted", [])],
            *[("trigger_created", []), ("trigger_updated", ["enabled"]), ("trigger_removed", [])],
            *[("pipeline_created", []), ("pipeline_updated", ["description"])],
            *[("pipeline_run_started", []), ("pipeline_deleted", [])],
        )
    ]
    assert events[2].snapshot.prompt == "Other"
    cut = [isinstance(each.snapshot, TriggerOutline | PipelineOutline) for each in (*events[3:8], events[9])]
    assert cut == [whose != "own"] * 6
    assert hasattr(events[8].snapshot, "input") is (whose == "own")


def test_it_hears_a_workflows_run_start_and_end(scene, plugin):
    waits = Things(scene, None).workflow
    quick = published(scene.lab, {"test": {"kind": "sql", "query": "select 1"}})
    heard = scene.listen(*EVENTS, plugin=plugin)
    scene.lab.workflows.cancel(scene.ctx("ann", plugin).workflows.run(waits).id)
    scene.ctx("ann", "rival").workflows.run(waits)
    scene.ann.workflows.run(quick)
    events = [heard.get(timeout=PATIENCE) for _ in range(5)]
    assert told(events) == [
        ("workflow_run_started", "plugin", plugin, [], "ann"),
        ("workflow_run_cancelled", "user", "user", [], "ann"),
        ("workflow_run", "system", None, [], "ann"),
        ("workflow_run_started", "user", "ann", [], "ann"),
        ("workflow_run", "system", None, [], "ann"),
    ]
    assert [each.snapshot.status for each in events[2::2]] == ["cancelled", "done"]


def test_an_accounts_event_is_handled_as_that_account_and_its_own_as_a_job(scene, plugin):
    async def sees_the_main_seat(ctx, event):
        return any(each.main for each in await ctx.agents.list())

    heard = scene.listen("trigger_created", plugin=plugin, then=sees_the_main_seat)
    assert Things(scene, scene.ann).trigger and Things(scene, scene.ctx("ann", plugin)).trigger
    assert [heard.get(timeout=PATIENCE) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("lacking", ["plugins:use", "triggers:manage"])
def test_it_does_not_hear_of_an_account_that_could_not_ask_it(scene, plugin, lacking):
    scene.lab.accounts.grant(name := unique(), "admin")
    trigger = Things(scene, scene.client(name)).trigger
    scene.lab.accounts.grant(name, "none", rights=all_rights_but(lacking))
    heard = scene.listen(*EVENTS, plugin=plugin)
    scene.lab.triggers.remove(trigger)
    assert until_now(scene, plugin, heard) == []


def test_it_does_not_hear_of_timons_own_routines(scene, plugin):
    heard = scene.listen(*EVENTS, plugin=plugin)
    timon = scene.client(lambda: Principal.system())
    timon.routines.create(unique(), agent=scene.lab.agents.main.get().name, cron=RARELY, prompt="Go")
    assert until_now(scene, plugin, heard) == []


@pytest.mark.parametrize(
    ("event", "lacking"),
    [
        ("agent_updated", "events:subscribe"),
        ("agent_updated", "agents:read"),
        ("routine_created", "routines:"),
        ("trigger_removed", "triggers:"),
        ("pipeline_run_started", "pipelines:"),
        ("workflow_run", "workflows:read"),
    ],
)
def test_listening_needs_two_permissions(scene, event, lacking):
    others = tuple(each for each in PERMISSIONS if not each.startswith(lacking))
    for who in ("job", "ann"):
        with pytest.raises(PluginPermissionError, match=lacking):
            scene.ctx(who, "other", permissions=others).events.on(event, print)


def test_delivery_is_serial_bounded_and_outlives_an_error(scene, plugin, monkeypatch):
    monkeypatch.setattr(line, "WAITING_EVENTS", 3)
    agent, entered, go_on = (
        Things(scene, scene.ctx("job", plugin)).agent,
        threading.Event(),
        threading.Event(),
    )

    async def slowly(ctx, event):
        if event.snapshot.model == "m0":
            entered.set()
            await asyncio.to_thread(go_on.wait, PATIENCE)
            raise ValueError("The outside system is down.")
        return event.snapshot.model, event.missed

    heard = scene.listen("agent_updated", plugin=plugin, then=slowly)
    for number in range(6):
        scene.lab.agents.update(agent, model=f"m{number}")
        assert entered.wait(PATIENCE)
    assert heard.empty()
    go_on.set()
    assert [heard.get(timeout=PATIENCE) for _ in range(3)] == [("m3", 2), ("m4", 0), ("m5", 0)]
    assert "The outside system is down." in scene.lab.plugins.log(plugin).text


def test_delivery_outlives_a_listener_that_is_cancelled_or_never_ends(scene, plugin, monkeypatch):
    agent = Things(scene, scene.ctx("job", plugin)).agent

    async def listener(ctx, event):
        if event.snapshot.model == "cancelled":
            raise asyncio.CancelledError
        if event.snapshot.model == "endless":
            await asyncio.Event().wait()
        return event.snapshot.model

    heard = scene.listen("agent_updated", plugin=plugin, then=listener)
    monkeypatch.setattr(scene.policy, "plugin_call_seconds", 0.1)
    for model in ("cancelled", "endless", "fine"):
        scene.lab.agents.update(agent, model=model)
    assert heard.get(timeout=PATIENCE) == "fine"
    [failure] = scene.lab.plugins.get(plugin).failures
    assert failure.count == 2 and "over 0.1 seconds, and was cancelled" in failure.message
