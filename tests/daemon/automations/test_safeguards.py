"""What an automation must not get round: a denied tool, a stop, the vault."""

from tests.daemon.agents.at_work import HOLDING, NO_CARDS, AtWork
from tests.support.boards import script
from tests.support.errors import refused
from tests.support.flows import published, reached
from tests.support.receiver import receiving
from tests.support.triggers import ended_runs


def test_a_denied_tool_is_denied_through_a_pipeline_and_a_workflow(server, lab, new_agent, name):
    me = new_agent(**NO_CARDS)
    call, mine = AtWork(server, lab, me.spawn(HOLDING)), new_agent(reports_to=me.name).name
    chore = {"kind": "task", "type": "todo", "title": name}
    call("pipeline.create", name=name, steps=[{"id": "a", "type": "todo", "prompt": "Do it"}])
    later = published(lab, {"ask": {"kind": "approval", "title": "Go?"}, "it": chore | {"when": "ask"}})
    run = lab.workflows.wait(call("workflow.run", name=later)["id"])
    nodes = {
        "task_add": chore,
        "mission_spawn": {"kind": "agent", "agent": mine, "prompt": "Hello"},
        "notification_send": {"kind": "notify", "title": name},
        "WebFetch": {"kind": "webhook", "url": "http://127.0.0.1:1/"},
    }
    lab.agents.update(me.name, denied_tools=[it if it == "WebFetch" else f"mcp__timon__{it}" for it in nodes])

    with refused("forbidden", "task_add is among its denied tools"):
        call("pipeline.run", name=name)
    for tool, node in nodes.items():
        with refused("forbidden", f"Node it: .* {tool} is among its denied tools"):
            call("workflow.run", name=published(lab, {"it": node}))
    lab.workflows.approve(run.id)
    assert "task_add is among its denied tools" in lab.workflows.wait(run.id).detail
    assert lab.tasks.list(search=name) == []
    lab.pipelines.delete(name)


def test_stopping_everything_sets_off_no_trigger(lab, agent, name):
    chore = [{"type": "todo", "title": name}]
    for event in ("task.blocked", "mission.interrupted"):
        lab.triggers.create(f"{name} {event}", event=event, actions=chore)
    holding = script(research=[{"hold": "cancel"}])
    task = lab.tasks.add("Busy", type="research", assignee=agent.name, body=holding)
    agent.spawn(HOLDING)
    reached(lab, lambda: [it.state for it in lab.missions.list(agent=agent.name)] == ["working"] * 2)
    lab.missions.stop_all()
    assert lab.tasks.get(task.id).status == "blocked"

    (chat := agent.spawn(HOLDING)).stop()
    heard = ended_runs(lab, f"{name} mission.interrupted")
    assert [each.payload["mission"]["id"] for each in heard] == [chat.id]
    assert lab.triggers.runs(f"{name} task.blocked") == []
    for each in (task.id, heard[0].task_id):
        lab.tasks.cancel(each)


def test_a_value_from_the_vault_is_not_sent_on_in_a_url(lab, name):
    lab.vault.put("PASSED_ON", "not-for-a-third-party")
    with receiving() as hook:
        lab.triggers.create(name, slug=name, actions=[{"type": "webhook", "url": hook.url + "/{key}"}])
        lab.triggers.execute(name, payload={"key": "not-for-a-third-party"})
        assert hook.calls.get_nowait()[0] == "/hook/%2A%2A%2A"
    lab.vault.rm("PASSED_ON")


def test_input_that_a_workflow_would_refuse_and_its_deletion_are_found_before_the_night(lab, name):
    flow = published(lab, {"it": {"kind": "sql", "query": "select 1"}}, input={"n": "integer"})
    action = {"type": "workflow", "workflow": flow}
    with refused("invalid", "no input 'm'.*`n` is missing"):
        lab.triggers.create(name, slug=name, actions=[action | {"input": {"m": "{n}"}}])
    lab.triggers.create(name, slug=name, actions=[action | {"input": {"n": "{n}"}}])
    assert lab.triggers.test(name, payload={"n": 1}).problems == []
    assert "must be a whole number" in lab.triggers.test(name, payload={"n": "many"}).problems[0]
    lab.workflows.disable(flow)
    assert "switched off" in lab.triggers.test(name, payload={"n": 1}).problems[0]

    lab.workflows.delete(flow)
    [warning] = [each for each in lab.notifications.list() if name in each.title]
    assert warning.level == "warning" and flow in warning.body
