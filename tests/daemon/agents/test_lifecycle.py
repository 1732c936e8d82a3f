import json
from pathlib import Path

from tests.support.errors import refused
from tests.support.puppets import call, said, shell, steps

from .at_work import NO_CARDS, ask


def allow_always(lab, agent):
    mission = agent.spawn(steps(shell("make")))
    while not (requests := mission.requests()):
        lab.missions.wait(mission.id, timeout=0.05)
    lab.requests.answer(requests[0].id, "allow_always")
    mission.wait()
    return mission


def test_all_that_points_at_an_agent_follows_its_rename(lab, new_agent, unique, tmp_path):
    old, new, project = new_agent(**NO_CARDS), unique("renamed"), unique("project")
    report, lister, before = new_agent(reports_to=old.name), new_agent(), old.info()
    lab.agents.orchestration.set(lister.name, [old.name])
    lab.projects.create(project, folder=tmp_path, pinned={"coder": old.name})
    lab.multichats.save(template := unique("template"), [old.name])
    lab.budgets.set(agent=old.name, runs=50)
    lab.vault.put("FOLLOWS", "follows-a-rename-77", agent=old.name)
    lab.memory.record("Kept through a rename", agent=old.name)
    mission = allow_always(lab, old)
    child = json.loads(ask(mission, call("mission_spawn", agent=report.name, prompt="hi")))
    ask(mission, call("agent_doc_put", agent=old.name, file="a.md", text="A"))
    pid = ask(mission, {"report": "pid"})

    assert lab.agents.rename(old.name, new) == before.model_copy(update={"name": new})

    assert lab.agents.check_name(old.name).ok
    assert (report.info().reports_to, lister.info().orchestrates) == (new, [new])
    assert lab.projects.get(project).pinned == {"coder": new}
    assert [each.agents for each in lab.multichats.list() if each.name == template] == [[new]]
    assert new in [each.target for each in lab.budgets.list()]
    assert [each.agent for each in lab.permissions.list(new)] == [new]
    assert [each.target for each in lab.vault.list() if each.name == "FOLLOWS"] == [new]
    assert [each.text for each in lab.memory.search(agent=new)] == ["Kept through a rename"]
    assert lab.agents.docs.versions.list(new, "a.md")[0].author == new
    assert list(lab.sql("select agent from missions where id = ?", [mission.id]).agent) == [new]
    assert lab.missions.get(child["id"]).started_by == new
    # The idle process lives on, and its token is the renamed agent's.
    assert lab.missions.send(mission.id, steps({"report": "pid"})).agent == new
    assert (mission.wait().text, json.loads(ask(mission, call("whoami")))["name"]) == (pid, new)
    references = lab.agents.references(new)
    assert (references.templates, references.reports, references.listed_by) == (
        [template],
        [report.name],
        [lister.name],
    )
    assert (references.pinned_in, references.missions) == ([project], 1)
    lab.multichats.delete(template)
    lab.budgets.clear(agent=new)
    lab.vault.rm("FOLLOWS", agent=new)
    lab.projects.delete(project)


def test_a_rename_is_refused_while_a_mission_runs_or_for_a_bad_name(lab, new_agent, unique):
    agent, other = new_agent(), new_agent()
    with refused("conflict", "exists"):
        lab.agents.rename(agent.name, other.name.upper())
    with refused("invalid", "Try 'two-words'"):
        lab.agents.rename(agent.name, "Two Words")
    mission = agent.spawn(steps({"say": "busy"}, {"hold": "cancel"}))
    said(lab, mission, "busy")
    with refused("conflict", mission.id):
        lab.agents.rename(agent.name, unique("later"))
    mission.stop()
    folder = lab.agents.rename(agent.name, unique("later")).folder
    assert new_agent(name=agent.name).info().folder != folder


def test_a_copy_has_settings_docs_and_skills_but_no_memory_or_missions(lab, new_agent, unique):
    first, second = (lab.skills.create(unique(name), description="For a copy.").id for name in "ab")
    source = new_agent(model="m", denied_tools=["Bash"], skills=[first])
    lab.agents.docs.put(source.name, "SOUL.md", "Kind")
    lab.memory.record("Only the source's", agent=source.name)
    with refused("not_found", "no skill"):
        lab.agents.duplicate(source.name, unique("copy"), skills=["no-such-skill"])
    copy = lab.agents.duplicate(source.name, unique("copy"), skills=[second])
    assert (copy.model, copy.denied_tools, copy.folder != source.info().folder) == ("m", ["Bash"], True)
    assert lab.agents.docs.get(copy.name, "SOUL.md").text == "Kind"
    assert {each.id for each in lab.skills.resolve(copy.name) if each.scope == "agent"} == {first, second}
    assert {each.id for each in lab.skills.resolve(source.name) if each.scope == "agent"} == {first}
    assert lab.memory.search(agent=copy.name) == lab.missions.list(agent=copy.name) == []
    for skill in (first, second):
        lab.skills.delete(skill)


