import shutil

import pytest

from tests.daemon.repos.projects import Project, commit, contents, create, git, write
from timon_lab.daemon.repos.git import GitError
from timon_lab.daemon.repos.repository import InTheWay


@pytest.fixture
def library(folder, tmp_path):
    """The user's copy of a submodule whose remote is out of reach."""
    git(folder, "submodule", "add", "-q", create(tmp_path / "upstream", {"lib.py": "1"}), "vendor/my lib")
    git(folder, "commit", "-qm", "Add a library")
    shutil.rmtree(tmp_path / "upstream")
    return folder / "vendor/my lib"


def test_a_submodule_comes_from_the_users_copy_and_follows_the_base(project, folder, library, tmp_path):
    config = (folder / ".git/config").read_bytes()
    worktree = project.task(files={"new": ""})
    inner = worktree.path / "vendor/my lib"
    assert (inner / "lib.py").read_text() == "1"
    assert git(inner, "remote", "get-url", "origin") == str(tmp_path / "upstream")
    commit(library, {"lib.py": "2"})
    commit(folder, {})
    write(inner, {"__pycache__/lib.pyc": ""})
    project.land(worktree)
    assert (inner / "lib.py").read_text() == "2" and worktree.is_clean()
    assert worktree.remove("main", project.trash) is None
    assert git(folder, "status", "-s") == "" and (folder / ".git/config").read_bytes() == config


def test_work_in_a_submodule_is_never_dropped(project, library):
    worktree = project.task()
    inner = worktree.path / "vendor/my lib"
    steps = [
        lambda: write(inner, {"lib.py": "edited"}),
        lambda: commit(inner, {}),
        lambda: commit(worktree.path, {}),
    ]
    for step in steps:
        step()
        with pytest.raises(GitError, match="would not carry the work in vendor/my lib"):
            worktree.save("Work")
    write(inner, {"lib.py": "edited again"})
    assert worktree.remove("main", project.trash, force=True) is None
    kept = set(contents(project.trash))
    assert kept == {"commits.bundle", "vendor/my lib/commits.bundle", "vendor/my lib/lib.py"}


def test_a_project_may_be_a_submodule(home, library):
    project = Project(home, library)
    project.land(project.task(files={"lib.py": "merged"}))
    assert (library / "lib.py").read_text() == "merged" and git(library, "status", "-s") == ""


def test_a_submodule_that_the_user_lacks_too_stays_empty(project, folder, library):
    git(folder, "submodule", "deinit", "-q", "--all")
    config, worktree = (folder / ".git/config").read_bytes(), project.task(files={"new": ""})
    assert (folder / ".git/config").read_bytes() == config
    write(worktree.path, {"vendor/my lib/unseen": ""})
    with pytest.raises(GitError, match="vendor/my lib"):
        worktree.save("Work")


def test_a_nested_repository_that_the_agent_committed_is_refused(project):
    worktree = project.task()
    create(worktree.path / "cloned", {"file": ""})
    commit(worktree.path, {})
    with pytest.raises(GitError, match="would not carry the work in cloned"):
        worktree.save("Work")


@pytest.mark.parametrize("replacement", ["vendor/my lib", "vendor/my lib/lib.py"])
def test_replacing_a_submodule_never_wipes_the_users_copy(project, folder, library, replacement):
    worktree = project.task()
    git(worktree.path, "rm", "-qf", "vendor/my lib")
    write(worktree.path, {replacement: "vendored"})
    worktree.save("Replace")
    write(library, {"lib.py": "the user's edit"})
    with pytest.raises(InTheWay, match=r"my lib/lib\.py"):
        project.land(worktree)
    assert (library / "lib.py").read_text() == "the user's edit"
