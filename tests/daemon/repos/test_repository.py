import asyncio
import shutil

import pytest

from tests.daemon.repos.projects import Project, commit, committed, contents, create, git, write
from timon_lab.daemon.repos.git import GitError
from timon_lab.daemon.repos.repository import BaseMoved, InTheWay, Repositories


def test_folders_of_one_repository_share_its_lock(home, folder, tmp_path):
    git(folder, "worktree", "add", "-q", tmp_path / "linked")
    write(folder, {"out.log/deep/file": "", "new/file": "", "new/x.log": ""})
    write(tmp_path, {"plain/file": ""})

    async def scenario():
        find = Repositories(home).find
        top, inner, linked = await asyncio.gather(*map(find, [folder, folder / "src", tmp_path / "linked"]))
        assert (top.prefix, inner.prefix, (await find(folder / "new")).prefix) == ("", "src", "new")
        assert top.merging is inner.merging is linked.merging
        assert (await top.checked_out(), await linked.checked_out()) == ("main", "linked")
        for outside in (tmp_path / "plain", folder / "out.log", folder / "out.log/deep"):
            assert await find(outside) is None
        git(tmp_path / "plain", "init", "-q")
        with pytest.raises(GitError, match="no commit yet"):
            await (await find(tmp_path / "plain")).tip("main")

    asyncio.run(scenario())


def test_a_name_is_a_local_branch_or_an_error(project, folder):
    git(folder, "tag", "main")
    git(folder, "tag", "v1")
    newest = commit(folder, {"b.txt": "new"})
    assert (project.repository.tip("main"), project.repository.checked_out()) == (newest, "main")
    for name, words in [("v1", r"no branch 'v1'.*main"), ("main~1", "cannot be"), ("--all", "no branch")]:
        with pytest.raises(GitError, match=words):
            project.repository.tip(name)
    git(folder, "checkout", "-q", "--detach")
    assert project.repository.checked_out() is None


def test_only_git_proves_a_merge(project):
    base, old, new = project.prepared({"new.txt": "x"})
    repository = project.repository
    assert "not a full" in repository.merge_problem(new[:12], base, new)
    assert "no commit" in repository.merge_problem("1" * 40, base, new)
    assert "not on main" in repository.merge_problem(new, base, new)
    assert not repository.contains(base, new) and not repository.contains(base, "1" * 40)
    repository.advance(base, old, new)
    assert "does not contain" in repository.merge_problem(old, base, new)
    assert repository.merge_problem(f" {new.upper()}\r\n", base, new) is None
    assert repository.contains(base, new)


def test_unrelated_work_stays_as_it_was(project, folder):
    step = project.prepared({"new/file.txt": "x", "src/c.py": "c = 2\n"})
    write(folder, {"a.txt": "staged"})
    git(folder, "add", "a.txt")
    write(folder, {"a.txt": "then edited", "b.txt": None, "new/mine": "untracked", "run.log": "ignored"})
    before, status, config = contents(folder), git(folder, "status", "-suall"), git(folder, "config", "-l")
    assert not project.repository.in_the_way("main", step[2])
    project.repository.advance(*step)
    project.repository.advance(*step)
    assert contents(folder) == before | {"new/file.txt": b"x", "src/c.py": b"c = 2\n"}
    assert (git(folder, "status", "-suall"), git(folder, "config", "-l")) == (status, config)
    assert (git(folder, "show", ":a.txt"), git(folder, "stash", "list")) == ("staged", "")


