from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.errors import refused
from tests.support.processes import alive
from tests.support.puppets import steps
from timon_lab.daemon.agents.names import name_problem, nearest_name


@given(st.text(max_size=80))
def test_a_suggested_name_is_always_acceptable(typed):
    nearest = nearest_name(typed)
    assert nearest is None or name_problem(nearest, ()) is None


@pytest.mark.parametrize(
    "name", ["", ".", "..", "user", "System", "auditor", "automation", "a/b", "a b", "é", "a\n", "x" * 65]
)
def test_a_bad_name_is_refused(lab, tmp_path, name):
    with refused("invalid"):
        lab.agents.create(name, cwd=tmp_path)
    assert not lab.agents.check_name(name).ok


def test_capitals_conflict_with_a_taken_name_and_otherwise_get_a_suggestion(lab, tmp_path):
    with refused("invalid", "Try 'shop.writer_1'"):
        lab.agents.create("Shop.Writer_1", cwd=tmp_path)
    assert lab.agents.check_name("Shop.Writer_1").suggestion == "shop.writer_1"
    lab.agents.create("shop.writer_1", cwd=tmp_path)
    with refused("conflict"):
        lab.agents.create("Shop.Writer_1", cwd=tmp_path)


def test_an_agent_is_a_definition_and_runs_nothing(lab, agent):
    assert (agent.info().permission_mode, lab.missions.list(agent=agent.name)) == ("ask", [])
    assert agent.name in lab.agents.list().df().name.tolist()


def test_the_client_resolves_a_relative_folder_and_the_daemon_refuses_one(server, lab, tmp_path, monkeypatch):
    (tmp_path / "sub").mkdir()
    monkeypatch.chdir(tmp_path)
    assert lab.agents.create("relative", cwd="sub").cwd == str(tmp_path / "sub")
    status, body = server.request("timon/api/agent/create", {"name": "relative2", "cwd": "."})
    assert (status, "absolute" in body["error"]["message"]) == (400, True)
    with refused("invalid", "does not exist"):
        lab.agents.create("relative3", cwd="missing")
    with refused("invalid", "is a file"):
        lab.agents.create("relative4", cwd=__file__)
    _, body = server.request("timon/api/agent/create", {"name": "homely", "cwd": "~"})
    assert body["cwd"] == str(server.user_home)


def test_bad_settings_name_the_fix_and_save_nothing(lab, tmp_path):
    for settings, code, hint in [
        ({"backend": "claud"}, "not_found", "claude"),
        ({"permission_mode": "yolo"}, "invalid", "accept-edits"),
        ({"denied_tools": ["Bash(rm"]}, "invalid", "not a tool rule"),
        ({"denied_tools": ["Bash(rm *), Bash(git push *)"]}, "invalid", "an entry of its own"),
        ({"denied_tools": ["WebFetch(https://example.org/*)"]}, "invalid", "only a host"),
        ({"prompt": " \n"}, "invalid", "empty"),
        ({"reports_to": "nobody-at-all"}, "not_found", "nobody-at-all"),
    ]:
        with refused(code, hint):
            lab.agents.create("unsaved", cwd=tmp_path, **settings)
    assert lab.agents.check_name("unsaved").ok


def test_update_changes_only_what_is_given(lab, new_agent):
    agent = new_agent(project="shop", role="coder", model="m", denied_tools=["bash"])
    changed = lab.agents.update(agent.name, role="", description="New")
    assert (changed.project, changed.role, changed.description, changed.denied_tools) == (
        "shop",
        None,
        "New",
        ["Bash"],
    )
    assert lab.agents.update(agent.name, backend="demo").model is None


def test_reporting_lines_form_no_cycle_and_end_with_the_lead(lab, new_agent):
    lead = new_agent()
    report = new_agent(reports_to=lead.name)
    with refused("invalid", "lead back"):
        lab.agents.update(lead.name, reports_to=report.name)
    lab.agents.delete(lead.name)
    assert report.info().reports_to is None


def test_an_agent_that_needs_a_repository_does_not_start_without_one(new_agent, tmp_path):
    agent = new_agent(needs_repository=True)
    with refused("invalid", "git init"):
        agent.spawn("hello")
    (tmp_path / ".git").mkdir()
    assert agent.run("hello").text == "Heard: hello"


def test_deleting_ends_processes_and_keeps_history_and_docs(server, lab, new_agent):
    old = new_agent(prompt="The old prompt")
    reply = old.run(steps({"report": "pid"}))
    lab.agents.delete(old.name)
    assert not alive(reply.text)
    assert lab.sql("select agent from missions where id = ?", [reply.mission_id]).agent[0] == old.name
    assert [path.read_text() for path in server.home.glob(f"trash/{old.name}-*/*.md")] == ["The old prompt"]
    new = new_agent(name=old.name)
    assert lab.missions.list(agent=new.name) == []
    with refused("not_found", "deleted"):
        lab.mission(reply.mission_id).send("again")


def test_files_are_found_by_part_of_their_path(lab, agent, tmp_path):
    for name in ("src/Report.py", "old_report.txt", ".git/report", "other.py"):
        Path(tmp_path, name).parent.mkdir(exist_ok=True)
        Path(tmp_path, name).touch()
    assert [each.path for each in lab.agents.files(agent.name, "report")] == [
        "src/Report.py",
        "old_report.txt",
    ]
