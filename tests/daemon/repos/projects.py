"""A user's repository, and the git layer called without `await`."""

import asyncio
import inspect
import os
import subprocess

from timon_lab.daemon.repos.repository import Repositories


def git(folder, *arguments, check=True):
    """As the user or an agent would run it."""
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", *who, *map(str, arguments)], cwd=folder, capture_output=True)
    assert not (check and done.returncode), done.stderr.decode()
    return os.fsdecode(done.stdout).rstrip("\n")


def write(folder, files):
    for name, content in files.items():
        file = folder / name
        if content is None:
            file.unlink()
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Change"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def create(folder, files, branch="main"):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "--template=", "-b", branch)
    if files:
        commit(folder, files, "Begin")
    return folder


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    named = {str(file.relative_to(folder)): file for file in files}
    return {name: file.read_bytes() for name, file in named.items() if ".git" not in name.split("/")}


def committed(folder, revision="HEAD"):
    return set(git(folder, "ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1])


class Blocking:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        value = getattr(self.inner, name)
        if inspect.iscoroutinefunction(value):
            return lambda *args, **kwargs: asyncio.run(value(*args, **kwargs))
        return value


class Project:
    def __init__(self, home, folder, base="main"):
        self.home, self.folder, self.base = home, folder, base
        self.repository = Blocking(asyncio.run(Repositories(home).find(folder)))
        self.trash = home.trash / "task"

    def task(self, name="one", files=None):
        place, start = self.home.worktrees / name, self.repository.tip(self.base)
        worktree = Blocking(self.repository.open_worktree(place, f"timon/{name}", start))
        if files:
            write(worktree.path, files)
            worktree.save(f"Work on {name}")
        return worktree

    def merge(self, worktree):
        return worktree.merge(self.repository.tip(self.base), f"Merge {worktree.branch}", onto=True)

    def prepared(self, files, name="one"):
        """The arguments of `advance` for a task with these files."""
        worktree = self.task(name, files)
        assert self.merge(worktree) == []
        return self.base, self.repository.tip(self.base), worktree.head()

    def land(self, worktree):
        old = self.repository.tip(self.base)
        assert self.merge(worktree) == []
        self.repository.advance(self.base, old, worktree.head())
