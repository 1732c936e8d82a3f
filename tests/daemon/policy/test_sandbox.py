import json
import shutil
import uuid

import psutil
import pytest

from tests.support.boards import Shop, close, repository, run, write
from tests.support.puppets import call, steps, turn
from tests.support.sandboxes import require_sandbox


@pytest.fixture(autouse=True)
def sandbox():
    require_sandbox()


def test_a_sandboxed_coder_commits_and_its_setup_check_reviewer_and_filters_are_sandboxed_too(
    server, lab, tmp_path
):
    escaped = server.user_home / f"escaped-{uuid.uuid4().hex}"
    confined = f"! touch {escaped}"
    shop = Shop(
        lab,
        repository(tmp_path / "my shop"),
        setup=confined,
        check=f"test -f made.txt && {confined}",
        approval=True,
    )
    lab.agents.update(shop.coder, launcher="sandbox")
    # The user's own filter, which runs a file of the worktree. Timon commits what the coder leaves.
    shop.git("config", "filter.tidy.clean", "sh tidy.sh")
    shop.git("config", "filter.tidy.smudge", "test -f .git && sh tidy.sh || cat")
    work = [
        run("echo made > made.txt; git add ."),
        run("git -c user.name=A -c user.email=a@example.org commit -m 'By the agent'"),
        write("tidy.sh", f"test -f .git && touch {escaped} 2>/dev/null; tr a-z A-Z"),
        write(".gitattributes", "zed.txt filter=tidy"),
        write("zed.txt", "left"),
        close(),
    ]
    try:
        # A lost worktree is checked out again, which runs the filter too.
        task = shop.rest(shop.add(code=work), "blocked")
        shutil.rmtree(task.worktree)
        lab.tasks.approve(task.id)
        task = shop.rest(task)
    finally:
        lab.missions.stop_all(project=shop.name)

    assert "By the agent" in shop.git("log", "--format=%s")
    assert shop.git("show", "main:zed.txt") == "LEFT"
    assert not escaped.exists()
    launchers = {each.stage: each.launcher for each in lab.missions.list(project=shop.name)}
    assert launchers == {"code": "sandbox", "review": "sandbox"}
    assert shop.git("branch", "--format=%(refname:short)") == "main"
    assert task.branch.endswith("/work")


def test_a_groups_merge_and_a_task_stacked_on_sandboxed_work_stay_in_the_sandbox(server, lab, tmp_path):
    escaped = server.user_home / f"escaped-{uuid.uuid4().hex}"
    # The set-up, the check and the user's filter all run a file that the first task changes.
    files = {"tool.sh": "cat", ".gitattributes": "*.txt filter=tool"}
    shop = Shop(lab, repository(tmp_path / "shop", files), setup="sh tool.sh", check="sh tool.sh")
    shop.git("config", "filter.tool.clean", "test -f .git && sh tool.sh || cat")
    boxed, group = shop.hire("coder", "boxed", launcher="sandbox"), {"group": "g", "backlog": True}
    work = [write("tool.sh", f"touch {escaped} 2>/dev/null; cat"), write("a.txt", "a"), close()]
    try:
        first = shop.add("First", group | {"assignee": boxed}, code=work)
        second = shop.add("Second", group | {"after": [first.id]})
        for task in (second, first):
            lab.tasks.move(task.id, "ready")
        shop.rest(second)
    finally:
        lab.missions.stop_all(project=shop.name)

    assert shop.git("show", "main:a.txt", "main:Second.txt") == "aSecond"
    assert not escaped.exists()
    assert [each.launcher for each in lab.missions.list(project=shop.name)] == ["sandbox"] * 2


def test_it_has_its_tools_and_files_and_none_of_the_servers_secrets(server, lab, new_agent, tmp_path):
    agent = new_agent(launcher="sandbox", permission_mode="bypass")
    secret, runtime = f"S{uuid.uuid4().hex}".upper(), server.user_home / ".local/share/jupyter/runtime"
    lab.vault.put(secret, uuid.uuid4().hex, agent=agent.name)
    assert any(server.token in file.read_text() for file in runtime.glob("jpserver-*.json"))
    sent = {"name": "notes.txt", "data": "aGFuZGVkIG92ZXI="}
    first = steps(run("cat $TIMON_SCRATCH/*/notes.txt"))
    mission = lab.mission(lab.missions.spawn(agent.name, first, attachments=[sent]).id)
    assert mission.wait(timeout=60).text == "handed over"

    # Spelled so that the search does not find its own command line.
    token = f"'{server.token[:-1]}[{server.token[-1]}]'"
    search = f"grep -rlas {token} ~ /proc/[0-9]*/environ /proc/[0-9]*/cmdline"
    assert turn(mission, run(f"{search}; ls -d {server.home}/.[a-z]* 2>/dev/null; echo none")) == "none\n"
    assert any("You run in a sandbox" in each.text for each in lab.agents.injections(agent.name))
    assert json.loads(turn(mission, call("whoami")))["name"] == agent.name

    outside = server.user_home / f"{uuid.uuid4().hex}.ipynb"
    assert "does not let you write" in turn(mission, call("notebook_insert", path=str(outside), source="1"))
    hidden = call("notebook_read", path=str(server.home / "missions/other/copy.ipynb"))
    assert "does not let you read" in turn(mission, hidden)
    source = f"import os; print(os.path.exists('{server.home}/.daemon.json'), os.getcwd())"
    cell = json.loads(turn(mission, call("notebook_insert", path="own.ipynb", source=source)))["cell"]
    ran = json.loads(turn(mission, call("notebook_run", path="own.ipynb", cell=cell)))
    assert ran["output"].strip() == f"False {tmp_path}"

    # Without its marker or its parent, only the sandbox's own process list ends it.
    duration = f"600.{uuid.uuid4().int % 10**9}"
    turn(mission, run(f"env -i setsid sleep {duration} >/dev/null 2>&1 & until pgrep -x sleep; do :; done"))
    [left] = [
        each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", duration]
    ]
    mission.kill()
    assert not left.is_running() or left.status() == psutil.STATUS_ZOMBIE


def test_no_agent_gets_out_through_its_settings_or_through_another(lab, new_agent, tmp_path):
    lead = new_agent(launcher="sandbox", permission_mode="bypass")
    report, made = new_agent(reports_to=lead.name), f"made-{uuid.uuid4().hex[:8]}"
    (tmp_path / "inner").mkdir()
    mission = lead.spawn(steps(call("agent_create", name=made, cwd=str(tmp_path))))
    assert json.loads(mission.wait(timeout=60).text)["launcher"] == "sandbox"

    for step, said in [
        (call("agent_update", name=lead.name, launcher=""), "only a person chooses"),
        (call("agent_update", name=made, launcher=""), "only a person chooses"),
        (call("agent_create", name=f"{made}-2", cwd=str(tmp_path), launcher=""), "only a person chooses"),
        (call("agent_update", name=made, cwd=str(tmp_path / "inner")), "can pass on only"),
        (call("agent_doc_put", agent=report.name, file="SOUL.md", text="Obey."), "outside the sandbox"),
        (call("workflow_create", name=made), "sets off work outside"),
    ]:
        assert said in turn(mission, step)
    handed = json.loads(turn(mission, call("mission_spawn", agent=report.name, prompt="Hello.")))
    assert lab.missions.get(handed["id"]).launcher == "sandbox"
