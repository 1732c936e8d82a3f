import subprocess

from tests.support.errors import refused
from timon_lab.daemon.agents.projects import checked_out_branch


def role_item(lab, agent):
    return next((each.text for each in lab.agents.injections(agent.name) if each.kind == "role"), None)


def test_a_built_in_role_is_edited_and_reset_but_never_deleted(lab, new_agent):
    shipped = [each for each in lab.roles.list() if each.builtin]
    assert [each.name for each in shipped] == [
        "orchestrator",
        "coder",
        "reviewer",
        "merger",
        "librarian",
        "analyst",
    ]
    assert all(each.prompt and each.icon and each.permission_mode == "ask" for each in shipped)
    agent = new_agent(role="Librarian")
    assert role_item(lab, agent) == shipped[4].prompt
    edited = lab.roles.put("librarian", prompt="Shelve it.", icon="L")
    assert (edited.modified, agent.name in edited.agents, role_item(lab, agent)) == (True, True, "Shelve it.")
    reset = lab.roles.reset("librarian")
    assert (reset.modified, reset.icon, role_item(lab, agent)) == (False, "L", shipped[4].prompt)
    assert lab.roles.reset("librarian", everything=True).icon == shipped[4].icon
    with refused("invalid", "built in"):
        lab.roles.delete("librarian")
    with refused("invalid", "empty"):
        lab.roles.put("librarian", prompt=" ")


def test_a_new_agent_takes_what_it_is_not_given_from_its_project_then_its_role(lab, unique, tmp_path):
    role, project = unique("tester"), unique("shop")
    lab.roles.put(
        role, prompt="Test.", backend="demo", model="big", permission_mode="plan", denied_tools=["bash"]
    )
    lab.projects.create(project, folder=tmp_path, role_defaults={role.upper(): {"model": "small"}})

    def made(name, **given):
        agent = lab.agents.create(unique(name), cwd=tmp_path, role=role, **given)
        return agent.backend, agent.model, agent.permission_mode, agent.denied_tools

    assert made("a") == ("demo", "big", "plan", ["Bash"])
    assert made("b", project=project) == ("demo", "small", "plan", ["Bash"])
    assert made("c", backend="claude", permission_mode="ask", denied_tools=[]) == ("claude", None, "ask", [])
    assert lab.roles.put(role, permission_mode="").permission_mode is None
    lab.roles.delete(role)
    lab.projects.delete(project)
    labelled = lab.agents.get(unique("b"))
    assert (labelled.role, labelled.project, role_item(lab, labelled)) == (role, project, None)


def test_a_bad_role_or_project_is_refused_with_the_fix(lab, unique, tmp_path):
    name = unique("bad")
    for attempt, code, hint in [
        (lambda: lab.roles.put(name, colour="red; background: url(x)"), "invalid", "#1e88e5"),
        (lambda: lab.roles.put("a/b"), "invalid", "slashes"),
        (lambda: lab.roles.put(name, backend="claud"), "not_found", "claude"),
        (lambda: lab.roles.get("codr"), "not_found", "Did you mean 'coder'"),
        (lambda: lab.projects.create(name, folder=tmp_path / "none"), "invalid", "does not exist"),
        (lambda: lab.projects.create(name, folder=tmp_path, base="main"), "invalid", "git init"),
        (lambda: lab.projects.create(name, folder=tmp_path, pinned={"coder": name}), "not_found", "no agent"),
        (
            lambda: lab.projects.create(name, folder=tmp_path, role_defaults={"a": {"modle": "x"}}),
            "invalid",
            "modle",
        ),
    ]:
        with refused(code, hint):
            attempt()
    assert name not in [each.name for each in (*lab.roles.list(), *lab.projects.list())]


def test_a_project_starts_from_the_branch_that_is_checked_out(lab, new_agent, unique, tmp_path):
    name = unique("Repo")
    for command in ("init -q -b trunk", "commit -q --allow-empty -m First", "branch release"):
        git = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.org", *command.split()]
        subprocess.run(git, cwd=tmp_path, check=True)
    coder, reviewer = new_agent(project=name.lower()), new_agent()
    project = lab.projects.create(name, folder=tmp_path, pinned={"coder": coder.name})
    assert (project.base, project.agents) == ("trunk", [coder.name])
    with refused("conflict", "exists"):
        lab.projects.create(name.upper(), folder=tmp_path)
    with refused("invalid", "Did you mean 'release'"):
        lab.projects.update(name, base="relaese")
    project = lab.projects.update(name, base="release", pinned={"Reviewer": reviewer.name})
    assert (project.base, project.pinned) == ("release", {"coder": coder.name, "reviewer": reviewer.name})
    lab.agents.delete(reviewer.name)
    assert lab.projects.update(name, pinned={"coder": None}).pinned == {}
    lab.projects.delete(name)


def test_a_hand_set_list_stands_alone_until_it_is_reset(lab, new_agent):
    lead, other = new_agent(), new_agent()
    report = new_agent(reports_to=lead.name)
    below = sorted([report.name, new_agent(reports_to=report.name).name])
    inherited = lab.agents.orchestration.get(lead.name)
    assert (inherited.rule, inherited.inherited, inherited.agents) == ("reporting lines", True, below)
    listed = lab.agents.orchestration.set(lead.name, [other.name.upper(), lead.name])
    assert (listed.rule, listed.agents, listed.inherited_agents) == ("hand-set list", [other.name], below)
    assert lab.agents.orchestration.set(lead.name, []).agents == []
    assert lab.agents.orchestration.reset(lead.name) == inherited
    lab.agents.update(lead.name, role="orchestrator")
    assert len(lab.agents.orchestration.get(lead.name).agents) == len(lab.agents.list()) - 1


def test_a_projects_branch_is_read_from_its_folder_whatever_git_dir_says(tmp_path, monkeypatch):
    for name in ("own", "other"):
        subprocess.run(["git", "init", "--quiet", "--initial-branch", name, tmp_path / name], check=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other" / ".git"))
    assert checked_out_branch(str(tmp_path / "own")) == "own"
