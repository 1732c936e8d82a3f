import pytest

from tests.daemon.repos.projects import commit, committed, git, write
from timon_lab.daemon.repos.git import GitError


def parents(worktree):
    return git(worktree.path, "rev-parse", "HEAD^@").split()


def test_the_base_is_the_first_parent_and_is_merged_once(project, folder):
    worktree = project.task(files={"new": ""})
    approved, base = worktree.head(), project.repository.tip("main")
    assert project.merge(worktree) == project.merge(worktree) == []
    assert parents(worktree) == [base, approved]
    first, moved = worktree.head(), commit(folder, {"b.txt": "moved"})
    write(worktree.path, {"coverage.xml": "left by a check"})
    assert project.merge(worktree) == project.merge(worktree) == []
    assert parents(worktree) == [moved, first] and "coverage.xml" not in committed(worktree.path)
    assert worktree.finish_merge() == worktree.head() and not worktree.added_since(approved)
    worktree.save("More")
    assert project.merge(worktree) == [] and worktree.added_since(approved)


def test_another_branch_is_the_second_parent(project):
    one, two = project.task("one", {"1": ""}), project.task("two", {"2": ""})
    before = one.head()
    for _ in range(2):
        assert one.merge(two.head(), "Stack", onto=False) == []
        assert parents(one) == [before, two.head()]


@pytest.fixture
def conflicted(project, folder):
    worktree = project.task(files={"a.txt": "one\nmine\nthree\n"})
    worktree.approved = worktree.head()
    worktree.base = commit(folder, {"a.txt": "one\ntheirs\nthree\n", "b.txt": "moved"})
    write(worktree.path, {"coverage.xml": "left by a check"})
    assert project.merge(worktree) == project.merge(worktree) == worktree.conflicts() == ["a.txt"]
    return worktree


@pytest.mark.parametrize("agent", ["edits", "commits", "edits, and Timon saves"])
def test_a_resolved_conflict_becomes_timons_own_merge(conflicted, agent):
    git(conflicted.path, "add", "a.txt")
    for step in (conflicted.finish_merge, lambda: conflicted.save("Work")):
        with pytest.raises(GitError, match=r"conflicts in a\.txt"):
            step()
    write(conflicted.path, {"a.txt": "one\nboth\nthree\n", "coverage.xml": None})
    assert conflicted.conflicts() == []
    if agent == "commits":
        git(conflicted.path, "commit", "-qam", "Resolved")
    head = conflicted.save("Work") if "saves" in agent else conflicted.finish_merge()
    assert head == conflicted.finish_merge() == conflicted.head()
    assert parents(conflicted) == [conflicted.base, conflicted.approved]
    assert git(conflicted.path, "show", "HEAD:a.txt", "HEAD:b.txt") == "one\nboth\nthree\nmoved"
    assert conflicted.is_clean() and not conflicted.added_since(conflicted.approved)


def test_committed_markers_are_refused_and_further_commits_count_as_added(conflicted):
    git(conflicted.path, "commit", "-qam", "Unresolved")
    with pytest.raises(GitError, match=r"conflicts in a\.txt"):
        conflicted.finish_merge()
    commit(conflicted.path, {"a.txt": "fixed"})
    conflicted.finish_merge()
    assert parents(conflicted)[0] == conflicted.base and conflicted.added_since(conflicted.approved)


def test_a_base_that_moves_during_a_conflict_costs_no_resolution(conflicted, project, folder):
    moved = commit(folder, {"later": ""})
    assert project.merge(conflicted) == ["a.txt"]
    write(conflicted.path, {"a.txt": "resolved"})
    project.land(conflicted)
    assert parents(conflicted)[0] == moved and (folder / "a.txt").read_text() == "resolved"
    assert "coverage.xml" not in committed(folder) and not conflicted.added_since(conflicted.approved)


def test_an_aborted_merge_cannot_be_finished_but_can_be_begun_again(conflicted, project):
    write(conflicted.path, {"a.txt": "half", "b.txt": "edited after the merge"})
    conflicted.abort_merge()
    conflicted.abort_merge()
    assert git(conflicted.path, "status", "-s") == "?? coverage.xml" and conflicted.conflicts() == []
    with pytest.raises(GitError, match="abandoned"):
        conflicted.finish_merge()
    assert project.merge(conflicted) == ["a.txt"]


def test_a_conflict_without_markers_needs_a_decision(project, folder):
    commit(folder, {"image": b"\0old"})
    worktree = project.task(files={"image": b"\0mine", "b.txt": "edited"})
    commit(folder, {"image": b"\0theirs", "b.txt": None})
    assert project.merge(worktree) == worktree.conflicts() == ["b.txt", "image"]
    git(worktree.path, "add", "image")
    write(worktree.path, {"b.txt": None})
    worktree.finish_merge()
    assert "b.txt" not in committed(worktree.path) and git(worktree.path, "show", "HEAD:image") == "\0mine"


def test_markers_that_a_file_always_had_are_no_conflict(project, folder):
    lesson = "<<<<<<< HEAD\n=======\n>>>>>>> topic\n\n"
    commit(folder, {"lesson": lesson + "old\n"})
    worktree = project.task(files={"lesson": lesson + "mine\n"})
    commit(folder, {"lesson": lesson + "theirs\n"})
    assert project.merge(worktree) == worktree.conflicts() == ["lesson"]
    write(worktree.path, {"lesson": lesson + "both\n"})
    assert worktree.conflicts() == []


def test_the_agents_own_merge_is_concluded_and_counts_as_added(project, folder):
    worktree = project.task(files={"a.txt": "mine"})
    approved, base = worktree.head(), commit(folder, {"a.txt": "theirs"})
    git(worktree.path, "merge", "main", check=False)
    with pytest.raises(GitError, match=r"conflicts in a\.txt"):
        worktree.save("Work")
    write(worktree.path, {"a.txt": "mine"})
    worktree.save("Work")
    assert parents(worktree) == [approved, base] and worktree.added_since(approved)


def test_opening_a_worktree_again_leaves_its_merge_where_it_is(project, folder):
    earlier = project.task("earlier", {"a.txt": "earlier"})
    commit(folder, {"a.txt": "user"})
    worktree = project.task("stacked")
    assert worktree.merge(earlier.head(), "Merge", onto=False) == ["a.txt"]
    write(worktree.path, {"a.txt": "both"})
    git(worktree.path, "add", "a.txt")
    commit(folder, {"later.txt": "user"})
    project.task("stacked").finish_merge()
    assert git(worktree.path, "show", "HEAD:a.txt") == "both"
