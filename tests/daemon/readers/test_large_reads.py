import json

import pytest

from tests.support.errors import refused
from tests.support.model_server import Fail, Gate, ModelServer, Say
from tests.support.puppets import call, shell, steps, turn

ASK = call("file_ask", path="big.log", question="What failed?")


@pytest.fixture(scope="module")
def model(lab):
    with ModelServer() as running:
        lab.backends.add_gateway("cheap", running.url)
        lab.vault.put("CHEAP_KEY", "the-key-of-the-cheap-one", variable=False)
        lab.profiles.put("cheap-default", backend="cheap", model="small", secret="CHEAP_KEY", default=True)
        yield running
    lab.profiles.rm("cheap-default")
    lab.vault.rm("CHEAP_KEY")
    lab.backends.remove("cheap")


@pytest.fixture
def asker(new_agent, model, tmp_path):
    (tmp_path / "big.log").write_text("started\nthe disk failed, the-key-of-the-cheap-one\n")
    return new_agent(large_reads="suggest", reader_backend="cheap", allowed_tools=["Read(*.log)"])


def test_a_reader_answers_on_its_default_profile_and_the_asker_pays(lab, model, asker):
    model.script(Say("The disk, on line 2."))
    places = lab.limits.get().concurrent_missions
    lab.limits.set(concurrent_missions=1)
    try:
        answer = json.loads((reply := asker.run(steps(ASK))).text)
    finally:
        lab.limits.set(concurrent_missions=places)

    [request] = model.requests
    assert (answer["answer"], answer["last_line"]) == ("The disk, on line 2.", 2)
    assert (request.body["model"], request.tools) == ("small", [])
    assert request.headers["authorization"] == "Bearer the-key-of-the-cheap-one"
    assert "2\\tthe disk failed, ***" in request.text
    reader = lab.missions.get(answer["mission_id"])
    assert (reader.origin, reader.parent_id, reader.state) == ("reader", reply.mission_id, "closed")
    assert "the disk failed" not in lab.missions.transcript(reader.id).model_dump_json()
    with refused("conflict", "one question"):
        lab.missions.send(reader.id, "And then?")

    spent = reader.input_tokens + reader.output_tokens
    assert lab.budgets.set(agent=asker.name, per="day", tokens=10**9).spent_tokens == spent
    assert lab.budgets.set(mission=reply.mission_id, tokens=spent + 1).spent_tokens == spent
    model.script(Say("Again."), Say("Never asked."))
    assert "This reached the budget of mission" in turn(lab.mission(reply.mission_id), ASK, ASK)
    assert len(model.requests) == 1


def test_a_file_goes_to_the_reader_only_as_the_agents_own_read_would(lab, model, asker, tmp_path):
    (tmp_path / "pay.csv").write_text("salaries")
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "disguised.log").symlink_to(tmp_path / "pay.csv")
    lab.agents.update(asker.name, denied_tools=["Read(pay.csv)"])
    model.script(Say("Notes."))
    mission = asker.spawn(steps(call("file_ask", path="disguised.log", question="What?")))
    assert "Read(pay.csv) is among this agent's denied tools" in mission.wait(timeout=50).text

    for answer, said, requests in [("deny", "This was denied", 0), ("allow", "Notes.", 1)]:
        mission.send(steps(call("file_ask", path="notes.txt", question="What?")))
        [card] = mission.requests(timeout=50)
        assert (card.call.tool, card.call.paths) == ("Read", [str(tmp_path / "notes.txt")])
        lab.requests.answer(card.id, answer)
        assert said in mission.wait(timeout=50).text
        assert len(model.requests) == requests


def test_a_reader_that_fails_says_why_and_one_that_is_at_work_stops_with_its_asker(lab, model, asker):
    model.script(Fail(400, "The prompt is too long."))
    mission = asker.spawn(steps(ASK))
    said = mission.wait(timeout=50).text
    assert "The reader gave no answer" in said
    assert "The prompt is too long." in said

    model.script(Say("Reading ", gate := Gate()))
    mission.send(steps(ASK))
    assert gate.reached.wait(50)
    reader = lab.missions.list(agent=asker.name, origin="reader", order="started")[0]
    mission.kill()
    assert lab.missions.wait(reader.id, timeout=50).reason == "stopped"


def test_a_reader_cannot_act_whatever_its_agent_may(lab, new_agent, tmp_path):
    (tmp_path / "big.log").write_text("started\n")
    agent = new_agent(large_reads="suggest", permission_mode="bypass")
    read = {"permit": {"kind": "read", "locations": [{"path": str(tmp_path / "big.log")}]}}
    question = steps(shell("touch made"), read, {"report": "environment"})
    said = json.loads(agent.run(steps(call("file_ask", path="big.log", question=question))).text)["answer"]
    assert said.startswith("denied\n\ndenied{")
    assert "TIMON_TOKEN" not in said


def test_the_tool_and_its_text_are_only_for_an_agent_that_has_it_on(lab, agent):
    def told():
        return [each for each in lab.agents.injections(agent.name) if "file_ask" in each.text]

    mission = agent.spawn(steps({"tools": "timon"}, ASK))
    tools, refusal = mission.wait(timeout=50).text.split("tool_write")
    assert ("file_ask" in tools, "Large reads are off" in refusal, told()) == (False, True, [])

    lab.agents.update(agent.name, large_reads="enforce", large_read_kb=64)
    assert "file_ask" in turn(mission, {"tools": "timon"})
    [item] = told()
    assert ("over 64 KB" in item.text, "refused" in item.text) == (True, False)
    assert "only suggested" in item.note

    lab.agents.update(agent.name, denied_tools=["Read"])
    assert told() == []


def test_a_mission_on_another_backend_than_its_agents_reads_with_its_own_model(lab, new_agent, tmp_path):
    (tmp_path / "big.log").write_text("started\n")
    agent = new_agent(large_reads="suggest", allowed_tools=["Read"])
    mission = lab.mission(agent.run("hello").mission_id)
    lab.agents.update(agent.name, backend="demo", reader_model="only-for-the-demo")
    reader = lab.missions.get(json.loads(turn(mission, ASK))["mission_id"])
    assert (reader.backend, reader.model) == ("puppet", None)


def test_the_readers_model_goes_with_its_backend_and_an_import_needs_that_backend(lab, asker):
    lab.agents.update(asker.name, reader_model="large")
    document = lab.agents.export([asker.name]).text
    assert lab.agents.update(asker.name, reader_backend="").reader_model is None
    lab.agents.import_(document)
    assert lab.agents.get(asker.name).reader_model == "large"
    [imported] = lab.agents.import_(document.replace('"cheap"', '"absent"'))
    assert "no backend absent here for its reader" in imported.notes[0]
    assert lab.agents.get(asker.name).large_reads == "off"