@pytest.mark.parametrize(
    ("incoming", "mine", "then"),
    [
        ({"a.txt": "x"}, {"a.txt": "mine"}, []),
        ({"a.txt": "x"}, {"a.txt": "mine"}, ["add", "a.txt"]),
        ({"a.txt": "x"}, {"a.txt": "mine"}, ["update-index", "--skip-worktree", "a.txt"]),
        ({"a.txt": None}, {"a.txt": "mine"}, ["update-index", "--assume-unchanged", "a.txt"]),
        ({"a.txt": "x"}, {"a.txt": None}, []),
        ({"é new": "x"}, {"é new": "mine"}, []),
        ({".gitignore": "", "run.log": "x"}, {"run.log": "mine"}, []),
        ({".gitignore": "", "run.log/inner": "x"}, {"run.log": "mine"}, []),
        ({"data": "x"}, {"data/run.log": "mine"}, []),
    ],
)
def test_work_in_the_way_is_named_and_kept(project, folder, incoming, mine, then):
    git(folder, "config", "merge.autoStash", "true")
    base, old, new = project.prepared(incoming)
    write(folder, mine)
    if then:
        git(folder, *then)
    before, index = contents(folder), (folder / ".git/index").read_bytes()
    assert project.repository.in_the_way(base, new)
    with pytest.raises(InTheWay) as refusal:
        project.repository.advance(base, old, new)
    assert refusal.value.files == list(mine) and next(iter(mine)) in str(refusal.value)
    assert (contents(folder), (folder / ".git/index").read_bytes()) == (before, index)
    assert project.repository.tip(base) == old


def test_a_base_that_is_an_alias_moves_with_the_checkout_of_its_branch(project, folder):
    git(folder, "symbolic-ref", "refs/heads/master", "refs/heads/main")
    _, old, new = project.prepared({"a.txt": "x"})
    write(folder, {"a.txt": "mine"})
    assert project.repository.in_the_way("master", new)
    git(folder, "restore", "a.txt")
    project.repository.advance("master", old, new)
    assert ((folder / "a.txt").read_text(), git(folder, "status", "-s")) == ("x", "")


def test_the_base_waits_between_the_commits_of_a_cherry_pick(project, folder):
    git(folder, "checkout", "-qb", "side")
    picks = [commit(folder, {"b.txt": text}) for text in "12"]
    git(folder, "checkout", "-q", "main")
    commit(folder, {"b.txt": "main"})
    git(folder, "cherry-pick", *picks, check=False)
    commit(folder, {"b.txt": "both"})
    # The next pick conflicts, and aborting it would take the task's merge off the branch.
    with pytest.raises(InTheWay, match="cherry-pick"):
        project.repository.advance(*project.prepared({"new": ""}))


def test_a_file_and_a_folder_can_change_places(project, folder):
    worktree = project.task()
    shutil.rmtree(worktree.path / "src")
    write(worktree.path, {"src": "now a file", "b.txt": None, "b.txt/inner": "now a folder"})
    worktree.save("Swap")
    project.land(worktree)
    assert set(contents(folder)) == committed(folder) == {".gitignore", "a.txt", "src", "b.txt/inner"}


@pytest.mark.parametrize(
    ("begin", "end", "words"),
    [
        ("merge --no-ff --no-commit side", "merge --abort", "a merge"),
        ("rebase --exec false --root", "rebase --abort", "a rebase"),
        ("bisect start main main~2", "bisect reset", "a bisect"),
    ],
)
def test_the_base_waits_for_the_users_own_operation(project, folder, begin, end, words):
    git(folder, "checkout", "-qb", "side")
    commit(folder, {"side": ""})
    git(folder, "checkout", "-q", "main")
    commit(folder, {"1": ""})
    commit(folder, {"2": ""})
    step = project.prepared({"new": ""})
    git(folder, *begin.split(), check=False)
    with pytest.raises(InTheWay, match=words):
        project.repository.advance(*step)
    git(folder, *end.split())
    (folder / ".git/index.lock").touch()
    assert project.repository.in_the_way("main", step[2])
    (folder / ".git/index.lock").unlink()
    project.repository.advance(*step)
    assert (folder / "new").exists()


def test_the_base_moves_wherever_it_is_checked_out(project, folder, tmp_path):
    git(folder, "checkout", "-qb", "mine")
    before = contents(folder)
    project.land(project.task("nowhere", {"first": ""}))
    git(folder, "worktree", "add", "-q", tmp_path / "linked", "main")
    project.land(project.task("linked", {"second": ""}))
    assert {"first", "second"} < set(contents(tmp_path / "linked"))
    assert git(tmp_path / "linked", "status", "-s") == ""
    assert contents(folder) == before


