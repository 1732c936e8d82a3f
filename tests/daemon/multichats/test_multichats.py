import json
import uuid

import pytest

from tests.support.errors import refused


@pytest.fixture
def name():
    return f"Team {uuid.uuid4().hex[:6]}"


def saved(lab, name):
    return [each for each in lab.multichats.list() if each.name.lower() == name.lower()]


def test_a_template_is_saved_replaced_only_on_request_and_deleted(lab, new_agent, name):
    one, other = new_agent().name, new_agent().name
    cursor = lab.missions.events(timeout=0).cursor
    first = lab.multichats.save(f" {name} ", [other, one.upper(), other])
    assert (first.name, first.agents) == (name, [other, one])
    assert "multichats" in [getattr(each, "topic", None) for each in lab.missions.events(after=cursor).events]

    with refused("conflict", "pass `replace`"):
        lab.multichats.save(name.upper(), [one])
    assert saved(lab, name) == [first]
    lab.multichats.save(name.upper(), [one], replace=True)
    assert [(each.id, each.agents) for each in saved(lab, name)] == [(first.id, [one])]

    lab.multichats.delete(name)
    with refused("not_found", "no Multichat template"):
        lab.multichats.delete(name)


def test_bad_input_is_refused_and_starts_nothing(lab, agent, name):
    for code, match, action in [
        ("invalid", "one line", lambda: lab.multichats.save(" ", [agent.name])),
        ("invalid", "at least one", lambda: lab.multichats.save(name, [])),
        ("quota", "12 agents", lambda: lab.multichats.save(name, list("abcdefghijklm"))),
        ("not_found", "no agent named", lambda: lab.multichats.spawn("hi", [agent.name, "nobody"])),
        ("invalid", "either", lambda: lab.multichats.spawn("hi")),
        ("invalid", "either", lambda: lab.multichats.spawn("hi", [agent.name], template=name)),
        ("invalid", "message is empty", lambda: lab.multichats.spawn(" ", [agent.name])),
    ]:
        with refused(code, match):
            action()
    assert saved(lab, name) == lab.missions.list(agent=agent.name) == []


def test_a_template_outlives_its_agents(lab, new_agent, name):
    stays, goes = new_agent().name, new_agent().name
    lab.multichats.save(name, [goes, stays])
    lab.agents.delete(goes)
    new_agent(name=goes)
    assert [(each.agents, each.deleted_agents) for each in saved(lab, name)] == [([stays], [goes])]
    assert [each.agent for each in lab.multichats.spawn("hi", template=name)] == [stays]

    lab.agents.delete(stays)
    with refused("invalid", "were deleted"):
        lab.multichats.spawn("hi", template=name)


def test_an_agent_that_cannot_start_does_not_stop_the_others(lab, server, new_agent, tmp_path):
    one, homeless, other = (new_agent().name for _ in range(3))
    (folder := tmp_path / "gone").mkdir()
    lab.agents.update(homeless, cwd=folder)
    folder.rmdir()

    first, failed, last = json.loads(
        server.cli("multichat", "spawn", "hi", one, homeless, other, "--json").stdout
    )
    assert (failed["agent"], failed["mission_id"]) == (homeless, None)
    assert "does not exist" in failed["error"]
    assert [lab.mission(each["mission_id"]).wait().text for each in (first, last)] == ["Heard: hi"] * 2
