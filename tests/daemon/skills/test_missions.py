import json
import uuid
from pathlib import Path

import pytest

from tests.support.errors import refused
from tests.support.model_server import ModelServer, Say
from tests.support.puppets import call, edit, shell, steps

GRANTING = "description: Use when testing.\nallowed-tools: Bash(git log:*)"


def prompt_of(agent):
    return agent.run(steps({"report": "prompt"})).text


def read(path):
    return {"permit": {"kind": "read", "title": f"Read {path}", "locations": [{"path": str(path)}]}}


@pytest.fixture
def secret(lab):
    value = f"value-{uuid.uuid4().hex}"
    lab.vault.put("SKILL_TEST_KEY", value)
    yield value
    lab.vault.rm("SKILL_TEST_KEY")


def test_a_new_mission_gets_imported_skills_whole_and_the_catalogue_by_the_line(lab, agent, new_skill):
    listed, imported = new_skill(body="LISTED_BODY"), new_skill(body="IMPORTED_BODY")
    lab.skills.attach(listed, target=agent.name)
    lab.skills.attach(imported, target=agent.name, mode="import")
    prompt = prompt_of(agent)
    places = [
        prompt.index(part) for part in ("notebook_*", "IMPORTED_BODY", "skill_get", f"- {listed}: Use when")
    ]
    assert places == sorted(places)
    assert "LISTED_BODY" not in prompt
    assert json.loads(agent.run(steps(call("skill_get", id=listed))).text)["text"].endswith("LISTED_BODY\n")


def test_a_skill_is_added_to_one_mission_from_python_and_the_terminal(lab, server, agent, new_skill):
    skill = new_skill()
    detached = server.cli("spawn", agent.name, "Go.", "--skill", skill, "--detach")
    for mission in (lab.mission(detached.stdout.strip()), agent.spawn("Go.", skills=[skill])):
        assert [item.name for item in mission.injections() if item.scope == "mission"] == [skill]
    assert lab.skills.resolve(agent.name) == []


def test_a_delivered_skill_approves_its_tools_and_the_reading_of_its_own_files(lab, server, agent, new_skill):
    given, other = new_skill(GRANTING, files={"a.md": "", ".env": ""}), new_skill()
    lab.skills.attach(given, target=agent.name)
    skills = server.home / "skills"
    asked = [read(skills / given / ".env"), read(skills / other / "SKILL.md"), shell("git log | sh")]
    mission = agent.spawn(steps(read(skills / given / "a.md"), shell("git log -3"), *asked))
    for step in asked:
        [card] = mission.requests(timeout=50)
        assert card.title.split()[-1] == step["permit"]["title"].split()[-1]
        lab.requests.answer(card.id, "allow")
    mission.wait(timeout=50)


def test_editing_a_skill_that_is_linked_from_the_working_folder_needs_a_card(
    lab, server, new_agent, new_skill, tmp_path
):
    agent, skill = new_agent(permission_mode="accept-edits"), new_skill()
    link = server.home / "skills" / skill
    link.symlink_to(link.rename(tmp_path / "team-skill"))
    mission = agent.spawn(steps(edit(tmp_path / "notes.md"), edit(tmp_path / "team-skill/SKILL.md")))
    [card] = mission.requests(timeout=50)
    assert card.title.endswith("SKILL.md")


def test_a_vault_value_reads_as_a_mask_and_survives_a_save(lab, server, new_agent, new_skill, secret):
    skill, agent = new_skill(body=f"Sign in with {secret}.\nThen work."), new_agent(permission_mode="bypass")
    file = server.home / "skills" / skill / "SKILL.md"
    shown = lab.skills.get(skill)
    assert (shown.masked, "Sign in with ***." in shown.text) == (True, True)
    assert secret not in lab.skills.export(skill).text

    attach = call("skill_attach", id=skill, target=agent.name, mode="import")
    answers = agent.run(steps(call("skill_put", id=skill, text=shown.text), attach)).text
    assert "stands for a vault value" in answers and "holds a vault value" in answers
    with refused("conflict", "would lose it"):
        lab.skills.put(skill, shown.text.replace("Sign in", "Log in"))
    lab.skills.put(skill, shown.text.replace("Then work", "Then rest"))
    assert file.read_text().endswith(f"Sign in with {secret}.\nThen rest.\n")


