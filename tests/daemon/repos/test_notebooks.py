import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.daemon.repos.notebooks import notebook, sources
from tests.daemon.repos.projects import commit, git, write
from timon_lab.daemon.repos.git import Git, GitError
from timon_lab.daemon.repos.notebook_merge import is_valid, merge_notebooks

CELLS = {"a": "import pandas as pd", "b": "rows = load()\n\n\nclean(rows)", "c": "plot(rows)"}
A, B, C = CELLS.values()


def test_different_cells_of_an_executed_notebook_merge(project, folder):
    commit(folder, {"n.ipynb": notebook(CELLS)})
    worktree = project.task(files={"n.ipynb": notebook(CELLS | {"a": "import polars"}, "mine")})
    commit(folder, {"n.ipynb": notebook(CELLS | {"b": "rows = []"}, "the other")})
    project.land(worktree)
    merged = (folder / "n.ipynb").read_bytes()
    assert is_valid(merged) and sources(merged) == ["import polars", "rows = []", C]
    outputs = [cell["outputs"][0]["text"] for cell in json.loads(merged)["cells"]]
    assert outputs[:2] == [["mine: import polars"], ["the other: rows = []"]]


def test_a_merge_that_is_clean_as_text_is_valid_too(project, folder):
    bare = json.loads(notebook(CELLS))
    cell = {"cell_type": "markdown", "id": "same", "metadata": {}, "source": ["Note"]}

    def version(before, after):
        return {"n.ipynb": json.dumps(bare | {"cells": [*before, *bare["cells"], *after]}, indent=1)}

    commit(folder, version([], []))
    worktree = project.task(files=version([cell], []))
    commit(folder, version([], [cell]))
    assert git(folder, "merge-tree", "main", worktree.branch)
    project.land(worktree)
    merged = (folder / "n.ipynb").read_bytes()
    assert is_valid(merged) and sources(merged) == ["Note", A, B, C, "Note"]


def test_a_conflict_is_marked_in_its_cell(project, folder):
    commit(folder, {"n.ipynb": notebook(CELLS)})
    worktree = project.task(files={"n.ipynb": notebook(CELLS | {"c": "mine()"}, "mine")})
    commit(folder, {"n.ipynb": notebook(CELLS | {"c": "theirs()"}, "the other")})
    assert project.merge(worktree) == worktree.conflicts() == ["n.ipynb"]
    marked = (worktree.path / "n.ipynb").read_bytes()
    assert is_valid(marked)
    assert sources(marked) == [A, B, "<<<<<<< this branch\nmine()\n=======\ntheirs()\n>>>>>>> incoming"]
    write(worktree.path, {"n.ipynb": notebook(CELLS)[:-9]})
    with pytest.raises(GitError, match=r"n\.ipynb"):
        worktree.finish_merge()
    write(worktree.path, {"n.ipynb": notebook(CELLS | {"c": "both()"})})
    worktree.finish_merge()
    assert sources(git(worktree.path, "show", "HEAD:n.ipynb"))[2] == "both()"


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [
        (CELLS | {"a": "x"}, CELLS | {"b": "y"}, ["x", "y", C]),
        (CELLS | {"x": "mine"}, CELLS | {"y": "theirs"}, [A, B, C, "theirs", "mine"]),
        (CELLS | {"x": "same"}, CELLS | {"y": "same"}, [A, B, C, "same"]),
        (CELLS | {"b": "#\n" + B}, CELLS | {"b": B + "\n#"}, [A, f"#\n{B}\n#", C]),
        ({"c": C, "a": A, "b": B}, CELLS | {"c": "y"}, ["y", A, B]),
        ({"a": A, "c": C}, CELLS, [A, C]),
        ({"a": A, "c": C}, CELLS | {"b": "y"}, None),
        ({"c": C, "a": A, "b": B}, {"b": B, "a": A, "c": C}, None),
    ],
)
def test_only_sources_and_order_can_conflict(tmp_path, ids, mine, theirs, expected):
    versions = notebook(CELLS, "old", ids), notebook(mine, "mine", ids), notebook(theirs, "other", ids)
    merged, clean = merge_notebooks(Git(tmp_path), *versions)
    assert is_valid(merged) and clean == (expected is not None)
    assert sources(merged) == expected if clean else b"<<<<<<< " in merged


def test_two_new_notebooks_of_one_name_conflict(tmp_path):
    merged, clean = merge_notebooks(Git(tmp_path), None, notebook({"a": A}), notebook({"a": B}, ids=False))
    assert not clean and is_valid(merged) and sources(merged)[1:] == [B, A]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["keep", "edit", "delete", "add"])), max_size=8))
def test_changes_to_different_cells_all_arrive(plan):
    def version(sides):
        cells = {}
        for place, (side, action) in enumerate(plan):
            action = action if side in sides else "keep"
            if action != "delete":
                cells[f"c{place}"] = f"value_{place} = compute({place})" + " + 1" * (action == "edit")
            if action == "add":
                cells[f"n{place}"] = f"# A note, number {place}"
        return notebook(cells, str(sides))

    merged, clean = merge_notebooks(None, version([]), version([True]), version([False]))
    assert clean and is_valid(merged) and sources(merged) == sources(version([True, False]))


def test_ids_that_only_number_the_cells_do_not_pair_them(tmp_path):
    def numbered(*cells):
        return notebook({str(place): source for place, source in enumerate(cells)})

    sides = numbered(A, B, C), numbered(A, B, "plot(rows, log=True)", "save()"), numbered("# Title", A, B, C)
    merged, clean = merge_notebooks(Git(tmp_path), *sides)
    assert clean and is_valid(merged)
    assert sources(merged) == ["# Title", A, B, "plot(rows, log=True)", "save()"]
