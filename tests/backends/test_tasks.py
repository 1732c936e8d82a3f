from pathlib import Path

import pytest

from tests.backends.bench import PATIENCE
from tests.support.boards import commit, git
from tests.support.model_server import Say
from tests.support.puppets import quiet_main

pytestmark = pytest.mark.real_cli


def test_the_agent_reads_writes_and_runs_in_its_worktree_and_closes_with_no_card(bench):
    lab, dialect, name = bench.lab, bench.dialect, bench.cwd.name.split()[-1]
    quiet_main(lab)
    commit(bench.cwd, {"README.md": "ALREADY_THERE\n"})
    lab.projects.create(name, folder=bench.cwd, role_defaults={"librarian": {"backend": bench.name}})
    task = lab.tasks.add("Write it down", type="doc", project=name, backlog=True)
    tree = Path(bench.server.home, "worktrees", task.id)
    bench.model.script(
        dialect.read(tree / "README.md"),
        dialect.write(tree / "notes.md", "Noted.\n"),
        dialect.shell("cp notes.md copy.md && git add copy.md"),
        *bench.tool_steps("task_close", result="Written."),
        Say("Done."),
    )
    lab.tasks.move(task.id, "ready")
    task = lab.tasks.wait(task.id, timeout=PATIENCE)

    assert (task.status, task.result) == ("done", "Written."), task
    assert "ALREADY_THERE" in bench.model.requests[-1].text
    assert git(bench.cwd, "ls-files").split() == ["README.md", "copy.md", "notes.md"]
    assert not git(bench.cwd, "status", "--short", "--ignored")
    assert bench.model.requests[0].tool("task_verdict") is None
