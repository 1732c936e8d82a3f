"""A tool call that has waited returns in time, also when no place is free by then."""

import asyncio
from contextlib import suppress

import pytest

from tests.support.errors import refused
from timon_lab.daemon.budgets import places
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions import asking, function_operations
from timon_lab.daemon.missions.delegation import Delegation
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import CallResult, Offer
from timon_lab.model.tools import ToolCall

HOLD = {"hold": "cancel"}


@pytest.fixture
def crowded(open_home, monkeypatch):
    """A home, and its conversation whose only place another mission is in line for."""
    monkeypatch.setattr(asking, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(function_operations, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(places, "PLACE_SECONDS", 0.01)
    home = open_home()
    home.hire()
    home("limit.set", concurrent_missions=1)
    first = home.spawn(HOLD, output_schema={"type": "integer"}, offer=Offer(checks_results=True))
    home.spawn(HOLD)
    return home, home.daemon.missions.live[first.id]


def as_agent(conversation):
    mission = conversation.mission
    return Principal.user().as_agent(mission.agent, mission.agent_id, mission.id)


def test_a_question_and_an_unanswered_card_return_and_the_turn_works_past_the_limit(crowded):
    home, conversation = crowded
    assert home.run(asyncio.wait_for(conversation.asking.ask("Which?", []), 10)).answer is None
    call = ToolCall(id="call", tool="mcp__timon__agent_update", kind="mcp", title="A call")
    with refused("unavailable", "not answered yet"):
        home.run(asyncio.wait_for(conversation.asking.permit_own_tool(call), 10))
    assert conversation.running.place.held and conversation.mission.state != "queued"


def test_an_answer_given_while_the_turn_is_in_line_is_delivered_once(crowded, monkeypatch):
    home, conversation = crowded
    monkeypatch.setattr(places, "PLACE_SECONDS", 600)

    async def scenario():
        dispatch, missions = home.daemon.dispatcher.dispatch, home.daemon.missions
        question = asyncio.create_task(conversation.asking.ask("Which?", []))
        async for _ in missions.changes(conversation.mission.id, 10):
            if conversation.running.place.in_line:
                break
        [card] = await dispatch(Principal.user(), "request.list", {})
        await dispatch(Principal.user(), "request.answer", {"request_id": card.id, "answer": "Blue"})
        await dispatch(Principal.user(), "limit.set", {"concurrent_missions": 2})
        return await question

    assert home.run(scenario()).answer is None
    assert [each.text for each in conversation.mission.queued] == ["You asked: Which?\n\nMy answer: Blue"]


def test_a_turn_has_a_place_again_however_its_wait_for_other_work_ends(crowded):
    home, conversation = crowded

    async def wait(ending):
        with suppress(TimonError, asyncio.CancelledError):
            async with Delegation(home.daemon.missions).waiting(as_agent(conversation), 0):
                assert not conversation.running.place.held
                if ending:
                    raise ending
        return conversation.running.place.held and conversation.mission.state != "queued"

    endings = [None, TimonError("not_found", "No such turn."), asyncio.CancelledError()]
    assert [home.run(wait(ending)) for ending in endings] == [True] * 3


def test_a_result_that_a_busy_cell_checks_can_be_handed_in_again_at_no_cost(crowded, monkeypatch):
    home, conversation = crowded
    turn, dispatch = conversation.running, home.daemon.dispatcher.dispatch

    def submit():
        home.run(asyncio.wait_for(dispatch(as_agent(conversation), "result.submit", {"value": 7}), 10))

    for _ in range(4):
        with refused("unavailable", "same call again"):
            submit()
    [check] = home.run(turn.link.next_calls(0)).calls
    turn.link.answer(check.id, CallResult())
    monkeypatch.setattr(asking, "PATIENCE_SECONDS", 600)
    submit()
    assert (turn.desk.accepted, turn.desk.value, turn.place.held) == (True, 7, True)
