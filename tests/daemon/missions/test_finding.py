import json
import uuid
from datetime import date, datetime, timedelta

import pytest

from tests.support.errors import refused
from tests.support.puppets import puppet_agent, said, steps

ODD = "100% of O'Neil's \"a_b\" (x.*) \\d"


def finished(lab, agent, prompt, **options):
    mission = lab.missions.spawn(agent.name, prompt, **options)
    lab.missions.wait(mission.id)
    return mission.id


@pytest.fixture(scope="module")
def world(lab, tmp_path_factory):
    """Three missions of a project of their own, oldest first."""
    folder, project = tmp_path_factory.mktemp("finding"), f"Shop-{uuid.uuid4().hex[:6]}"
    one, other = (puppet_agent(lab, folder, project=project, flags=flags) for flags in ([], ["--forgetful"]))
    cost = {
        "sessionUpdate": "usage_update",
        "used": 1,
        "size": 9,
        "cost": {"amount": 0.25, "currency": "USD"},
    }
    # Said in two pieces, so that only the answer has the whole word.
    answer = steps({"say": "CRÈME br"}, {"say": "ûlée"}, {"update": cost}, {"usage": [100, 20]})
    ids = [
        finished(lab, one, answer, origin="cli"),
        finished(lab, one, "padding " * 20 + ODD, origin="map"),
        finished(lab, other, steps({"think": "a private thought"}, {"exit": 1})),
    ]
    yield project, one, other, ids
    lab.missions.stop_all(project=project)


@pytest.fixture
def found(lab, world):
    project, *_, ids = world
    return lambda **filters: sorted(ids.index(m.id) for m in lab.missions.list(project=project, **filters))


def test_filters_narrow_the_list_together(lab, world, found):
    project, one, _, ids = world
    assert len(lab.missions.list(project=project.upper())) == 3
    assert found(backend="puppet-forgetful") == found(state="interrupted") == [2]
    assert found(origin="map") == [1]
    assert found(exclude_origin="map") == found(exclude_origins=["task", "map"]) == [0, 2]
    assert found(agent=one.name, origin="cli") == [0]
    assert found(ids=ids[1:]) == [1, 2]
    assert found(ids=[]) == []


def test_time_is_given_as_a_datetime_a_date_or_an_age(lab, world, found):
    middle = lab.missions.get(world[3][1]).started_at
    assert found(since=middle) == [1, 2]
    assert found(until=middle.isoformat()) == [0, 1]
    assert found(since="1h", until=date.today() + timedelta(1)) == [0, 1, 2]
    assert found(until="2d") == found(since=datetime.now() + timedelta(2)) == []
    for wrong in ("yesterday", "2026-13-01", "9" * 30 + "d"):
        with refused("invalid", "since: .* is not a time. Give a date"):
            found(since=wrong)


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("crème BRÛLÉE", [0]),
        (ODD.upper().replace("\\D", "\\d"), [1]),
        ("%", [1]),
        ("'", [1]),
        ("1_0", []),
        ("padding.*100", []),
        ("' OR true --", []),
        ("  ", [0, 1, 2]),
    ],
)
def test_search_takes_text_as_it_is_in_any_case(found, search, expected):
    assert found(search=search) == expected


def test_search_finds_an_id_and_text_that_is_still_streaming_or_queued(lab, agent):
    mission = agent.spawn(steps({"say": "half"}, {"say": "way"}, {"hold": "cancel"}))
    said(lab, mission, "halfway")
    mission.send("a later wish")
    for search in ("HALFWAY", "later wish", mission.id):
        assert [each.id for each in lab.missions.list(agent=agent.name, search=search)] == [mission.id]


def test_pages_by_start_miss_nothing_while_missions_change(lab, world):
    project, *_, ids = world
    seen = lab.missions.list(project=project, order="started", limit=1)
    lab.missions.configure(ids[0], thinking="")
    assert lab.missions.list(project=project)[0].id == ids[0]
    for order, rest in [("started", ids[1::-1]), ("active", [ids[1]])]:
        assert [each.id for each in lab.missions.list(project=project, order=order, after=seen[0].id)] == rest
    with refused("not_found", "no mission 'gone'"):
        lab.missions.list(after="gone")


def test_the_summary_keeps_unknown_apart_from_zero(lab, world):
    project, _, other, _ = world
    whole = lab.missions.summary(project=project)
    assert (whole.missions, whole.input_tokens, whole.output_tokens, whole.cost_usd) == (3, 100, 20, 0.25)
    assert (whole.running, whole.unknown_tokens, whole.unknown_cost) == (0, 2, 2)
    silent = lab.missions.summary(agent=other.name)
    assert (silent.missions, silent.input_tokens, silent.cost_usd) == (1, None, None)


def test_a_deleted_agents_missions_are_still_found_by_its_name(lab, agent):
    mission_id = finished(lab, agent, "hello")
    lab.agents.delete(agent.name)
    assert agent.name in lab.missions.facets().agent
    assert [each.id for each in lab.missions.list(agent=agent.name)] == [mission_id]
    with refused("not_found", "no agent named"):
        lab.missions.list(agent="never-was")


def test_an_agent_finds_counts_and_exports_only_its_own(lab, world, new_agent):
    project, one, _, ids = world
    agent = new_agent(project=project + "-too")
    mission = agent.spawn("hello")
    mission.wait()

    def use(tool, **arguments):
        mission.send(steps({"mcp": ["timon", tool, arguments]}))
        return mission.wait().text

    assert json.loads(use("mission_list", agent=one.name))["items"] == []
    assert [each["id"] for each in json.loads(use("mission_list", search="e"))["items"]] == [mission.id]
    assert json.loads(use("mission_summary"))["missions"] == 1
    assert json.loads(use("mission_facets"))["agent"] == [agent.name]
    assert "no mission" in use("mission_list", after=ids[0])
    assert "no mission" in use("mission_export", mission_id=ids[0])
    assert "Heard: hello" in use("mission_export", mission_id=mission.id)
