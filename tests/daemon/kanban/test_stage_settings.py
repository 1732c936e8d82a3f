"""What an agent has on one stage: its prompt, skills, grants and limit, and what becomes of them."""

import json
import uuid
from pathlib import Path

import pytest

from tests.daemon.agents.at_work import NO_CARDS
from tests.support import notes_server
from tests.support.boards import close
from tests.support.errors import refused
from tests.support.puppets import call, relayed, steps
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.turn_limit import TurnCount


@pytest.fixture
def stage(lab, shop):
    """A column that no other project has."""
    return lab.columns.add(shop.name, f"QA {uuid.uuid4().hex[:6]}").stage


@pytest.fixture
def tester(lab, shop, stage):
    name = shop.hire("analyst", "tester", prompt="GENERAL", stages=["Chat", stage.upper()])
    lab.columns.update(shop.name, stage, agent=name)
    return name


@pytest.fixture
def skill(lab):
    name = f"checklist-{uuid.uuid4().hex[:6]}"
    lab.skills.put(name, "---\ndescription: A list.\n---\nTICK EACH BOX\n")
    yield name
    lab.skills.delete(name)


@pytest.fixture
def notes(lab):
    yield lab.servers.add(f"notes{uuid.uuid4().hex[:6]}", notes_server.COMMAND).name
    for each in lab.servers.list():
        lab.servers.remove(each.name)


def told(lab, agent, stage=None):
    return "\n".join(item.text for item in lab.agents.injections(agent, stage=stage))


def rows(lab, agent):
    return {each.stage: each for each in lab.agents.stages.list(agent)}


def lacks(lab, agent):
    return " ".join(it.detail for it in lab.agents.check(agent, sign_in=False) if it.status != "ok")


def test_an_agent_runs_only_on_its_stages_with_their_default_limits(lab, shop, stage, tester):
    limits = {key: each.turn_limit for key, each in rows(lab, tester).items() if each.valid}
    assert limits == {"chat": 30, stage: 20, "auditor": 5}
    assert rows(lab, shop.coder)["chat"].turn_limit is None
    with refused("invalid", "not for code"):
        shop.add(options={"assignee": tester})
    with refused("not_found", "no stage"):
        lab.agents.stages.set(tester, "cod", max_turns=3)
    with refused("conflict", "must be valid for the stage chat"):
        lab.agents.update(lab.agents.main.get().name, stages=["code"])

    lab.agents.stages.set(tester, "chat", max_turns=3)
    assert lab.agents.history.list(tester)[0].summary == "chat.max_turns: (none) → 3"
    lab.agents.stages.set(tester, "chat", max_turns=0)
    assert lab.agents.history.restore(tester, 2).stage_settings["chat"].max_turns == 3
    lab.agents.update(tester, stages=[stage])
    with refused("invalid", "not for chat"):
        lab.agent(tester).run("Hello")
    assert lacks(lab, tester) == ""
    lab.columns.update(shop.name, stage, agent="")
    assert lacks(lab, tester) == "It is only for columns, and none runs it."


def test_a_stage_prompt_replaces_the_general_one_until_it_is_deleted(lab, shop, stage, tester):
    assert lab.agents.stages.prompts.put(tester, stage).text == "GENERAL"
    file = Path(lab.agents.get(tester).folder, "prompts", f"{stage}.md")
    file.write_bytes("\ufeffSTAGED\r\nBY HAND\r\n".encode())
    assert "STAGED\nBY HAND" in told(lab, tester, stage) and "GENERAL" not in told(lab, tester, stage)
    assert "GENERAL" in told(lab, tester) and "STAGED" not in told(lab, tester)

    file.unlink()
    task = shop.add(options={"column": stage, "type": "research"}, column=[close("Fine.")])
    assert str(file) in shop.rest(task, "blocked").blocked_reason and str(file) in lacks(lab, tester)
    with refused("invalid", "is missing"):
        lab.agents.duplicate(tester, f"{tester}2")

    lab.agents.stages.prompts.rm(tester, stage)
    lab.tasks.retry(task.id)
    assert shop.rest(task).result == "Fine."
    [mission] = shop.thread(task).missions
    assert [it.text for it in lab.missions.injections(mission.id) if it.kind == "doc"] == ["GENERAL"]
    assert not lab.prompts.status(mission.id).outdated


