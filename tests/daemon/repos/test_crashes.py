import asyncio
import fcntl
import os
import shutil
import subprocess
import sys

import pytest

from tests.daemon.repos.notebooks import notebook, sources
from tests.daemon.repos.projects import commit, committed, contents, git, write
from timon_lab.daemon.core.processes import end_processes
from timon_lab.daemon.repos.git import Git

ADVANCE = """
import asyncio, sys
from timon_lab.daemon.repos.repository import Repositories
from timon_lab.home import Home

async def main(home, folder, *step):
    await (await Repositories(Home.locate(home)).find(folder)).advance(*step)

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture
def gate(tmp_path, program):
    """Holds `git merge` once it has started, until `go` is written to."""
    for name in ("started", "go"):
        os.mkfifo(tmp_path / name)
    wait = f"env > '{tmp_path}/started'; cat '{tmp_path}/go'; echo said >&2"
    script = f'[ "$1" != merge ] || {{ {wait}; }}\nexec {shutil.which("git")} "$@"'
    return lambda: program("git", script)


def is_locked(home):
    with next(home.root.glob(".repositories/*/lock")).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_git_outlives_the_daemon_and_the_next_one_waits(project, folder, home, gate, tmp_path):
    step = project.prepared({"new": "x"})
    gate()
    environment = os.environ | {"JUPYTER_TOKEN": "secret", "TIMON_PROCESS": "marked"}
    command = [sys.executable, "-c", ADVANCE, home.root, folder, *step]
    daemon = subprocess.Popen(command, env=environment, start_new_session=True)
    seen = (tmp_path / "started").read_text()
    os.killpg(daemon.pid, 9)
    daemon.wait()
    asyncio.run(end_processes(home))
    held = is_locked(home)
    (tmp_path / "go").write_text("go")
    assert held and "JUPYTER_TOKEN" not in seen and "TIMON_PROCESS" not in seen
    assert project.repository.tip("main") == step[2] and (folder / "new").exists()


def test_cancelling_does_not_interrupt_a_step(project, home, gate, tmp_path):
    step = project.prepared({"new": "x"})
    gate()

    async def scenario():
        running = asyncio.create_task(project.repository.inner.advance(*step))
        await asyncio.to_thread((tmp_path / "started").read_text)
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(scenario())
    held = is_locked(home)
    (tmp_path / "go").write_text("go")
    assert held and project.repository.tip("main") == step[2]


class Crash(Exception):
    pass


@pytest.fixture
def crashing(monkeypatch):
    """Repeats a step, stopping it dead after its first write by git, then its second, and so on."""
    execute, writes = Git._execute, {"worktree", "reset", "update-index", "commit", "merge", "update-ref"}

    def repeat(step):
        for allowed in range(1, 20):
            done = []

            def counted(git, argv, *rest, done=done, allowed=allowed):
                if len(done) == allowed:
                    raise Crash
                output = execute(git, argv, *rest)
                done += [argv] if argv[1] in writes and argv[2] != "list" else []
                if len(done) == allowed:
                    raise Crash
                return output

            with monkeypatch.context() as patch:
                patch.setattr(Git, "_execute", counted)
                try:
                    return step()
                except Crash:
                    continue
        raise AssertionError("The step never ends.")

    return repeat


def test_every_step_can_be_repeated_after_a_crash(project, folder, crashing):
    cells = {"a": "1", "b": "2"}
    commit(folder, {"n.ipynb": notebook(cells)})
    write(folder, {"key.log": "secret"})
    worktree = crashing(project.task)
    crashing(lambda: worktree.copy_in(folder, ["key.log"]))
    crashing(worktree.keep_private)
    write(worktree.path, {"n.ipynb": notebook(cells | {"a": "3"}, "mine"), "a.txt": "mine", "made.log": ""})
    approved = crashing(lambda: worktree.save("Work"))
    old = commit(folder, {"n.ipynb": notebook(cells | {"b": "4"}, "other"), "a.txt": "theirs"})
    assert crashing(lambda: project.merge(worktree)) == ["a.txt"]
    write(worktree.path, {"a.txt": "both"})
    first = crashing(worktree.finish_merge)
    moved = commit(folder, {"later": ""})
    assert crashing(lambda: project.merge(worktree)) == []
    assert not worktree.added_since(approved) and worktree.is_clean()
    crashing(lambda: project.repository.advance("main", moved, worktree.head()))
    assert crashing(lambda: worktree.remove("main", project.trash)) is None
    assert git(folder, "rev-parse", "main^@", "main^2^@").split() == [moved, first, old, approved]
    assert sources((folder / "n.ipynb").read_bytes()) == ["3", "4"] and "key.log" not in committed(folder)
    assert set(contents(project.trash)) == {"made.log"} and list(project.home.worktrees.iterdir()) == []
    assert (git(folder, "branch"), git(folder, "status", "-s")) == ("* main", "")
