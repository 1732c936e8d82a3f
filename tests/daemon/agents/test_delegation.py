import json
import os

import pytest

from tests.support.errors import refused
from tests.support.puppets import call, shell, steps
from tests.support.server import TIMON

from .at_work import HOLDING, NO_CARDS, AtWork, ask


@pytest.fixture
def team(server, lab, new_agent):
    """A lead in the middle of a turn, in `ask` mode, and its report, whose own mode is `bypass`."""
    lead = new_agent(**NO_CARDS)
    report = new_agent(reports_to=lead.name, permission_mode="bypass", **NO_CARDS)
    return lead, report, AtWork(server, lab, lead.spawn(HOLDING))


@pytest.fixture
def one_place(lab):
    before = lab.limits.get().concurrent_missions
    lab.limits.set(concurrent_missions=1)
    yield
    lab.limits.set(concurrent_missions=before)


def test_an_agent_hands_work_down_and_reads_the_answer_even_with_one_place(lab, one_place, team):
    lead, report, as_lead = team
    child = as_lead("mission.spawn", agent=report.name, prompt="hello", origin="chat")
    lineage = child["state"], child["origin"], child["started_by"], child["parent_id"], child["depth"]
    assert lineage == ("queued", "agent", lead.name, as_lead.mission.id, 1)
    assert as_lead("mission.wait", mission_id=child["id"])["text"] == "Heard: hello"
    as_lead("mission.send", mission_id=child["id"], text="more")
    assert as_lead("mission.wait", mission_id=child["id"])["text"] == "Heard: more"
    assert {each["id"] for each in as_lead("mission.list")} == {child["id"], as_lead.mission.id}
    with refused("invalid", "your own mission"):
        as_lead("mission.wait", mission_id=as_lead.mission.id)


def test_a_wait_returns_while_the_child_still_holds_the_only_place(lab, one_place, team, tmp_path):
    _, report, as_lead = team
    os.mkfifo(gate := tmp_path / "gate")
    child = as_lead("mission.spawn", agent=report.name, prompt=steps({"hold": str(gate)}, {"say": "done"}))
    assert as_lead("mission.wait", mission_id=child["id"], timeout=0)["state"] in ("queued", "working")
    gate.write_text("go")
    assert as_lead("mission.wait", mission_id=child["id"])["text"] == "done"


def test_handed_down_work_runs_at_no_higher_a_mode_and_ends_with_its_parent(server, lab, team):
    lead, report, as_lead = team
    lab.agents.update(lead.name, permission_mode="accept-edits")
    child = lab.mission(as_lead("mission.spawn", agent=report.name, prompt=HOLDING)["id"])
    as_child = AtWork(server, lab, child)
    grandchild = as_child("mission.spawn", agent=report.name, prompt=steps(shell("rm -r data")))
    assert (grandchild["permission_mode"], grandchild["depth"]) == ("accept-edits", 2)
    while not lab.requests.list(grandchild["id"]):
        lab.missions.wait(grandchild["id"], timeout=0.05)
    with refused("forbidden", f"{report.name} runs in accept-edits"):
        as_child("agent.create", name="never-made", cwd=report.info().cwd, permission_mode="bypass")
    lab.agents.update(lead.name, permission_mode="ask")
    assert as_lead("mission.send", mission_id=child.id, text="later")["highest_mode"] == "ask"
    as_lead.mission.kill()
    assert [lab.missions.get(each).state for each in (child.id, grandchild["id"])] == ["interrupted"] * 2


def test_a_child_of_an_unattended_turn_raises_no_card(lab, new_agent):
    lead = new_agent(**NO_CARDS)
    reply = lead.run(
        steps(call("mission_spawn", agent=lead.name, prompt=steps(shell("make")))), on_request="deny"
    )
    assert lab.missions.wait(json.loads(reply.text)["id"]).text == "denied"


def test_nobody_is_asked_to_approve_work_for_an_agent_that_is_out_of_reach(lab, new_agent):
    asker, other = new_agent(), new_agent()
    reply = asker.run(steps(call("mission_spawn", agent=other.name, prompt="hello")), on_request="deny")
    assert f"{asker.name} may not start a mission for {other.name}: by the reporting lines" in reply.text
    assert lab.sql("from approvals where mission_id = ?", [reply.mission_id]).empty


def test_the_timon_command_in_an_agents_shell_hands_work_down_too(lab, new_agent):
    lead = new_agent(**NO_CARDS)
    report, other = new_agent(reports_to=lead.name), new_agent()
    commands = [{"shell": f"{TIMON} spawn {each.name} hello"} for each in (report, other)]
    text = lead.run(steps(*commands)).text
    assert "Heard: hello" in text
    assert f"{lead.name} may not start a mission for {other.name}" in text
    assert [each.origin for each in lab.missions.list(agent=report.name)] == ["agent"]


def test_the_tools_show_agents_only_the_arguments_that_they_need(agent):
    mission = agent.spawn("hello")
    for tool, arguments in {
        "mission_spawn": ["agent", "prompt", "skills"],
        "mission_wait": ["mission_id"],
    }.items():
        described = json.loads(ask(mission, call("tool_describe", name=tool)))
        assert list(described["inputSchema"]["properties"]) == arguments


def test_skills_are_added_to_one_mission_only(lab, agent, unique):
    skill = lab.skills.create(unique("once"), description="For one mission.").id
    report = steps({"report": "prompt"})
    assert skill in lab.missions.wait(lab.missions.spawn(agent.name, report, skills=[skill]).id).text
    assert skill not in agent.run(report).text
    lab.skills.delete(skill)


def test_an_agent_builds_and_looks_after_a_team_within_its_own_limits(
    server, lab, new_agent, unique, tmp_path
):
    lead = new_agent(project=unique("shop"), denied_tools=["WebFetch"], **NO_CARDS)
    as_lead = AtWork(server, lab, lead.spawn(HOLDING))
    lab.roles.put(role := unique("bold"), permission_mode="bypass", allowed_tools=["Bash"])
    made = as_lead("agent.create", name=unique("made"), cwd=str(tmp_path), role=role)
    lab.roles.delete(role)
    inherited = [made[key] for key in ("reports_to", "project", "backend", "denied_tools")]
    assert inherited == [lead.name, unique("shop"), "puppet", ["WebFetch"]]
    assert (made["permission_mode"], made["allowed_tools"]) == ("ask", [])
    as_lead("agent.doc.put", agent=made["name"], file="SOUL.md", text="Be careful.")
    as_lead("agent.duplicate", name=made["name"], new_name=unique("copy"))
    as_lead("agent.update", name=unique("copy"), reports_to=made["name"], permission_mode="plan")
    as_lead("agent.rename", name=unique("copy"), new_name=unique("junior"))
    as_lead("agent.delete", name=unique("junior"))
    assert as_lead("agent.trash.list")[0]["deleted_by"] == lead.name
    assert as_lead("agent.trash.restore", agent=unique("junior"))["reports_to"] == made["name"]
    assert {each.author for each in lab.agents.history.list(unique("junior"))} == {lead.name}
    assert as_lead("agent.orchestration.get", agent=lead.name)["agents"] == [unique("junior"), made["name"]]
