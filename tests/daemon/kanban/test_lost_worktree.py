import shutil

from tests.support.boards import close, git, script, write
from tests.support.puppets import call


def test_a_task_whose_worktree_is_gone_goes_on_from_its_branch(shop):
    commit = {"shell": "git add . && git -c user.name=A -c user.email=a@example.org commit -qm Half"}
    task = shop.add(code=[write("half.txt", "Half."), commit, call("task_block", reason="Tired.")])
    shutil.rmtree(shop.rest(task, "blocked").worktree)
    shop.lab.tasks.retry(task.id, note=script(code=[write("rest.txt", "Rest."), close()]))
    shop.rest(task)
    assert git(shop.folder, "show", "main:half.txt", "main:rest.txt") == "Half.Rest."


def test_what_a_failed_set_up_leaves_in_a_remade_worktree_is_not_merged(new_shop, lab):
    shop = new_shop()
    task = shop.add(code=[call("task_block", reason="Tired.")])
    shutil.rmtree(shop.rest(task, "blocked").worktree)
    lab.projects.update(shop.name, setup="touch made.txt; false")
    lab.tasks.retry(task.id, note=script(code=[close()]))
    assert "set-up command failed" in shop.rest(task, "blocked").blocked_reason
    lab.tasks.retry(task.id)
    shop.rest(task)
    assert shop.git("ls-tree", "--name-only", "main") == "README.md"
