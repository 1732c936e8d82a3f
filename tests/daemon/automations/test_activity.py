"""What keeps a server from being stopped as idle."""

import asyncio
import json
import os
from dataclasses import replace

import pytest

from tests.support.boards import repository, script
from tests.support.errors import refused
from tests.support.puppets import PUPPET, shell, steps
from tests.support.receiver import receiving
from tests.support.server import until
from timon_lab.daemon.core.principals import Origin, Principal
from timon_lab.daemon.wiring.activity import is_active, on_activity


@pytest.fixture
def settles(clocked):
    """Lets the daemon run until the condition holds, and then says whether it is active."""
    clocked("backend.add", name="puppet", command=PUPPET)
    clocked("agent.create", name="puppet", cwd=str(clocked.folder), backend="puppet", project="mill")

    def settle(condition):
        until(lambda: clocked.run(asyncio.sleep(0.01)) or condition(), "the daemon")
        return is_active(clocked.daemon)

    return settle


def test_a_tasks_own_step_is_work_and_its_agents_wait_for_a_person_is_not(clocked, settles, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    os.mkfifo(gate := clocked.folder / "gate")
    began, folder = clocked.folder / "began", repository(clocked.folder / "mill")
    clocked(
        "project.create", name="mill", folder=str(folder), autonomy="edit", setup=f"touch {began}; cat {gate}"
    )
    clocked("agent.update", name="puppet", role="coder")
    body = script(code=[shell("make"), {"hold": "cancel"}])
    clocked("task.add", title="Grind", body=body, project="mill", type="code", assignee="puppet")
    assert not is_active(clocked.daemon)

    async def start():
        clocked.daemon.kanban.dispatcher.start()

    clocked.run(start())
    assert settles(began.exists) and not clocked.daemon.missions.running_turns
    gate.write_text("Go on.")
    assert not settles(lambda: clocked("request.list"))
    clocked("request.answer", request_id=clocked("request.list")[0].id, answer="allow")
    assert settles(lambda: clocked("mission.list", state="working"))


def test_a_workflows_own_node_is_work_and_one_that_waits_for_a_person_is_not(clocked, settles):
    with receiving() as receiver:
        receiver.answers.append(None)
        nodes = {
            "ask": {"kind": "agent", "agent": "puppet", "prompt": "Go.\n" + steps(shell("make"))},
            "sign": {"kind": "approval", "title": "Ship it?"},
            "ship": {"kind": "webhook", "when": "sign", "url": receiver.url},
        }
        clocked("workflow.create", name="ship", draft=json.dumps({"nodes": nodes}))
        clocked("workflow.publish", name="ship")
        run = clocked("workflow.run", name="ship")
        assert not settles(lambda: clocked("request.list"))
        clocked("workflow.approve", run_id=run.id)
        assert settles(receiver.calls.qsize)
        clocked("mission.stop_all", agent="puppet")
        assert clocked.daemon.busy and not clocked.daemon.missions.running_turns


def test_an_enabled_routine_counts_only_if_the_operator_says_so(clocked):
    policy = clocked.daemon.missions.around.policy
    clocked("routine.create", name="Daily", agent="worker", prompt="Report.", cron="0 9 * * *")
    assert not is_active(clocked.daemon)
    policy.routines_keep_server_active = True
    assert is_active(clocked.daemon)
    # Timon's own routines, such as the nightly backup, are still enabled.
    clocked("routine.disable", name="Daily")
    assert not is_active(clocked.daemon)


def test_a_persons_change_counts_and_a_read_a_refusal_or_an_automations_change_does_not(clocked):
    noted, person = [], replace(Principal.user(), origin=Origin("mcp"))
    on_activity(clocked.daemon, lambda: noted.append(True))

    def counts(caller, operation, **arguments):
        noted.clear()
        clocked.run(clocked.daemon.dispatcher.dispatch(caller, operation, arguments))
        return bool(noted)

    assert counts(person, "notification.send", title="Done")
    assert not counts(person, "notification.list")
    for inside in (Principal.user(), Principal.system()):
        assert not counts(inside, "notification.send", title="Done")
    with refused("forbidden"):
        counts(replace(person, rights=frozenset()), "notification.send", title="Done")
    assert not noted
