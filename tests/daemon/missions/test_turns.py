import base64
import json
import os
from pathlib import Path

import pytest

from tests.support.errors import refused
from tests.support.processes import alive
from tests.support.puppets import puppet_agent, said, shell, steps
from tests.support.server import until
from timon_lab.model.missions import Attachment

HOLD = steps({"say": "holding"}, {"hold": "cancel"})
PID = steps({"report": "pid"})


@pytest.fixture
def gate(tmp_path):
    """A pipe that the puppet waits on, until the test opens it."""
    os.mkfifo(path := tmp_path / "gate")
    return path


def turns(lab, mission):
    query = "select state || coalesce(' ' || reason, '') as s from turns where mission_id = ? order by turn"
    return lab.sql(query, [mission.id]).s.tolist()


def test_everything_in_a_turn_is_recorded_in_order(lab, agent):
    def plan(status):
        return {
            "update": {
                "sessionUpdate": "plan",
                "entries": [{"content": "Look", "priority": "high", "status": status}],
            }
        }

    script = [
        {"think": "Hm"},
        plan("pending"),
        {"say": "A"},
        {"result": 10},
        plan("completed"),
        {"flood": 500},
    ]
    reply = agent.run(steps(*script))
    parts = lab.missions.transcript(reply.mission_id).parts
    assert [part.kind for part in parts] == ["user", "thought", "plan", "text", "tool", "text", "end"]
    assert parts[2].steps[0].status == "completed"
    assert reply.text == "A\n\n" + "".join(f"chunk {number:06} of text " for number in range(500))


def test_a_mission_records_who_started_it_and_works_in_the_agents_folder(agent, tmp_path):
    mission = agent.spawn(steps({"shell": "pwd"}))
    assert mission.wait().text.strip() == str(tmp_path)
    assert (mission.info().started_by, mission.info().origin, mission.state) == ("user", "api", "turn_done")


def test_totals_add_up_over_turns_and_an_unreported_cost_stays_unknown(agent):
    mission = agent.spawn(steps({"usage": [10, 1]}))
    assert mission.send(steps({"usage": [20, 2]})).wait().input_tokens == 20
    info = mission.info()
    assert (info.input_tokens, info.output_tokens, info.cost_usd) == (30, 3, None)


def test_messages_sent_mid_turn_are_queued_and_can_be_withdrawn(lab, agent, gate):
    mission = agent.spawn(steps({"hold": str(gate)})).send("second").send("third").send("fourth")
    assert [each.text for each in mission.info().queued] == ["second", "third", "fourth"]
    lab.missions.stop(mission.id, turn=4)
    gate.write_bytes(b"")
    assert mission.wait().text == "Heard: third"
    assert turns(lab, mission) == ["done", "done", "done", "interrupted stopped"]
    assert (mission.state, mission.info().queued, mission.wait().turn) == ("turn_done", [], 3)


def test_a_withdrawn_message_comes_back_whole_and_a_running_one_is_left_alone(lab, agent, gate):
    mission = agent.spawn(steps({"hold": str(gate)}))
    long_text = "Explain this. " * 200
    attached = [Attachment(name="cell", text="x = 1"), Attachment(name="a.bin", data="AAE=")]
    queued = lab.missions.send(mission.id, long_text, attachments=attached)
    text, _, path = lab.missions.withdraw(mission.id, queued.turn).text.partition("\n\nAttached file: ")
    assert (text, Path(path).read_bytes()) == (f"{long_text}\n\nAttached, cell:\n```\nx = 1\n```", b"\0\1")
    for turn in (1, queued.turn):
        with refused("conflict", "not in the queue"):
            lab.missions.withdraw(mission.id, turn)
    gate.write_bytes(b"")
    mission.wait()
    assert turns(lab, mission) == ["done", "interrupted stopped"]


def test_a_message_can_interrupt_the_turn(lab, agent):
    mission = agent.spawn(HOLD)
    said(lab, mission, "holding")
    assert mission.send("now", interrupt=True).wait().text == "Heard: now"
    assert turns(lab, mission) == ["interrupted stopped", "done"]


def test_stop_ends_the_turn_and_keeps_the_process(lab, agent):
    mission = agent.spawn(PID)
    pid = mission.wait().text
    said(lab, mission.send(HOLD), "holding")
    mission.stop()
    with refused("unavailable", "stopped") as error:
        mission.wait()
    assert (error.value.reply.text, mission.state, mission.reason) == ("holding", "interrupted", "stopped")
    assert mission.send(PID).wait().text == pid
    assert mission.reason is None


def test_an_agent_that_ignores_stop_loses_its_process(lab, agent):
    mission = agent.spawn(PID)
    pid = mission.wait().text
    said(lab, mission.send(steps({"say": "deaf"}, {"hold": "forever"})), "deaf")
    mission.stop()
    assert (mission.reason, alive(pid)) == ("stopped", False)


def test_a_mission_can_be_stopped_before_its_process_is_ready(agent):
    mission = agent.spawn(HOLD)
    mission.stop()
    assert mission.reason == "stopped"
    assert mission.send("go on").wait().text == "Heard: go on"
    assert "notice" not in set(mission.transcript().parts.df().kind)


