import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.errors import refused
from tests.support.puppets import edit, question, shell, steps
from timon_lab import TimonError

ASK = question("Which colour?", choices=["red", "teal"])


def card_of(mission):
    (card,) = mission.requests(timeout=60)
    return card


def asks(agent, step):
    """Whether a new mission needs a card for this step."""
    mission = agent.spawn(steps(step))
    needed = bool(mission.requests(timeout=60))
    mission.kill()
    return needed


def test_a_card_shows_the_diff_and_holds_the_mission_until_it_is_answered(lab, agent, tmp_path):
    mission = agent.spawn(steps(edit(tmp_path / "a.py")))
    card = card_of(mission)
    assert (mission.state, card.answers) == ("waiting", ["allow", "allow_session", "allow_always", "deny"])
    assert (card.call.changes[0].new_text, str(tmp_path / "a.py") in card.covers) == ("new\n", True)
    assert card.id in [each.id for each in lab.requests.list()]
    lab.requests.answer(card.id, "allow")
    assert (mission.wait().text, mission.requests()) == ("allowed", [])


def test_a_card_is_answered_once_however_many_try(lab, agent):
    mission = agent.spawn(steps(shell("make")))
    card = card_of(mission)

    def answer(word):
        try:
            return lab.requests.answer(card.id, word).answer
        except TimonError as error:
            return error.code

    outcomes = sorted(
        ThreadPoolExecutor(6).map(answer, ["allow", "deny"] * 3), key=lambda each: each == "conflict"
    )
    assert outcomes[1:] == ["conflict"] * 5
    assert mission.wait().text == {"allow": "allowed", "deny": "denied"}[outcomes[0]]


def test_a_wrong_answer_leaves_the_card_open(lab, agent):
    mission = agent.spawn(steps({"permit": {"kind": "execute"}}))
    card = card_of(mission)
    assert (card.answers, card.covers) == (["allow", "deny"], None)
    with refused("invalid", "allow, deny"):
        lab.requests.answer(card.id, "allow_always")
    with refused("not_found"):
        lab.requests.answer(f"{mission.id}-999", "allow")
    assert mission.state == "waiting"


def test_a_denials_note_reaches_an_agent_whose_cli_cannot_carry_it(lab, agent):
    mission = agent.spawn(steps(shell("rm -r build")))
    lab.requests.answer(card_of(mission).id, "deny", note="Use make clean.")
    assert mission.wait().text == "denied\n\nHeard: Use make clean."
    assert [part.call.status for part in mission.transcript().parts if part.kind == "tool"] == ["denied"]


def test_allow_for_this_session_ends_with_the_process(lab, agent):
    mission = agent.spawn(steps(shell("make"), shell("make")))
    lab.requests.answer(card_of(mission).id, "allow_session")
    assert mission.wait().text == "allowed\n\nallowed"
    assert [each.scope for each in lab.permissions.list(agent.name)] == ["session"]
    assert asks(agent, shell("make"))
    mission.kill()
    assert lab.permissions.list(agent.name) == []
    assert card_of(mission.send(steps(shell("make")))).title == "make"


def test_always_allow_covers_this_agent_and_this_request_until_it_is_revoked(lab, agent, new_agent):
    agent.run(steps(shell("make")), on_request=lambda _: "allow_always")
    assert not asks(agent, shell("make"))
    assert asks(agent, shell("make install"))
    assert asks(new_agent(), shell("make"))
    lab.permissions.revoke(lab.permissions.list(agent.name)[0].id)
    assert asks(agent, shell("make"))


@pytest.mark.parametrize(
    ("settings", "text", "by"),
    [
        ({"permission_mode": "bypass"}, "allowed", "bypass mode"),
        ({"permission_mode": "bypass", "denied_tools": ["Bash"]}, "denied", "denied tools"),
        ({"permission_mode": "plan", "allowed_tools": ["Bash"]}, "denied", "plan mode"),
        ({"allowed_tools": ["Bash(make *)"]}, "allowed", "allowed tools"),
    ],
)
def test_what_the_settings_decide_is_recorded_without_a_card(lab, new_agent, settings, text, by):
    reply = new_agent(**settings).spawn(steps(shell("make test"))).wait()
    recorded = lab.sql("select automatic, decided_by from approvals where mission_id = ?", [reply.mission_id])
    assert (reply.text, recorded.values.tolist()) == (text, [[True, by]])


def test_a_tool_denied_while_its_card_is_open_cannot_be_allowed(lab, agent):
    card = card_of(agent.spawn(steps(shell("make"))))
    lab.agents.update(agent.name, denied_tools=["Bash"])
    with refused("forbidden", "denied tools"):
        lab.requests.answer(card.id, "allow")


def test_stopping_takes_the_card_away(lab, agent):
    mission = agent.spawn(steps(shell("make")))
    card = card_of(mission)
    mission.stop()
    assert (mission.requests(), mission.info().open_requests, mission.reason) == ([], 0, "stopped")
    with refused("conflict", "no longer open"):
        lab.requests.answer(card.id, "allow")


def test_a_question_gets_a_choice_or_free_text(lab, agent):
    mission = agent.spawn(steps(ASK))
    card = card_of(mission)
    assert (card.kind, card.title, card.answers, mission.state) == (
        "question",
        "Which colour?",
        ["red", "teal"],
        "waiting",
    )
    lab.requests.answer(card.id, "Mauve, please")
    assert json.loads(mission.wait().text)["answer"] == "Mauve, please"
    assert mission.info().turn == 1


def test_an_answer_that_outlives_the_call_arrives_as_a_follow_up(lab, agent):
    mission = agent.spawn(steps({**ASK, "detach": True}, shell("pause")))
    while len(cards := {card.kind: card for card in mission.requests(timeout=60)}) < 2:
        pass
    lab.requests.answer(cards["permission"].id, "allow")
    mission.wait()
    assert (mission.state, [card.id for card in mission.requests()]) == ("turn_done", [cards["question"].id])
    lab.requests.answer(cards["question"].id, "teal")
    assert mission.wait().text == "Heard: My answer: teal"


def test_with_nobody_to_ask_cards_are_refused_at_once_and_say_why(agent, capsys):
    reply = agent.run(steps(shell("make"), ASK))
    assert (reply.text[:6], "Nobody is there to answer" in reply.text) == ("denied", True)
    assert "Denied: make. Nobody is there to approve" in capsys.readouterr().err
