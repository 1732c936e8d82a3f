import json
import uuid

import pytest

from tests.daemon.agents.at_work import HOLDING, NO_CARDS, AtWork
from tests.support.errors import refused
from tests.support.puppets import call, steps


@pytest.fixture
def at_work(server, lab, new_agent):
    def start(**settings):
        agent = new_agent(**NO_CARDS, **settings)
        return agent.name, AtWork(server, lab, agent.spawn(HOLDING))

    return start


def test_strangers_ask_and_answer_and_each_reads_only_its_own_inbox(lab, at_work):
    (ada, as_ada), (bob, as_bob) = at_work(), at_work()
    asked = as_ada("message.send", to=bob.upper(), kind="request", data={"rows": [1, None]})
    mine = lab.messages.send(bob, "Yours?", kind="request")
    assert [each["id"] for each in as_bob("message.receive")] == [mine.id, asked["id"]]
    assert [each["id"] for each in as_bob("message.receive", limit=1)] == [mine.id]
    assert as_bob("message.receive", sender=ada)[0]["data"] == {"rows": [1, None]}

    with refused("forbidden", "reads only its own"):
        as_ada("message.receive", agent=bob)
    with refused("not_found"):
        as_ada("message.pick", ids=[mine.id])
    with refused("not_found"):
        as_ada("message.reply", id=mine.id, text="Mine")
    with refused("invalid", "notification_send"):
        as_ada("message.send", to="user", text="Hello")

    as_bob("message.reply", id=asked["id"], text="Two")
    as_bob("message.reply", id=mine.id, text="Yes")
    [reply] = as_ada("message.receive")
    assert (reply["kind"], reply["sender"], reply["reply_to"]) == ("reply", bob, asked["id"])
    assert [each.text for each in lab.messages.receive(sender=bob)] == ["Yes"]
    assert lab.notifications.list()[0].body == "Yes"
    as_ada("message.pick", ids=[reply["id"]])
    assert as_ada("message.receive") == as_bob("message.receive") == []
    assert len(as_bob("message.receive", status="replied")) == 2
    assert len(lab.missions.list(agent=bob)) == 1

    lab.missions.stop_all()
    lab.agents.rename(ada, f"{ada}-2")
    lab.agents.rename(bob, f"{bob}-2")
    [kept] = lab.messages.receive(f"{ada}-2", status="picked", sender=f"{bob}-2")
    assert (kept.to, kept.text) == (f"{ada}-2", "Two")
    lab.agents.delete(f"{bob}-2")
    with refused("invalid", "was deleted"):
        lab.messages.reply(kept.id, "Thanks")


def test_limits_refuse_with_the_fix(lab, agent):
    with refused("invalid", "empty"):
        lab.messages.send(agent.name, " \r\n")
    with refused("quota", "32,000 characters"):
        lab.messages.send(agent.name, "x" * 16_000, data="x" * 16_000)
    for limit in (0, 201):
        with refused("invalid", "limit"):
            lab.messages.receive(agent.name, limit=limit)


def test_notifications_reach_the_main_inbox_are_rate_limited_and_only_people_manage_them(lab, at_work):
    (name, as_agent), main = at_work(), lab.agents.main.get().name
    missions = lab.missions.list(agent=main)
    sent = [as_agent("notification.send", title=f"Step {n}", task_id="t1") for n in range(10)]
    with refused("quota", r"Wait \d+ s"):
        as_agent("notification.send", title="One more")
    assert [each.id for each in lab.notifications.list(limit=10)] == [each["id"] for each in sent[::-1]]
    assert lab.messages.receive(main, sender=name)[0].text == "Notification (info): Step 9\nTask: t1"
    assert lab.missions.list(agent=main) == missions

    assert as_agent("notification.settings") == {"wake_main": True}
    for operation in ("notification.configure", "notification.dismiss", "agent.main.set"):
        with refused("forbidden", "Only a person"):
            as_agent(operation)
    lab.notifications.dismiss(sent[-1]["id"])
    assert lab.notifications.list()[0].title == "Step 8"
    assert lab.notifications.list(dismissed=True)[0].title == "Step 9"
    with refused("not_found"):
        lab.notifications.dismiss("unknown")


def test_the_command_line_and_an_agents_tools_share_an_inbox(server, lab, agent):
    sent = json.loads(server.cli("message", "send", agent.name, "--data", '{"n": 7}', "--json").stdout)
    mission = agent.spawn(
        steps(
            call("tool_read", name="message_receive", arguments={}),
            call("tool_write", name="message_pick", arguments={"ids": [sent["id"]]}),
            call("tool_write", name="message_reply", arguments={"id": sent["id"], "text": "Seven"}),
        )
    )
    [card] = mission.requests(timeout=50)
    assert "message_reply" in card.title
    lab.requests.answer(card.id, "allow")
    assert '"n":7' in mission.wait().text.replace(" ", "")
    assert "Seven" in server.cli("message", "receive", "--sender", agent.name).stdout


def test_the_seat_moves_only_to_an_agent_that_fits_and_its_holder_stays_fit(lab, new_agent):
    first = lab.agents.main.get().name
    heir = new_agent(project=f"shop-{uuid.uuid4().hex[:6]}", temporary=True).name
    for fault, mend in [
        (
            "have the orchestrator role and belong to no project and not be temporary",
            {"role": "Orchestrator"},
        ),
        ("belong to no project and not be temporary", {"project": ""}),
        ("not be temporary", {"temporary": False}),
    ]:
        with refused("invalid", f"the holder must {fault}\\."):
            lab.agents.main.set(heir)
        lab.agents.update(heir, **mend)
    lab.agents.update(heir, stages=["research"])
    with refused("invalid", "the holder must be valid for the stage chat"):
        lab.agents.main.set(heir)
    lab.agents.update(heir, stages=[])
    try:
        assert lab.agents.main.set(heir).main
        assert [each.name for each in lab.agents.list() if each.main] == [heir]
        assert len(lab.agents.orchestration.get(heir).agents) == len(lab.agents.list()) - 1
        assert not lab.agents.duplicate(heir, f"{heir}-copy").main
        exported = lab.agents.export([heir]).text.replace('"Orchestrator"', '"coder"')
        for breaking in (
            lambda: lab.agents.delete(heir),
            lambda: lab.agents.update(heir, role=""),
            lambda: lab.agents.update(heir, project="shop"),
            lambda: lab.agents.update(heir, temporary=True),
            lambda: lab.agents.update(heir, stages=["research"]),
            lambda: lab.agents.history.restore(heir, 1),
            lambda: lab.agents.import_({"heir.json": exported}, dry_run=True),
        ):
            with refused("conflict", "holds the main seat"):
                breaking()
    finally:
        lab.agents.main.set(first)
    lab.agents.delete(heir)
