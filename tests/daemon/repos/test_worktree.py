import shutil

import pytest

from tests.daemon.repos.projects import Blocking, commit, committed, contents, git, write
from timon_lab.daemon.repos.git import GitError

FIRST = {".gitignore", "a.txt", "b.txt", "src/c.py"}


def test_leftovers_are_committed_without_caches(project, folder):
    git(folder, "config", "user.name", "Grace")
    worktree = project.task()
    caches = {"src/__pycache__/c.pyc": "", ".ipynb_checkpoints/n.ipynb": ""}
    write(worktree.path, caches | {"fleeting": ""})
    git(worktree.path, "add", "fleeting")
    write(worktree.path, {"fleeting": None})
    assert worktree.save("Nothing") == project.repository.tip("main")
    assert worktree.is_clean() and not worktree.has_changes("main")
    write(worktree.path, {"[new] *.txt": "x", "b.txt": None, "run.log": ""})
    assert not worktree.is_clean()
    assert worktree.save("Work") == worktree.save("Again") == worktree.head()
    assert committed(worktree.path) == FIRST - {"b.txt"} | {"[new] *.txt"}
    assert git(worktree.path, "log", "-1", "--format=%an") == "Grace"
    assert worktree.is_clean() and worktree.has_changes("main")


def test_a_branch_whose_worktree_was_in_a_lost_home_is_opened_in_the_new_one(project, tmp_path):
    lost = project.task(files={"saved": "x"})
    shutil.rmtree(lost.path)
    found = project.repository.open_worktree(tmp_path / "new home" / lost.path.name, lost.branch, "main")
    assert set(contents(found.path)) == FIRST | {"saved"}


def test_opening_again_keeps_the_work(project, folder):
    worktree = project.task(files={"saved": "x"})
    write(worktree.path, {"a.txt": "unsaved"})
    assert (project.task().path / "a.txt").read_text() == "unsaved"
    shutil.rmtree(worktree.path)
    with pytest.raises(GitError, match="is gone"):
        worktree.save("Work")
    assert set(contents(project.task().path)) == FIRST | {"saved"}
    git(folder, "worktree", "add", "-q", "--no-checkout", "-b", "timon/half", project.home.worktrees / "half")
    assert set(contents(project.task("half").path)) == FIRST
    write(project.home.worktrees, {"taken/file": "someone's"})
    with pytest.raises(GitError, match="not a worktree"):
        project.task("taken")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("checkout -qb other", "is on other"),
        ("checkout -q --detach", "detached"),
        ("rebase --exec false --root", "a rebase"),
        ("init -q nested", "would not carry the work in nested"),
    ],
)
def test_a_worktree_that_is_not_as_it_was_left_is_refused_and_kept(project, command, words):
    worktree = project.task()
    git(worktree.path, *command.split(), check=False)
    with pytest.raises(GitError, match=words):
        worktree.save("Work")
    assert worktree.remove("main", project.trash) and worktree.path.exists()


def test_a_worktree_without_its_link_never_reaches_the_repository_around_it(project, folder):
    worktree = project.repository.open_worktree(folder / "inner", "inner", project.repository.tip("main"))
    (folder / "inner/.git").unlink()
    with pytest.raises(GitError, match="is gone"):
        Blocking(worktree).save("Work")
    assert git(folder, "log", "--format=%s") == "Begin"


def private_task(project, name="one"):
    write(project.folder, {".env": "secret", "keys/a b.pem": "key", "keys.log": "ignored"})
    worktree = project.task(name)
    assert worktree.copy_in(project.folder, [".env", "keys", "*.log", "*.txt", "none*"]) == ["none*"]
    write(worktree.path, {"built/out": "", "b.txt": "by set-up", "node_modules/x/y.js": "", "set-up.log": ""})
    worktree.keep_private()
    return worktree


@pytest.mark.parametrize("ignore_file", [True, False])
def test_private_files_escape_even_the_agents_own_commits(project, folder, ignore_file):
    if not ignore_file:
        commit(folder, {".gitignore": None})
    before, worktree = committed(folder), private_task(project)
    assert (worktree.path / "keys/a b.pem").read_text() == "key"
    assert git(worktree.path, "status", "-s") == "" and worktree.is_clean()
    commit(worktree.path, {"keys/new": "", "a.txt": "the agent's"})
    git(worktree.path, "add", "-f", ".env")
    worktree.save("Work")
    project.land(worktree)
    assert committed(folder) == before | {"keys/new"}
    assert git(folder, "diff", "--name-only", "HEAD^", "HEAD") == "a.txt\nkeys/new"
    write(worktree.path, {".env": "edited", "__pycache__/x.pyc": ""})
    assert worktree.remove("main", project.trash) is None
    assert set(contents(project.trash)) == {".env"}


