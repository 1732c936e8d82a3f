import asyncio
import json

import pytest

from tests.support.errors import refused
from tests.support.puppets import puppet_agent
from timon_lab.daemon.agents.teams import Teams
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.model.organisation import Team

from .at_work import HOLDING, NO_CARDS, AtWork


@pytest.fixture
def hire(lab, tmp_path, unique):
    yield lambda name, **settings: puppet_agent(lab, tmp_path, unique(name), **settings).name
    lab.missions.stop_all()


def test_a_teams_agent_messages_its_team_its_lead_and_main_and_cannot_widen_that(
    server, lab, hire, unique, tmp_path
):
    lead, mate, stranger = hire("lead"), hire("mate"), hire("stranger")
    me = hire("me", reports_to=lead, **NO_CARDS)
    report, team, other = hire("report", reports_to=me), unique("Night"), unique("day")
    call = AtWork(server, lab, lab.agent(me).spawn(HOLDING))
    call("message.send", to=stranger, text="In no team yet")
    lab.teams.create(team, [me.upper(), mate])
    lab.teams.create(other, [report, stranger])
    lab.poles.create(unique("pole"), lead=me)

    for name in (mate, lead, lab.agents.main.get().name):
        call("message.send", to=name, text="Hello")
    for name in (stranger, report):
        with refused(
            "forbidden", rf"{me} may not message {name}: .*\({team}\).*\({lead}\).*A person can add"
        ):
            call("message.send", to=name, text="Hello")
    assert [each.text for each in lab.messages.receive(stranger)] == ["In no team yet"]
    call("message.reply", id=lab.messages.send(me, "Ready?", kind="request").id, text="Yes")
    # Neither a teammate nor the lead of a pole gains anyone to hand work to.
    reach = call("agent.orchestration.get", agent=me)
    assert (reach["agents"], reach["teams"], reach["teammates"]) == ([report], [team], [mate])

    made = call("agent.create", name=unique("made"), cwd=str(tmp_path))["name"]
    copy = call("agent.duplicate", name=report, new_name=unique("copy"))["name"]
    assert [[each["name"] for each in call("team.list", agent=name)] for name in (made, copy)] == [[team]] * 2

    lab.teams.add(other.upper(), [me])
    call("message.send", to=stranger, text="In both teams")
    lab.teams.remove(other, [me])
    with refused("forbidden"):
        call("message.send", to=stranger, text="In one again")
    lab.teams.delete(team)
    call("message.send", to=stranger, text="In none again")


def test_teams_and_poles_follow_an_agent_through_rename_copy_trash_and_export(lab, hire, unique):
    old, mate, new = hire("ann"), hire("bob"), unique("anna")
    team, pole = (
        lab.teams.create(unique("team"), [old, mate]).name,
        lab.poles.create(unique("pole"), lead=old).name,
    )

    def state():
        return lab.teams.get(team).agents, lab.poles.get(pole).lead

    lab.agents.rename(old, new)
    assert state() == ([new, mate], new)
    lab.agents.delete(new)
    lab.teams.update(team, agents=[])
    assert hire("anna") == new
    assert state() == ([], None)
    lab.agents.trash.restore(new, new_name=old)
    copy = lab.agents.duplicate(old, unique("copy")).name
    assert state() == ([old, copy], old)

    exported = lab.agents.export([copy]).text
    lab.teams.delete(team)
    [imported] = lab.agents.import_(exported)
    assert (imported.notes, state()) == ([f"{copy} is now in the team {team}."], ([copy], old))
    document = json.loads(exported)
    document["agents"][0]["teams"] = "everyone"
    with refused("invalid", "list of up to"):
        lab.agents.import_(json.dumps(document))


def test_a_project_is_in_one_pole_and_either_outlives_the_other(server, lab, hire, unique, tmp_path):
    shop, label, north, south = map(unique, ("Shop", "label", "North", "South"))
    lab.projects.create(shop, folder=tmp_path)
    hire("writer", project=label)
    first = lab.poles.create(north, colour=" #ABC ", projects=[shop.upper(), label])
    assert (first.colour, first.projects) == ("#abc", [label, shop])
    assert lab.poles.create(south, projects=[label]).projects == [label]
    assert lab.poles.create(north.upper(), exist_ok=True).projects == [shop]

    for code, hint, attempt in [
        ("conflict", "exists", lambda: lab.poles.update(south, new_name=north.lower())),
        ("invalid", "#1e88e5", lambda: lab.poles.update(south, colour="red; display: none")),
        ("invalid", "one line", lambda: lab.poles.create(" ")),
        ("not_found", "Did you mean", lambda: lab.poles.update(south, projects=[shop, shop + "s"])),
        ("not_found", "no pole", lambda: lab.projects.move(shop, "nowhere")),
    ]:
        with refused(code, hint):
            attempt()
    assert [lab.poles.get(each).projects for each in (north, south)] == [[shop], [label]]

    lab.projects.move(shop, south)
    lab.projects.move(label)
    lab.poles.update(south, new_name=south.upper())
    assert f"{south.upper()}  (pole)\n└─ {shop}  (project)\n" in server.cli("agent", "tree").stdout
    lab.projects.delete(shop)
    lab.projects.create(shop, folder=tmp_path)
    assert lab.poles.get(south).projects == []
    lab.projects.move(shop, north)
    lab.poles.delete(north)
    assert [node.parent_id for node in lab.agents.tree() if node.name in (shop, label)] == [None, None]
    lab.projects.delete(shop)


def test_teams_are_read_back_from_the_database_without_a_purged_agent(tmp_path):
    async def reopened():
        store = Store(tmp_path / "timon.duckdb")
        before, after = Teams(store, EventStream()), Teams(store, EventStream())
        try:
            await before.save([Team(id=name, name=name, agents=["ann", "bob"]) for name in ("day", "night")])
            await before.purge("ann")
            await before.delete("DAY")
            await after.load()
            return after.all()
        finally:
            await store.close()

    assert asyncio.run(reopened()) == [Team(id="night", name="night", agents=["bob"])]
