"""Killing reaches all the work that was handed down."""

import pytest

from tests.support.errors import refused
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.starting import Starter

HOLD = {"hold": "cancel"}


@pytest.fixture
def home(open_home):
    home = open_home()
    home.hire(permission_mode="bypass")
    return home


def agent_of(mission):
    return Principal.user().as_agent(mission.agent, mission.agent_id, mission.id)


@pytest.mark.parametrize("operation", ["mission.kill", "mission.stop_all"])
def test_a_grandchild_is_ended_though_those_above_it_have_left_memory(home, operation):
    home.hire("boss", permission_mode="bypass")
    home("agent.update", name="worker", reports_to="boss")
    top = home.spawn(HOLD, agent="boss")
    middle = home.spawn(HOLD, caller=agent_of(top))
    bottom, other = home.spawn(HOLD, caller=agent_of(middle)), home.spawn(HOLD)
    live = home.daemon.missions.live
    for each in (live[top.id], live[middle.id]):
        home.run(each.stop())
        # What idling and the garbage collector do in time.
        home.run(each._process.end())
        del live[each.mission.id]
    home(operation, **{"mission_id": top.id} if operation == "mission.kill" else {"agent": "boss"})
    assert [home("mission.get", mission_id=each.id).reason for each in (bottom, other)] == ["stopped", None]


@pytest.mark.parametrize("operation", ["mission.spawn", "mission.send"])
def test_work_that_is_being_handed_down_does_not_outlive_stopping_everything(home, monkeypatch, operation):
    parent = home.spawn(HOLD)
    child, compose = home.spawn(HOLD, caller=agent_of(parent)), Starter._compose

    async def compose_and_stop(*arguments):
        message = await compose(*arguments)
        await home.daemon.dispatcher.dispatch(Principal.user(), "mission.stop_all", {})
        return message

    spawn, send = {"agent": "worker", "prompt": "More"}, {"mission_id": child.id, "text": "More"}
    with monkeypatch.context() as patch, refused("conflict", "was killed"):
        patch.setattr(Starter, "_compose", compose_and_stop)
        home(operation, agent_of(parent), **spawn if operation == "mission.spawn" else send)
    assert home.rows("SELECT state, count(*) FROM turns GROUP BY ALL") == [["interrupted", 2]]

    home("mission.send", mission_id=parent.id, text='[{"hold": "cancel"}]')
    assert home.finish(home("mission.spawn", agent_of(parent), **spawn)).text == "Heard: More"
