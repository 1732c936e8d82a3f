"""The user's own work comes through the pipeline untouched."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tests.support.boards import close, commit, git, repository, run, verdict, write
from tests.support.errors import refused


def test_twenty_tasks_merge_eight_at_a_time_around_the_users_uncommitted_work(new_shop, tmp_path, lab, gate):
    tracked = {"staged.txt": "1\n", "unstaged.txt": "1\n", ".gitignore": "*.log\n"}
    shop = new_shop(repository(tmp_path / "shop", tracked), concurrent_tasks=8)
    shop.git("config", "merge.autoStash", "true")
    mine = {name: f"my {name}\r\n".encode() for name in ("staged.txt", "unstaged.txt", "new.txt", "run.log")}
    for name, content in mine.items():
        (shop.folder / name).write_bytes(content)
    shop.git("add", "staged.txt")

    def state():
        files = {name: (shop.folder / name).read_bytes() for name in mine}
        return files, shop.git("status", "--short", "--ignored"), shop.git("diff", "--cached")

    before, tasks, held = state(), [], [gate.step]
    for number in range(20):
        after = [tasks[number - 8].id] if number >= 10 else []
        needs = f"cat t{number - 8}.txt > t{number}.txt;" if after else ""
        code = [*held[: number < 8], run(f"{needs} echo {number} >> t{number}.txt"), close()]
        tasks.append(shop.add(f"t{number}", {"after": after}, code=code))
    assert len(lab.tasks.list(project=shop.name, status="running")) == 8
    gate.stay_open()
    for task in tasks:
        shop.rest(task)
    assert state() == before
    assert (shop.folder / "t19.txt").read_text() == "3\n11\n19\n"
    merges = shop.git("log", "--first-parent", "--format=%s").splitlines()
    assert sorted(merges) == sorted(["Begin", *(f"Merge: t{number}" for number in range(20))])

    same_names = {
        name: shop.add(name, code=[write(name, "theirs"), run(f"git add --force {name}"), close()])
        for name in mine
    }
    for name, task in same_names.items():
        task = shop.rest(task, "blocked")
        assert (task.hold, name in task.blocked_reason) == ("checkout", True)
    assert (state(), shop.git("stash", "list")) == (before, "")

    (shop.folder / "run.log").rename(shop.folder / "old.log")
    shop.reach(same_names["run.log"], lambda task: task.status == "done")
    assert (shop.folder / "run.log").read_text() == "theirs"


def executed(*sources, count=1):
    cells = [
        new_code_cell(source, id=f"cell-{n}", execution_count=count + n) for n, source in enumerate(sources)
    ]
    for cell in cells:
        cell.outputs = [new_output("execute_result", {"text/plain": f"OUT {count}"}, execution_count=count)]
    return nbformat.writes(new_notebook(cells=cells))


def test_two_tasks_that_edit_different_cells_of_one_notebook_both_merge(new_shop, tmp_path, lab, gate):
    shop = new_shop(repository(tmp_path / "shop", {"a.ipynb": executed("a = 1", "b = 1")}))
    slow = shop.add(code=[gate.step, write("a.ipynb", executed("a = 1", "b = 2", count=7)), close()])
    gate.reached()
    shop.rest(shop.add(code=[write("a.ipynb", executed("a = 2", "b = 1", count=4)), close()]))
    gate.open()
    shop.rest(slow)

    nbformat.validate(merged := nbformat.read(shop.folder / "a.ipynb", 4))
    assert [cell.source for cell in merged.cells] == ["a = 2", "b = 2"]
    review, merge = shop.thread(slow).steps
    shown = shop.told(review.mission_id)[0].partition("The changes:")[2]
    assert "cell 2 (code, id cell-1, modified)" in shown and "-b = 1\n+b = 2" in shown
    assert "OUT" not in shown and "execution_count" not in shown
    assert merge.mission_id is None
    assert "driver" not in (shop.folder / ".git/config").read_text()


def test_set_up_and_copied_files_serve_the_worktree_and_are_never_committed(new_shop, tmp_path, lab, server):
    top = repository(tmp_path / "mono repo", {"app/main.py": "", ".gitignore": "*.csv\n"}, "rel/1.0+é")
    (top / "app/.env").write_text("KEY=1")
    setup = "env > ../../$(basename $(dirname $PWD)).env; echo built > built.txt"
    shop = new_shop(top / "app", copy_files=[".env"], setup=setup, check="test -e built.txt")
    lab.vault.put("SHOP_KEY", "a-value-for-the-shop", project=shop.name)
    task = shop.rest(shop.add(code=[run("cp .env copy.txt; echo 1 > made.csv; git add -A"), close()]))
    lab.vault.rm("SHOP_KEY", project=shop.name)

    assert git(top, "ls-files").splitlines() == [".gitignore", "app/copy.txt", "app/main.py"]
    assert (top / "app/copy.txt").read_text() == "KEY=1"
    variables = (server.home / "worktrees" / f"{task.id}.env").read_text()
    assert "SHOP_KEY=a-value-for-the-shop" in variables
    assert server.token not in variables and "hub-secret" not in variables
    assert [each.name for each in (server.home / "trash/worktrees" / task.id).rglob("*.*")] == ["made.csv"]


def test_what_git_or_the_set_up_refuses_blocks_the_task_and_keeps_the_work(new_shop, tmp_path, lab):
    (empty := tmp_path / "empty").mkdir()
    git(empty, "init", "--quiet")
    shop = new_shop(empty, setup="echo No such package; false")
    task = shop.add(code=[write("a.txt", "a"), run("git switch --quiet --detach"), close()])
    assert "has no commit yet" in shop.rest(task, "blocked").blocked_reason

    commit(empty, {"README.md": ""})
    lab.tasks.retry(task.id)
    assert "No such package" in shop.rest(task, "blocked").blocked_reason

    lab.projects.update(shop.name, setup="")
    lab.tasks.retry(task.id)
    task = shop.rest(task, "blocked")
    assert "detached" in task.blocked_reason and Path(task.worktree, "a.txt").exists()

    git(task.worktree, "switch", "--quiet", task.branch)
    lab.tasks.retry(task.id)
    assert shop.rest(task).merge_sha == shop.git("rev-parse", "HEAD")


def test_a_commit_after_the_pass_is_reviewed_again_before_a_person_approves(new_shop, lab):
    shop = new_shop(approval=True, merger_always=True)
    with refused("invalid", "a person approves each merge"):
        shop.add(options={"flow": "code-self"})
    task = shop.rest(shop.add(merge=[close("They fit.")], review=[verdict("PASS")]), "blocked")
    assert (task.hold, task.actions[0]) == ("approval", "approve")
    late = commit(task.worktree, {"late.txt": "late"})

    lab.tasks.approve(task.id)
    assert shop.rest(task, "blocked").hold == "approval"
    assert shop.git("log", "--format=%s") == "Begin"
    reviewed = lab.sql("select commit_sha from reviews where task_id = ? order by reviewed_at", [task.id])
    assert reviewed.commit_sha.tolist()[1:] == [late]

    lab.tasks.approve(task.id)
    shop.rest(task)
    assert (shop.folder / "late.txt").exists() and shop.thread(task).steps[-1].result == "They fit."