def test_a_deleted_agent_comes_back_whole_but_for_its_remembered_answers(lab, new_agent, unique):
    skill = lab.skills.create(unique("kept"), description="For the trash.").id
    agent = new_agent(skills=[skill])
    report, before = new_agent(reports_to=agent.name), agent.info()
    lab.memory.record("Remember me", agent=agent.name)
    mission = allow_always(lab, agent)
    lab.agents.delete(agent.name)
    lab.agents.update(report.name, description="Saved while its lead was away")
    entry = lab.agents.trash.list()[0]
    assert (entry.id, entry.deleted_by, (entry.expires_at - entry.deleted_at).days) == (before.id, "user", 30)

    assert lab.agents.trash.restore(agent.name) == before
    assert (report.info().reports_to, lab.permissions.list(agent.name)) == (agent.name, [])
    assert [each.text for each in lab.memory.search(agent=agent.name)] == ["Remember me"]
    assert skill in [each.id for each in lab.skills.resolve(agent.name)]
    assert ask(mission, {"say": "Back"}) == "Back"
    lab.skills.delete(skill)


def test_a_new_agent_of_the_same_name_starts_clean_and_the_old_one_needs_another(lab, new_agent, unique):
    old = new_agent(prompt="Old")
    lab.memory.record("Old note", agent=old.name)
    lab.agents.delete(old.name)
    new = new_agent(name=old.name, prompt="New")
    assert (lab.memory.search(agent=new.name), len(lab.agents.docs.versions.list(new.name))) == ([], 1)
    assert lab.agents.trash.list()[0].name_taken
    with refused("conflict", "new_name"):
        lab.agents.trash.restore(old.name)
    back = lab.agents.trash.restore(old.name, new_name=unique("back"))
    assert [lab.agents.docs.get(each.name, "system-prompt.md").text for each in (back, new)] == ["Old", "New"]


def test_a_restore_makes_no_cycle(lab, new_agent):
    top = new_agent()
    middle = new_agent(reports_to=top.name)
    bottom = new_agent(reports_to=middle.name)
    lab.agents.delete(middle.name)
    lab.agents.update(top.name, reports_to=bottom.name)
    assert lab.agents.trash.restore(middle.name).reports_to is None
    assert lab.agents.orchestration.get(middle.name).agents == sorted([top.name, bottom.name])


def test_a_purge_erases_the_agent_and_keeps_its_missions(server, lab, agent):
    reply, agent_id = agent.run("hello"), agent.info().id
    lab.agents.delete(agent.name)
    with refused("invalid", "everything"):
        lab.agents.trash.purge()
    lab.agents.trash.purge(agent_id)
    assert (list(server.home.glob(f"trash/*{agent_id}")), lab.missions.get(reply.mission_id).agent) == (
        [],
        agent.name,
    )
    with refused("not_found", "in the trash"):
        lab.agents.trash.restore(agent_id)


def test_the_check_lists_what_is_lacking_with_each_fix(lab, new_agent, unique, tmp_path):
    agent = new_agent()
    found = {each.name: each.status for each in lab.agents.check(agent.name)}
    assert (found.keys() >= {"backend", "prompt", "folder"}, set(found.values())) == (True, {"ok"})
    Path(agent.info().folder, "system-prompt.md").unlink()
    lab.vault.put("SOON_GONE", "soon-gone-from-the-vault", variable=False)
    lab.profiles.put(profile := unique("keyless"), backend="puppet", secret="SOON_GONE", variable="KEY")
    lab.agents.update(agent.name, needs_repository=True, profile=profile)
    lab.vault.rm("SOON_GONE")
    fixes = {each.name: each.fix for each in lab.agents.check(agent.name) if each.status == "failed"}
    lab.agents.update(agent.name, profile="")
    lab.profiles.rm(profile)
    assert list(fixes) == ["sign-in", "prompt", "folder"]
    assert "vault put SOON_GONE" in fixes["sign-in"]
    assert ("system-prompt.md" in fixes["prompt"], "git init" in fixes["folder"]) == (True, True)