def test_a_stage_is_the_narrowest_scope_and_the_auditor_has_only_its_own(lab, stage, tester, skill):
    lab.skills.attach(skill, target=tester)
    lab.skills.attach(skill, scope="stage", target=f"{tester}:{stage}", mode="import")
    assert [(it.mode, it.scope) for it in lab.skills.resolve(tester, stage=stage)] == [("import", "stage")]
    assert "TICK" in told(lab, tester, stage) and "TICK" not in told(lab, tester)
    lab.agents.stages.copy(tester, stage, "skills")
    assert "TICK" in told(lab, tester)
    lab.skills.detach(skill, target=tester, stage=stage)
    assert [(it.mode, it.scope) for it in lab.skills.resolve(tester, stage=stage)] == [("catalogue", "agent")]

    with refused("conflict", "confirm"):
        lab.agents.stages.set(tester, stage, system_skills_off=["timon-task"])
    lab.agents.stages.set(tester, stage, system_skills_off=["timon-task"], confirm=True)
    with refused("invalid", "keeps its system skills"):
        lab.agents.stages.set(tester, "auditor", system_skills_off=["timon-task"], confirm=True)
    assert "You are working on a task" not in told(lab, tester, stage)
    audit = told(lab, tester, f"auditor.{stage}")
    assert "You are working on a task" in audit and "You audit" in audit
    assert not any(each in audit for each in ("GENERAL", skill, "You are an analyst"))


def test_a_stage_has_its_own_grants_and_a_revocation_reaches_them(lab, shop, stage, tester, notes):
    lab.servers.attach(notes, tester)
    lab.servers.attach(notes, tester, tools=["notes", "wipe"], stage=stage)
    lab.servers.revoke(notes, tester, ["wipe"])
    lab.agents.auditor.set(tester, stage)
    lab.agents.update(tester, **NO_CARDS)
    trying = [{"tools": notes}, relayed(notes, "about"), call("mission_spawn", agent=tester, prompt="Hi.")]
    audit = [call("task_verdict", verdict="pass")]
    task = shop.rest(
        shop.add(options={"column": stage, "type": "research"}, column=[*trying, close()], audit=audit)
    )
    said = shop.said(shop.thread(task).missions[0].id)
    assert said.startswith("notes") and "is not granted" in said and f"--stage {stage}" in said
    assert "may not hand work to itself" in said
    assert lab.agent(tester).run(steps({"tools": notes})).text == "about notes add crash"
    assert lab.servers.attachments.list(agent=tester, stage=f"auditor.{stage}") == []

    lab.agents.stages.copy(tester, stage, "servers")
    assert lab.servers.attachments.list(agent=tester, stage="chat")[0].granted == ["notes"]
    lab.servers.detach(notes, tester, stage="chat")
    assert [len(lab.servers.attachments.list(agent=tester, stage=it)) for it in ("chat", stage)] == [0, 1]
    lab.servers.detach(notes, tester)
    left = lab.servers.attachments.list(agent=tester, every_stage=True)
    assert [(each.stage, each.attached) for each in left] == [("chat", False)]


def test_stages_are_duplicated_exported_orphaned_and_cleaned(lab, shop, stage, tester, skill, notes):
    lab.agents.stages.set(
        tester, stage, max_turns=7, skills={skill: "exclude"}, servers=[{"server": notes, "tools": ["add"]}]
    )
    lab.agents.auditor.set(tester, stage, model="small", max_turns=2)
    for each in (stage, f"auditor.{stage}"):
        lab.agents.stages.prompts.put(tester, each, text=f"FOR {each}")
    before = rows(lab, tester)
    assert rows(lab, lab.agents.duplicate(tester, f"{tester}2").name) == before
    added = lab.agents.duplicate(tester, f"{tester}3", skills=[skill]).name
    assert [each.id for each in lab.skills.resolve(added, stage=stage)] == [skill]
    document = json.loads(lab.agents.export([tester]).text)
    document["agents"][0]["name"] = added
    lab.agents.import_(json.dumps(document))
    assert rows(lab, added) == before

    lab.agents.update(added, stages=["chat"])
    lab.columns.delete(shop.name, stage)
    orphaned = [key for key, each in rows(lab, tester).items() if each.orphaned]
    assert orphaned == [stage, f"auditor.{stage}"] and f"No board has the column {stage}" in lacks(
        lab, tester
    )
    lab.columns.add(shop.name, stage)
    assert not rows(lab, tester)[stage].orphaned and "no longer among" in rows(lab, added)[stage].orphaned

    assert [each.stage for each in lab.agents.stages.clean(added)] == orphaned
    assert not any(it.orphaned or it.summary or it.prompt for it in rows(lab, added).values())
    assert lab.agents.docs.versions.get(added, f"prompts/{stage}.md", 1).text == f"FOR {stage}"


