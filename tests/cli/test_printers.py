"""Commands whose results have a layout of their own. They run in this process, against the real server."""

import uuid

import pytest
from click.testing import CliRunner
from standardwebhooks import Webhook

from tests.support.flows import published, states
from tests.support.puppets import steps
from tests.support.receiver import receiving
from timon_lab import TimonError
from timon_lab.cli.main import timon

ODD = "a\x1b[1mb\x0c\x7f \u2067سلم\u2069"


@pytest.fixture
def invoke(server, monkeypatch):
    monkeypatch.setenv("TIMON_HOME", str(server.home))

    def run(*arguments, stdin=None):
        done = CliRunner().invoke(timon, arguments, input=stdin, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    return run


@pytest.fixture
def printed(invoke):
    """The lines that a command prints, each with single spaces."""
    return lambda *arguments: [" ".join(line.split()) for line in invoke(*arguments).stdout.splitlines()]


@pytest.fixture
def project(lab, tmp_path):
    yield (name := lab.projects.create(f"p{uuid.uuid4().hex[:8]}", folder=tmp_path).name)
    lab.projects.delete(name)


def test_a_column_and_what_an_agent_has_on_its_stage(printed, project, agent):
    name, stage = agent.name, f"qa-{project}"
    assert printed("column", "add", project, stage, "--agent", name, "--automatic") == [
        "name stage place runs entered",
        f"{stage} {stage} after the work {name} by every reviewed task",
    ]
    printed("column", "add", project, "Triage", "--place", "before", "--runs-agent")
    assert (
        printed("column", "list", project)[1]
        == "Triage triage before the work the task's own choice by a move"
    )
    assert f"{stage} {stage} column {project}" in printed("stage", "list")
    assert printed("agent", "stage", "set", name, stage, "--max-turns", "7")[1] == f"{stage} 7 general"

    assert printed("column", "delete", project, stage) == ["Done."]
    assert f"{stage} 7 general No board has this column." in printed("agent", "stages", name)
    assert printed("agent", "stage", "clean", name) == [f"Removed what it had on: {stage}."]
    assert printed("agent", "stage", "clean", name) == ["There was nothing to remove."]


def test_a_pole_and_a_team_are_made_drawn_and_deleted(printed, project, new_agent):
    lead, mate = (new_agent(project=project).name for _ in range(2))
    pole, team = f"pole-{project}", f"team-{project}"
    printed("pole", "create", pole, "--projects", project)
    printed("team", "create", team, lead, mate)
    assert any(pole in line and project in line for line in printed("pole", "list"))
    assert any(team in line and lead in line for line in printed("team", "list"))
    tree = "\n".join(printed("agent", "tree"))
    assert f"{pole} (pole)" in tree and tree.count(f"team {team}") == 2

    assert printed("team", "delete", team) == printed("pole", "delete", pole) == ["Done."]
    assert not any(name in line for line in printed("agent", "tree") for name in (pole, team))


def test_a_rejection_takes_the_other_branch_whose_call_is_signed_with_the_rotated_secret(printed, lab):
    with receiving() as hook:
        nodes = {
            "ask": {"kind": "approval", "title": "Ship?"},
            "ship": {"kind": "notify", "title": "Shipped", "when": "ask"},
            "tell": {"kind": "webhook", "url": hook.url, "unless": "ask", "body": {"why": "{{ask.note}}"}},
        }
        run = lab.workflows.wait(lab.workflows.run(name := published(lab, nodes)).id)
        secret = printed("workflow", "rotate", name)[-1]
        assert any(
            "user rejected it." in line for line in printed("workflow", "reject", run.id, "--note", "Late")
        )
        run = lab.workflows.wait(run.id)
        _, headers, body = hook.calls.get_nowait()

    assert (run.status, states(run)) == ("done", {"ask": "done", "ship": "skipped", "tell": "done"})
    assert Webhook(secret).verify(body, dict(headers)) == {"why": "Late"}


def test_a_redirected_doc_is_the_doc_and_a_terminal_gets_it_escaped(invoke, agent, monkeypatch):
    invoke("agent", "doc", "put", agent.name, "odd.md", stdin=ODD.encode())
    assert invoke("agent", "doc", "get", agent.name, "odd.md").stdout_bytes == ODD.encode()

    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    shown = invoke("agent", "doc", "get", agent.name, "odd.md").stdout
    assert shown == "a\\x1b[1mb\\x0c\\x7f \\u2067سلم\\u2069\n"


def test_a_redirected_export_of_a_skill_imports_again(invoke, lab, tmp_path):
    name = f"s{uuid.uuid4().hex[:8]}"
    lab.skills.put(name, f"---\nname: {name}\ndescription: Odd text\n---\n{ODD}\n")
    (file := tmp_path / "skill.json").write_bytes(invoke("skill", "export", name).stdout_bytes)
    lab.skills.delete(name)
    invoke("skill", "import", str(file))
    text = lab.skills.get(name).text
    lab.skills.delete(name)
    assert text.endswith(f"{ODD}\n")


def test_a_redirected_attachment_is_the_file(invoke, lab):
    task, content = lab.tasks.add("With a file", type="todo"), b"\x89\xff\x00\r\n"
    invoke("task", "file", "put", task.id, "a.bin", stdin=content)
    got = invoke("task", "file", "get", task.id, "a.bin").stdout_bytes
    lab.tasks.delete(lab.tasks.cancel(task.id).id)
    assert got == content


def test_an_empty_folder_is_not_taken_for_the_current_one(invoke, lab, agent, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    with pytest.raises(TimonError, match="absolute path"):
        invoke("agent", "update", agent.name, "--cwd", "")
    with pytest.raises(TimonError, match="absolute path"):
        lab.agents.update(agent.name, cwd="")

    lab.profiles.put(agent.name, backend="codex", folder=tmp_path / "second-account")
    invoke("profile", "put", agent.name, "--folder", "")
    folder = lab.profiles.put(agent.name).folder
    lab.profiles.rm(agent.name)
    assert folder is None


def test_a_wait_says_when_the_turn_is_not_done(invoke, agent):
    mission = agent.spawn(steps({"hold": "cancel"}))
    assert "has not ended" in invoke("mission", "wait", mission.id, "--timeout", "0").stderr
    mission.stop()
    assert "was interrupted (stopped)" in invoke("mission", "wait", mission.id).stderr
    done = invoke("mission", "wait", mission.send(steps({"say": "Fine"})).id)
    assert (done.stdout, done.stderr) == ("Fine\n", "")


def test_stopping_a_daemon_elsewhere_does_not_wait_for_this_homes(printed, monkeypatch):
    """The other daemon is a stand-in, since the shared server must keep running."""
    answers = {"daemon.status": {"pid": -1}, "daemon.stop": None}
    monkeypatch.setenv("TIMON_URL", "http://127.0.0.1:1/")
    monkeypatch.setattr("timon_lab.cli.daemon.call_daemon", lambda name, *_: answers.pop(name))
    monkeypatch.setattr("timon_lab.cli.daemon.STOP_SECONDS", 0)
    assert printed("daemon", "stop") == ["Done."]
    assert "daemon.stop" not in answers