def test_kill_ends_detached_children_and_keeps_queued_messages_unsent(lab, agent):
    sleeper = "s.Popen(['sleep', '600'], start_new_session=True, stdout=s.DEVNULL, stderr=s.DEVNULL)"
    detach = f'python -c "import subprocess as s; print({sleeper}.pid)"'
    mission = agent.spawn(steps({"shell": detach}))
    child = mission.wait().text
    said(lab, mission.send(HOLD).send("later"), "holding")
    assert alive(child)
    mission.kill()
    assert not alive(child)
    *_, unsent, end = mission.transcript().parts
    assert (unsent.text, end.outcome.started_at, end.outcome.detail[:8]) == ("later", None, "Not sent")


def test_a_message_reopens_a_closed_mission(agent):
    mission = agent.spawn(PID)
    pid = mission.wait().text
    mission.close()
    assert (mission.state, alive(pid)) == ("closed", False)
    assert mission.send("back").wait().text == "Heard: back"
    assert mission.state == "turn_done"


def test_stop_everything_reaches_an_agent_a_project_or_all(lab, new_agent):
    agents = [new_agent(), new_agent(project="shop"), new_agent()]
    missions = [each.spawn(HOLD) for each in agents]
    for scope, expected in zip([{"agent": agents[0].name}, {"project": "Shop"}, {}], missions, strict=True):
        assert [each.id for each in lab.missions.stop_all(**scope)] == [expected.id]
    assert [(each.reason, each.transcript().parts[0].text) for each in missions] == [("stopped", HOLD)] * 3


def test_an_idle_process_is_stopped_and_the_next_message_resumes(own_server):
    with own_server(args=["--TimonLab.idle_process_seconds=0.1"]) as server:
        mission = puppet_agent(server.connect(), server.root).spawn(PID)
        pid = mission.wait().text
        until(lambda: not alive(pid), "the idle process to end")
        prompt = json.loads(mission.send(steps({"report": "prompt"})).wait().text)
        assert "earlier process" not in prompt
        assert "notice" not in [part.kind for part in mission.transcript().parts]


def test_only_a_few_idle_processes_are_kept(agent):
    pids = [agent.run(PID).text for _ in range(10)]
    until(lambda: [alive(pid) for pid in pids] == [False] * 2 + [True] * 8, "the oldest two to end")


@pytest.mark.parametrize("flags", [["--forgetful"], ["--forgetful", "--same-id"]])
def test_a_lost_conversation_starts_afresh_from_the_record_once_and_says_so(new_agent, flags):
    mission = new_agent(flags=flags).spawn("The word is teal.")
    mission.wait()
    mission.kill()
    first, second = (json.loads(mission.send(steps({"report": "prompt"})).wait().text) for _ in range(2))
    assert ("User: The word is teal." in first, "You: Heard: The word" in first, "teal" in second) == (
        True,
        True,
        False,
    )
    assert "Do as told." in first
    assert ["afresh" in part.text for part in mission.transcript().parts if part.kind == "notice"] == [True]


def test_a_wait_that_times_out_leaves_the_turn_running(agent):
    mission = agent.spawn(steps(shell("make")))
    mission.requests(timeout=60)
    with pytest.raises(TimeoutError, match="still running"):
        mission.wait(timeout=0)
    assert mission.state == "waiting"


def test_attachments_reach_the_agent(server, agent):
    png = base64.b64encode(b"\x89PNG").decode()
    attachments = [
        Attachment(name="Cell 3", text="x = '```'"),
        Attachment(name="../../plot.png", media_type="image/png", data=png),
    ]
    reply = agent.run(steps({"report": "blocks"}), attachments=attachments)
    blocks = json.loads(reply.text)
    text = "".join(block.get("text", "") for block in blocks)
    saved = Path(text.rpartition("Attached file: ")[2])
    assert "Cell 3:\n````\nx = '```'\n````" in text
    assert (saved.read_bytes(), saved.parents[1]) == (
        b"\x89PNG",
        server.home / "missions" / reply.mission_id / "scratch",
    )
    assert [block["data"] for block in blocks if block["type"] == "image"] == [png]


def test_an_unfit_message_starts_nothing(lab, agent):
    with refused("invalid", "empty"):
        agent.spawn("  ")
    with refused("quota", "Attach it"):
        agent.spawn("x" * 1_000_001)
    with refused("invalid", "base64"):
        agent.spawn("x", attachments=[Attachment(name="a", data="not base64!")])
    assert lab.missions.list(agent=agent.name) == []


def test_a_transcript_is_paged_backwards(lab, agent):
    mission = agent.run(steps(*[{"result": 5}] * 5)).mission_id
    newest = lab.missions.transcript(mission, limit=4)
    oldest = lab.missions.transcript(mission, before=newest.parts[0].seq, limit=4)
    assert ([part.seq for part in oldest.parts + newest.parts], newest.more, oldest.more) == (
        [*range(1, 8)],
        True,
        False,
    )