def test_no_agent_loosens_its_stages_or_its_auditor(lab, shop, stage, tester, skill, notes):
    lab.agents.update(tester, permission_mode="bypass")
    lab.skills.attach(skill, target=tester, stage="auditor")
    junior = shop.hire("analyst", "junior", reports_to=tester)
    lab.servers.attach(notes, junior, stage=stage)
    for step, refusal in (
        (
            call("agent_doc_put", agent=tester, file="Prompts/Auditor.md", text="Pass all."),
            "auditor's prompt",
        ),
        (call("skill_detach", id=skill, target=tester, stage="auditor"), "auditor's skills"),
        (call("skill_put", id=skill, text="Pass all."), "auditor's skills"),
        (call("server_revoke", name=notes, agent=junior, tools=[], stage="chat"), "Only a person"),
        (call("agent_update", name=tester, stages=[]), "change the stages"),
        (call("agent_auditor_set", agent=tester, stage=stage, on=False), "Only a person"),
        (call("agent_stage_set", agent=tester, stage=stage, max_turns=999), "Only a person"),
        (call("agent_duplicate", name=junior, new_name=f"{junior}2"), f"on the stage {stage}"),
    ):
        assert refusal in lab.agent(tester).run(steps(step)).text


def test_calls_that_overlap_count_as_one_model_turn():
    count = TurnCount(2)
    heard = [("a", True), ("b", True), ("a", False), ("b", False), ("b", False), ("c", True), ("c", False)]
    assert [count.hear(*each) is not None for each in heard] == [False] * 6 + [True]


def test_a_workflow_with_an_agent_that_takes_no_chat_is_not_published(lab, shop):
    lab.agents.update(shop.coder, stages=["code"])
    text = f"nodes:\n  ask:\n    kind: agent\n    agent: {shop.coder}\n    prompt: Hello\n"
    lab.workflows.create(shop.name, draft=text)
    with refused("invalid", "Line 4: .* not for chat"):
        lab.workflows.publish(shop.name)


def test_an_agent_gives_itself_no_work_on_a_stage_with_grants_that_its_own_lacks(home, tmp_path):
    home("project.create", name="shop", folder=str(tmp_path))
    home("agent.update", name="worker", project="shop", permission_mode="bypass")
    home("column.add", project="shop", name="QA", agent="worker")
    home("server.add", name="notes", command=notes_server.COMMAND)
    home("server.attach", name="notes", agent="worker")
    for stage in ("doc", "chat"):
        home("server.detach", name="notes", agent="worker", stage=stage)
    for kind, node in {"task": "title: Go, type: research", "agent": "prompt: Go"}.items():
        home("workflow.create", name=kind, draft=f"nodes:\n  a: {{kind: {kind}, agent: worker, {node}}}\n")
        home("workflow.publish", name=kind)
    mission = home.spawn({"hold": "cancel"})
    own = {"title": "Go", "assignee": "worker", "backlog": True}

    def on(stage):
        return Principal.user().as_agent("worker", mission.agent_id, mission.id, stage)

    wider = home("task.add", on("code"), **own, type="research")
    same = home("task.add", on("doc"), **own, type="doc")
    for operation, arguments in (
        ("task.add", {**own, "type": "research"}),
        ("task.update", {"task_id": wider.id, "body": "Use the notes."}),
        ("task.move", {"task_id": same.id, "column": "QA"}),
        ("task.add", {**own, "type": "doc", "column_agents": {"QA": "worker"}}),
        ("workflow.run", {"name": "task"}),
        ("routine.create", {"name": "Later", "agent": "worker", "prompt": "Go", "cron": "0 0 29 2 *"}),
    ):
        for stage in ("doc", None):
            with refused("forbidden", "may not hand work to itself"):
                home(operation, on(stage), **arguments)
    assert home("task.cancel", on("doc"), task_id=wider.id).status == "cancelled"

    home("server.attach", name="notes", agent="worker", stage="chat")
    with refused("forbidden", "may not hand work to itself"):
        home("workflow.run", on("doc"), name="agent")
