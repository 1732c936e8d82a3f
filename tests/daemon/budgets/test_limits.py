import asyncio
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.errors import refused
from tests.support.processes import alive
from tests.support.puppets import call, said, shell, steps
from timon_lab.daemon.budgets.places import Place, Places
from timon_lab.daemon.missions.guard import Guard
from timon_lab.model.budgets import Limits

HOLD = steps({"say": "busy"}, {"hold": "cancel"})


@pytest.fixture
def limit(lab):
    yield lab.limits.set
    lab.limits.set(**Limits().model_dump())


def test_missions_past_the_limit_queue_in_order_and_can_be_stopped_there(lab, agent, limit):
    limit(concurrent_missions=1)
    first, second, third, fourth = (
        agent.spawn(HOLD),
        agent.spawn(HOLD),
        agent.spawn("Dropped"),
        agent.spawn("Last"),
    )
    assert [each.state for each in (first, second, third, fourth)] == ["working", *["queued"] * 3]
    third.stop()
    first.stop()
    said(lab, second, "busy")
    assert (third.reason, fourth.state) == ("stopped", "queued")
    limit(concurrent_missions=2)
    assert fourth.wait().text == "Heard: Last"
    assert lab.missions.wait(third.id).started_at is None


def test_a_mission_that_waits_for_a_card_holds_no_place_and_needs_one_to_go_on(lab, agent, limit):
    limit(concurrent_missions=1)
    asking = agent.spawn(steps(shell("make")))
    [card] = asking.requests(timeout=60)
    busy = agent.spawn(HOLD)
    said(lab, busy, "busy")
    lab.requests.answer(card.id, "allow")
    assert lab.missions.transcript(asking.id).mission.state == "queued"
    busy.stop()
    assert asking.wait().text == "allowed"


def test_a_mission_that_waits_for_a_notebooks_cell_holds_no_place(lab, new_agent, limit, tmp_path):
    agent, path = new_agent(permission_mode="bypass"), tmp_path / "slow.ipynb"
    os.mkfifo(tmp_path / "gate")
    cell = lab.notebooks.insert(path, "open('gate').read()").cell
    limit(concurrent_missions=1)
    waiting = agent.spawn(steps(call("notebook_run", path=str(path), cell=cell)))
    with (tmp_path / "gate").open("w") as gate:
        assert agent.run("Meanwhile").text == "Heard: Meanwhile"
        gate.write("OPENED")
    assert "OPENED" in waiting.wait().text


def test_work_handed_down_needs_no_second_place_and_ends_at_the_depth_limit(lab, agent, limit):
    limit(concurrent_missions=1, delegation_depth=2)

    def delegate():
        return agent.run(steps(call("delegate")), tools=[delegate]).text

    assert "handed down 2 levels at most" in delegate()
    top, middle, bottom = sorted(lab.missions.list(agent=agent.name), key=lambda each: each.depth)
    assert (top.parent_id, middle.parent_id, bottom.parent_id) == (None, top.id, middle.id)


def test_a_silent_agent_is_stopped_and_one_that_waits_for_a_person_is_not(lab, agent, limit):
    asking = agent.spawn(steps(shell("make")))
    [card] = asking.requests(timeout=60)
    silent = agent.spawn(steps({"report": "pid"}, {"say": " busy"}, {"hold": "cancel"}))
    said(lab, silent, "busy")
    limit(silence_seconds=1)
    with refused("unavailable", "no sign for 1 s") as error:
        silent.wait()
    limit(silence_seconds=600)
    assert (error.value.reason, alive(error.value.reply.text.split()[0])) == ("stalled", False)
    lab.requests.answer(card.id, "allow")
    assert asking.wait().text == "allowed"


def test_a_command_that_prints_is_not_silent(open_home, monkeypatch):
    signs, heard = [], Guard.heard
    monkeypatch.setattr(Guard, "heard", lambda guard: signs.append(heard(guard)))
    begun = {"sessionUpdate": "tool_call", "toolCallId": "make", "kind": "execute", "title": "make"}
    printed = {"terminal_output_delta": {"data": "A line\n"}}
    line = {"update": {"sessionUpdate": "tool_call_update", "toolCallId": "make", "_meta": printed}}
    home = open_home()
    home.hire()
    home.finish(home.spawn({"update": begun}, *[line] * 100))
    assert len(signs) > 100


@given(st.integers(1, 3), st.lists(st.tuples(st.integers(0, 4), st.sampled_from(["wait", "resume", "end"]))))
def test_places_are_never_overbooked_nor_left_free_while_a_turn_is_in_line(most, moves):
    async def wait(place, until):
        async with place.waiting():
            await until.wait()

    async def scenario():
        places = Places(None)
        places.limits = Limits(concurrent_missions=most)
        turns, waits, ended, tasks = [Place(places, lambda: None) for _ in range(5)], {}, set(), []
        for turn in turns:
            turn.request()
        for number, move in moves:
            turn = turns[number]
            if move == "wait":
                waits.setdefault(turn, []).append(until := asyncio.Event())
                tasks.append(asyncio.create_task(wait(turn, until)))
            elif move == "resume" and waits.get(turn):
                waits[turn].pop().set()
            elif move == "end":
                turn.end()
                ended.add(turn)
            await asyncio.sleep(0)
            wanting = {each for each in turns if each not in ended and not waits.get(each)}
            assert places.held <= wanting and len(places.held) == min(most, len(wanting))
            assert {each for each in turns if each.in_line} == wanting - places.held

    asyncio.run(scenario())