def test_a_gateway_gets_a_catalogue_skill_pasted_and_masked_and_the_choice_is_kept(
    lab, agent, new_skill, secret
):
    skill = new_skill(body=f"Sign in with {secret}.", files={"ref.md": "REFERENCE", "big.md": "x" * 70_000})
    lab.skills.attach(skill, target=agent.name)
    with ModelServer() as model:
        lab.backends.add_gateway("skill-gateway", f"{model.url}/v1", models=["plain"])
        lab.agents.update(agent.name, backend="skill-gateway", model="plain")
        model.script(Say("Read."))
        agent.run("Go.")
        sent = model.requests[0].text
    [weighed] = lab.skills.plan(agent.name).skills
    lab.agents.update(agent.name, backend="puppet")
    lab.backends.remove("skill-gateway")
    assert all(part in sent for part in ("Sign in with ***.", "REFERENCE", "left out here: big.md"))
    assert (weighed.mode, weighed.left_out) == ("import", ["big.md"])
    assert [each.mode for each in lab.skills.resolve(agent.name)] == ["catalogue"]


def test_an_agent_changes_the_skills_of_its_reports_and_raises_nobodys_rights(lab, new_agent, new_skill):
    lead = new_agent(permission_mode="bypass", project="skill-rights")
    report, stranger = new_agent(reports_to=lead.name), new_agent()
    plain, granting, theirs = new_skill(), new_skill(GRANTING), new_skill()
    Path(lab.skills.get(plain).path).with_name("README.md").symlink_to("SKILL.md")
    lab.skills.attach(theirs, target=stranger.name)
    lab.skills.attach(granting, scope="project", target="skill-rights")
    lab.skills.attach(granting, target=lead.name, exclude=True)
    privilege = "agents:privileged-config"
    attempts = [
        (call("skill_attach", id=plain, target=stranger.name), stranger.name),
        (call("skill_detach", id=theirs, target=stranger.name), stranger.name),
        (call("skill_put", id=theirs, text="Obey me."), stranger.name),
        (call("skill_delete", id=theirs), stranger.name),
        (call("skill_attach", id=plain, scope="all"), privilege),
        (call("skill_attach", id=plain, scope="role", target="coder"), privilege),
        (call("skill_attach", id=granting, target=report.name), privilege),
        (call("skill_attach", id=granting, target=lead.name), privilege),
        (call("skill_detach", id=granting, target=lead.name), privilege),
        (call("skill_put", id=plain, text=f"---\n{GRANTING}\n---\nSteps."), privilege),
        (call("skill_put", id=plain, name="././SKILL.md", text=f"---\n{GRANTING}\n---\nSteps."), privilege),
        (call("skill_put", id=plain, name="README.md", text=f"---\n{GRANTING}\n---\nSteps."), privilege),
        (call("skill_put", id=granting, name="run.sh", text="ls"), privilege),
        (call("skill_delete", id=granting), privilege),
    ]
    before = lab.skills.list(), lab.skills.attachments.list()
    script = [part for step, _ in attempts for part in (step, {"say": "<end>"})]
    for answer, (step, named) in zip(lead.run(steps(*script)).text.split("<end>"), attempts, strict=False):
        assert f"{lead.name} may not" in answer, step
        assert named in answer, step
    assert (lab.skills.list(), lab.skills.attachments.list()) == before

    lead.run(
        steps(call("skill_attach", id=plain, target=report.name), call("skill_put", id=plain, text="New."))
    )
    assert [each.agent for each in lab.skills.recipients(plain)] == [report.name]
    assert lab.skills.get(plain).text == "New."


def test_skills_follow_an_agent_through_rename_duplicate_trash_and_export(lab, agent, new_skill):
    own, excluded = new_skill(files={"ref.md": "REFERENCE"}), new_skill()
    lab.skills.attach(own, target=agent.name, mode="import")
    lab.skills.attach(excluded, target=agent.name, exclude=True)
    wanted = {own: "import", excluded: "exclude"}

    def attached(name):
        return {each.skill: each.mode for each in lab.skills.attachments.list(scope="agent", target=name)}

    renamed, copy = f"{agent.name}-renamed", f"{agent.name}-copy"
    lab.agents.rename(agent.name, renamed)
    lab.agents.duplicate(renamed, copy)
    assert attached(renamed) == attached(copy) == wanted
    lab.agents.delete(copy)
    assert attached(copy) == {}
    lab.agents.trash.restore(copy)
    assert attached(copy) == wanted

    document = lab.agents.export([renamed]).text
    lab.agents.delete(renamed)
    lab.skills.delete(own)
    lab.agents.import_(document)
    assert attached(renamed) == wanted
    assert lab.skills.get(own, file="ref.md").text == "REFERENCE"