def test_the_agents_edit_to_the_ignore_file_is_committed_alone(project):
    worktree = private_task(project)
    with (worktree.path / ".gitignore").open("a") as file:
        file.write("*.tmp\n")
    worktree.save("Work")
    assert git(worktree.path, "show", "HEAD:.gitignore") == "*.log\n*.tmp"
    assert git(worktree.path, "status", "-s") == ""


def test_a_copied_file_in_the_history_is_refused(project):
    worktree = private_task(project)
    git(worktree.path, "add", "-f", ".env")
    git(worktree.path, "commit", "-qm", "Leak")
    commit(worktree.path, {".env": None})
    with pytest.raises(GitError, match=r"only copied in: \.env"):
        worktree.save("Work")


def test_an_edit_on_top_of_set_up_is_not_dropped_silently(project):
    worktree = private_task(project)
    write(worktree.path, {"b.txt": "by set-up, and the agent"})
    with pytest.raises(GitError, match=r"b\.txt"):
        worktree.save("Work")
    git(worktree.path, "update-index", "--no-skip-worktree", "b.txt")
    git(worktree.path, "commit", "-qm", "Meant", "b.txt")
    assert worktree.save("Work") == worktree.head()


def test_the_base_may_change_what_set_up_changed(project, folder):
    worktree = private_task(project)
    write(worktree.path, {"new": "", "mine.log": "the agent's"})
    worktree.save("Work")
    write(
        folder, {"b.txt": "newer", "built/out": "now tracked", "mine.log": "too", ".gitignore": "*.log\nx\n"}
    )
    git(folder, "add", "-f", "b.txt", "built", "mine.log", ".gitignore")
    git(folder, "commit", "-qm", "Move on")
    project.land(worktree)
    assert git(folder, "diff", "--name-only", "HEAD^", "HEAD") == "new"
    assert (worktree.path / "b.txt").read_text() == "newer" and git(worktree.path, "status", "-s") == ""
    assert worktree.remove("main", project.trash) is None
    assert contents(project.trash)["mine.log"] == b"the agent's"


def test_copies_stay_inside_the_project(project, folder, tmp_path):
    write(tmp_path, {"outside/secret": "x"})
    (folder / "link").symlink_to(tmp_path / "outside")
    worktree = project.task()
    assert worktree.copy_in(folder, ["link/*", ".git/*"]) == ["link/*", ".git/*"]
    for pattern in ("../outside/*", str(tmp_path), ""):
        with pytest.raises(GitError, match="inside the project"):
            worktree.copy_in(folder, [pattern])


def test_only_a_clean_and_merged_worktree_is_removed(project, folder, tmp_path):
    git(folder, "worktree", "add", "-q", tmp_path / "unplugged")
    shutil.rmtree(tmp_path / "unplugged")
    worktree = project.task(files={"new": ""})
    assert "not in main" in worktree.remove("main", project.trash)
    project.land(worktree)
    write(worktree.path, {"late": ""})
    assert "late" in worktree.remove("main", project.trash)
    write(worktree.path, {"late": None, "out/result.log": "made", "out/__pycache__/x.log": ""})
    assert worktree.remove("main", project.trash) is worktree.remove("main", project.trash) is None
    assert not worktree.path.exists() and contents(project.trash) == {"out/result.log": b"made"}
    assert "timon" not in git(folder, "branch") and "unplugged" in git(folder, "worktree", "list")


def test_a_forced_removal_puts_everything_in_the_trash(project, folder):
    worktree = project.task(files={"saved": "x"})
    head = worktree.head()
    write(worktree.path, {"a.txt": "edited", "loose": "y", "run.log": "z"})
    assert worktree.remove("main", project.trash, force=True) is None
    kept = contents(project.trash)
    assert kept.pop("commits.bundle") and kept == {"a.txt": b"edited", "loose": b"y", "run.log": b"z"}
    git(folder, "gc", "-q", "--prune=now")
    git(folder, "fetch", "-q", project.trash / "commits.bundle", "timon/one:back")
    assert git(folder, "rev-parse", "back") == head and not worktree.path.exists()


def test_what_a_check_leaves_is_not_committed_and_not_lost(project, folder):
    worktree = project.task(files={"new": "", "agent.log": "ignored"})
    write(worktree.path, {"coverage.xml": "by the check", "staged": "too", "new": "edited"})
    git(worktree.path, "add", "staged", "new")
    assert worktree.set_aside(project.trash) == ["new"] and worktree.is_clean()
    commit(worktree.path, {"more": ""})
    project.land(worktree)
    assert committed(folder) == FIRST | {"new", "more"} and worktree.remove("main", project.trash) is None
    assert set(contents(project.trash)) == {"agent.log", "coverage.xml", "staged", "new"}


def test_no_worktree_is_made_for_a_sandbox_in_a_reftable_repository(project, folder, home):
    (folder / ".git/reftable").mkdir()
    start = project.repository.tip("main")
    with pytest.raises(GitError, match="ref-format=files"):
        project.repository.open_worktree(home.worktrees / "one", "timon/one", start, confined=True)
    assert git(folder, "branch", "--list", "timon/*") == ""