def test_a_base_that_moved_is_never_rewound(project, folder):
    base, old, new = project.prepared({"new": ""})
    users = commit(folder, {"b.txt": "the user's"})
    git(folder, "checkout", "-q", "--detach")
    for start in (old, users):
        with pytest.raises(BaseMoved):
            project.repository.advance(base, start, new)
    assert project.repository.tip(base) == users
    assert not project.repository.in_the_way(base, new)


def test_a_switch_of_branch_just_before_the_fast_forward_is_noticed(project, folder, program):
    base, old, new = project.prepared({"new": ""})
    git(folder, "branch", "level")
    git(folder, "checkout", "-qb", "ahead")
    ahead, real = commit(folder, {"mine": ""}), shutil.which("git")
    for branch, error, words in (
        ("ahead", BaseMoved, "left main"),
        ("level", GitError, f"level was fast-forwarded.*git reset --keep {old[:12]}"),
    ):
        git(folder, "checkout", "-q", "main")
        program("git", f'[ "$1" != merge ] || {real} checkout -q {branch}; exec {real} "$@"')
        with pytest.raises(error, match=words):
            project.repository.advance(base, old, new)
    assert git(folder, "rev-parse", "main", "ahead").split() == [old, ahead]


def test_the_users_settings_change_nothing(home, tmp_path, monkeypatch, program):
    base = "réf/a=b#1"
    folder = create(tmp_path / "odd one", {"deep dir/é.txt": "1\r\n", "other": ""}, base)
    program("trap", f"touch '{tmp_path}/sprung'; exit 1")
    for hook in ("pre-commit", "post-merge", "post-checkout", "reference-transaction", "post-index-change"):
        shutil.copy(tmp_path / "bin/trap", tmp_path / "bin" / hook)
    worktree = (project := Project(home, folder / "deep dir", base)).task()
    commit(folder, {"other": "moved on"})
    settings = f"""core.hooksPath {tmp_path}/bin; core.editor trap; core.fsmonitor trap; diff.external trap;
        commit.gpgSign true; gpg.program trap; merge.ff only; merge.verifySignatures true; pull.twohead ours;
        branch.{base}.mergeOptions --squash; branch.timon/one.mergeOptions --squash; diff.noprefix true;
        status.showUntrackedFiles no; color.ui always; core.autocrlf input; core.safecrlf true;
        user.useConfigOnly true; commit.cleanup strip; branch.autoSetupMerge always"""
    for setting in settings.split(";"):
        git(folder, "config", *setting.split())
    config = (folder / ".git/config").read_bytes()
    with monkeypatch.context() as patch:
        for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.setenv(name, str(tmp_path / "elsewhere"))
        assert worktree.cwd == worktree.path / "deep dir"
        write(worktree.cwd, {"nouveau é.txt": "x\r\n"})
        worktree.save("# A title")
        assert [file.path for file in project.repository.diff(base, worktree.branch).files] == [
            "deep dir/nouveau é.txt"
        ]
        project.land(worktree)
        assert worktree.remove(base, project.trash) is None
        project.task("two")
    assert (folder / "deep dir/nouveau é.txt").exists() and (folder / "other").read_text() == "moved on"
    assert git(folder, "log", "-1", "--format=%an: %s", "HEAD^2") == "Timon: # A title"
    assert not (tmp_path / "sprung").exists() and (folder / ".git/config").read_bytes() == config


def test_many_tasks_start_and_end_together(project, folder, home):
    repository = project.repository.inner

    async def task(number):
        start = await repository.tip("main")
        worktree = await repository.open_worktree(home.worktrees / str(number), f"timon/{number}", start)
        write(worktree.path, {f"{number}.txt": "x"})
        await worktree.save("Work")
        async with repository.merging:
            old = await repository.tip("main")
            assert await worktree.merge(old, f"Task {number}", onto=True) == []
            await repository.advance("main", old, await worktree.head())
        assert await worktree.remove("main", project.trash) is None

    async def scenario():
        await asyncio.gather(*map(task, range(8)))

    asyncio.run(scenario())
    subjects = git(folder, "log", "--first-parent", "--format=%s").split("\n")
    assert sorted(subjects) == ["Begin", *(f"Task {number}" for number in range(8))]
    assert len(contents(folder)) == 12 and git(folder, "branch") == "* main"
    assert list(home.worktrees.iterdir()) == []
