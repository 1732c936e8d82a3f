"""A tool call that has waited returns in time, also when no place is free by then."""

import asyncio

import pytest

from tests.support.errors import refused
from timon_lab.daemon.budgets import places
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions import asking
from timon_lab.model.tools import ToolCall

HOLD = {"hold": "cancel"}


@pytest.fixture
def crowded(open_home, monkeypatch):
    """A home, and its conversation whose only place another mission is in line for."""
    monkeypatch.setattr(asking, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(places, "PLACE_SECONDS", 0.01)
    home = open_home()
    home.hire()
    home("limit.set", concurrent_missions=1)
    first, _ = home.spawn(HOLD), home.spawn(HOLD)
    return home, home.daemon.missions.live[first.id]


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
