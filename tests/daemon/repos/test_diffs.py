import asyncio
import os

from tests.daemon.repos.notebooks import notebook
from tests.daemon.repos.projects import commit, write
from timon_lab.daemon.repos import diffs, snapshots
from timon_lab.model.diffs import Diff, DiffLine, FileDiff, Hunk


def test_a_diff_shows_the_branchs_own_changes(project, folder):
    files = {"a.txt": "one\n2\r\nthree", "b.txt": None, "src/c.py": None, "src/é d.py": "c = 1\n"}
    files |= {"image": b"\0", os.fsdecode(b"caf\xe9"): b"\xff\ndiff --git a/x b/x\n"}
    worktree = project.task(files=files)
    start = project.repository.tip("main")
    commit(folder, {"later": "x"})
    diff = project.repository.diff("main", worktree.branch)
    assert (diff.base, diff.head, diff.added, diff.removed) == (start, worktree.head(), 4, 3)
    assert [(file.path, file.change, file.old_path) for file in diff.files] == [
        ("a.txt", "modified", None),
        ("b.txt", "deleted", None),
        ("caf\ufffd", "added", None),
        ("image", "added", None),
        ("src/é d.py", "renamed", "src/c.py"),
    ]
    assert [(line.kind, line.old, line.new, line.text) for line in diff.files[0].hunks[0].lines] == [
        ("same", 1, 1, "one"),
        ("removed", 2, None, "two"),
        ("removed", 3, None, "three"),
        ("added", None, 2, "2"),
        ("added", None, 3, "three"),
    ]
    assert project.repository.diff(f"{diff.head}^", diff.head) == diff
    assert "binary" in diff.files[3].note and "diff --git a/x" in diff.model_dump_json()


def test_a_notebook_is_compared_by_cell(project, folder):
    cells = {name: f"{name} = {name * 20!r}" for name in "abcde"}
    commit(folder, {"edited.ipynb": notebook(cells), "run.ipynb": notebook(cells)})
    changed = {"e": cells["e"], "a": cells["a"], "b": "b = 2", "n": "# new", "c": cells["c"]}
    files = {"edited.ipynb": notebook(changed, "again"), "run.ipynb": notebook(cells, "again")}
    worktree = project.task(files=files | {"broken.ipynb": "{\n"})
    diff = project.repository.diff("main", worktree.branch)
    broken, edited, run = diff.files
    assert [(cell.cell_id, cell.change, cell.number) for cell in edited.cells] == [
        ("e", "moved", 1),
        ("b", "modified", 3),
        ("n", "added", 4),
        ("d", "deleted", 4),
    ]
    assert (edited.added, edited.removed) == (2, 2) and "again" not in diff.as_text()
    assert run.cells == [] and "Only outputs" in run.note
    assert broken.cells is None and broken.hunks[0].lines[0].text == "{"


def test_a_large_diff_is_cut_and_says_so(project, monkeypatch):
    monkeypatch.setattr(diffs, "MOST_FILES", 3)
    files = {"1": "x\n" * 3000, "2": "y" * 5000, "3": "z\n" * 600_000, "4": "w\n"}
    diff = project.repository.diff("main", project.task(files=files).branch)
    long, wide, heavy = diff.files
    assert (long.added, len(long.hunks[0].lines)) == (3000, 2000) and "Only part" in long.note
    assert len(wide.hunks[0].lines[0].text) == 1001 and "Only part" in wide.note
    assert "larger than 1 MB" in heavy.note and "3 of 4 files" in diff.note and diff.added == 3002


def test_a_folder_without_git_is_compared_by_its_files(tmp_path, monkeypatch):
    folder, file = tmp_path / "plain", tmp_path / "task/snapshot.json"
    write(folder, {"same": "", "edited": "", "deep/deleted": ""})
    assert asyncio.run(snapshots.changed_since(folder, file)) is None
    asyncio.run(snapshots.take(folder, file))
    assert asyncio.run(snapshots.changed_since(folder, file)).files == []
    write(folder, {"edited": "x", "deep/deleted": None, "new": "", "__pycache__/x": ""})
    asyncio.run(snapshots.take(folder, file))
    changes = {each.path: each.change for each in asyncio.run(snapshots.changed_since(folder, file)).files}
    assert changes == {"deep/deleted": "deleted", "edited": "modified", "new": "added"}
    monkeypatch.setattr(snapshots, "MOST_WATCHED", 2)
    assert asyncio.run(snapshots.changed_since(folder, file)) is None


def test_a_removed_line_never_passes_for_a_cells_heading():
    hunk = Hunk(lines=[DiffLine(kind="removed", old=1, text="-- cell counts")])
    shown = Diff(files=[FileDiff(path="a.sql", change="modified", hunks=[hunk])])._repr_html_()
    assert ">--- cell counts</span>" in shown
