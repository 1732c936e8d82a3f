import json

from tests.support.boards import script
from tests.support.puppets import PUPPET


def library_file(path, *agents):
    entries = [{"docs": {"system-prompt.md": "Help."}, "backend": "demo", **each} for each in agents]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"format": "timon-agents", "agents": entries}))


def test_every_user_gets_the_librarys_skills_and_agents_and_cannot_change_them(governed, tmp_path):
    do, skills, agents = governed, tmp_path / "skills", tmp_path / "agents"
    for folder, text in ((skills / "style", "The operator's."), (do.home.skills / "style", "The user's.")):
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(text)
    agents.mkdir()

    def publish(*names, prompt):
        entry = {"docs": {"system-prompt.md": prompt}, "backend": "demo", "skills": [{"id": "style"}]}
        document = {"format": "timon-agents", "agents": [{"name": name, **entry} for name in names]}
        (agents / "site.JSON").write_text("\ufeff" + json.dumps(document))
        do.restart(skill_folders=[str(skills)], agent_folders=[str(agents)], required_launcher="sandbox")

    publish("helper", "retired", prompt="Help.")
    assert do("skill.get", id="style").text == "The operator's."
    assert [each.source for each in do("skill.list", query="style")] == ["library", "home"]
    assert "style" in [each.id for each in do("skill.resolve", agent="helper")]
    for operation, arguments in [
        ("skill.put", {"id": "style", "text": "Mine."}),
        ("skill.delete", {"id": "style"}),
        ("skill.detach", {"id": "style", "target": "helper"}),
        ("agent.update", {"name": "helper", "description": "Mine."}),
        ("agent.doc.put", {"agent": "helper", "file": "SOUL.md", "text": "Mine."}),
        ("agent.stage.set", {"agent": "helper", "stage": "chat", "skills": {"style": "exclude"}}),
        ("agent.stage.copy", {"agent": "helper", "stage": "chat", "what": "skills"}),
        ("agent.stage.prompt.rm", {"agent": "helper", "stage": "chat"}),
        ("agent.stage.clean", {"agent": "helper", "stage": "chat"}),
        ("agent.rename", {"name": "helper", "new_name": "mine"}),
        ("agent.delete", {"name": "helper"}),
        ("agent.import", {"text": (agents / "site.JSON").read_text()}),
    ]:
        assert "read-only" in do.refusal(operation, **arguments), operation
    assert not any(each.skills for each in do("agent.stage.list", agent="helper"))
    do("agent.update", name="helper", cwd=str(skills))
    assert not do("agent.duplicate", name="helper", new_name="mine").library
    assert "through the launcher sandbox" in do.refusal("agent.update", name="mine", launcher="")

    (agents / "broken.json").write_text("{")
    publish("helper", "mine", prompt="Help more.")
    assert do("agent.doc.get", agent="helper", file="system-prompt.md").text == "Help more."
    assert do("agent.doc.get", agent="mine", file="system-prompt.md").text == "Help."
    assert do("agent.get", name="helper").cwd == str(skills)
    assert do("agent.get", name="retired").library
    broken, taken = do("policy.get").library_problems
    assert "not valid JSON" in broken
    assert "mine of your own" in taken

    (agents / "broken.json").unlink()
    publish("helper", prompt="Help more.")
    assert [each.name for each in do("agent.trash.list")] == ["retired"]


def test_each_file_stands_alone_and_its_mistake_is_named(governed, tmp_path):
    do, agents = governed, tmp_path / "agents"
    library_file(agents / "a.json", {"name": "junior", "reports_to": "Senior"})
    library_file(agents / "b.json", {"name": "loose", "denied-tools": ["Bash"]})
    library_file(agents / "c.json", {"name": "unskilled", "skils": [{"id": "style"}]})
    (agents / "d.json").symlink_to("gone.json")
    library_file(agents / "e.json", {"name": "senior"})

    do.restart(agent_folders=[str(agents)])

    arrived = {each.name: each.reports_to for each in do("agent.list") if each.library}
    assert arrived == {"junior": "senior", "senior": None}
    misspelt, unskilled, gone = do("policy.get").library_problems
    assert misspelt.startswith(str(agents / "b.json")) and "Did you mean 'denied_tools'?" in misspelt
    assert "Did you mean 'skills'?" in unskilled
    assert gone.startswith(f"{agents / 'd.json'}: The file cannot be read")


def test_a_library_agent_keeps_the_users_profile_and_hears_their_comments(governed, tmp_path):
    do, agents = governed, tmp_path / "agents"
    library_file(agents / "a.json", {"name": "helper", "model": "the-demos", "role": "researcher"})
    policy = {"agent_folders": [str(agents)], "backends": {"site": {"command": PUPPET}}}
    do.restart(**policy)
    do("profile.put", name="mine", backend="site")
    do("agent.update", name="helper", profile="mine")
    do.restart(**policy)
    helper = do("agent.get", name="helper")
    assert (helper.profile, helper.backend, helper.model) == ("mine", "site", None)

    cursor = do("mission.events").cursor
    body = script(research=[{"say": "Looking."}, {"hold": "cancel"}])
    task = do("task.add", title="Look", type="research", assignee="helper", body=body)
    while not do("history.query", query="from messages where text = 'Looking.'").rows:
        cursor = do("mission.events", after=cursor, timeout=50).cursor
    do("task.comment", task_id=task.id, text="Mind the tax.")
    mission = do("mission.get", mission_id=do("task.get", task_id=task.id).mission_id)
    assert "Mind the tax." in str(mission.queued)
