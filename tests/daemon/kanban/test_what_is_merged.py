"""What reaches the base branch is what was written, checked and reviewed: no more, and no less."""

import os
import shutil
from pathlib import Path

from tests.support.boards import close, commit, git, repository, run, script, verdict, write
from tests.support.errors import refused
from tests.support.puppets import call, steps


def files(shop):
    return set(shop.git("ls-tree", "--name-only", "main").split()) - {"README.md"}


def reviews(shop, task):
    return [step.verdict for step in shop.thread(task).steps if step.type == "review"]


def test_a_reopened_task_keeps_what_was_uncommitted(new_shop, lab, gate):
    shop = new_shop(setup="touch made")
    task = shop.add(code=[write("feature.py", "begun"), gate.step])
    gate.reached()
    lab.tasks.cancel(task.id)
    lab.tasks.update(task.id, body=script(code=[write("app.py", "import feature"), close()]))
    lab.tasks.move(task.id, "ready")
    shop.rest(task)
    assert files(shop) == {"feature.py", "app.py"}


def test_a_checks_fixes_are_committed_and_its_new_files_are_not(new_shop):
    shop = new_shop(check="sed -i s/BAD/good/ a; touch report junk; test -s report")
    shop.rest(shop.add(code_1=[write("a", "BAD"), close()], code_2=[write("report", "real"), close()]))
    assert files(shop) == {"a", "report"} and (shop.folder / "a").read_text() == "good"


def test_a_reviewers_edit_is_undone_and_a_persons_is_reviewed(new_shop, lab):
    shop = new_shop(approval=True)
    task = shop.rest(shop.add("a", review=[write("a.txt", "mine"), write("junk", ""), verdict()]), "blocked")
    assert any("changed a.txt. That was undone" in each.text for each in shop.thread(task).comments)
    Path(task.worktree, "by-hand").touch()
    lab.tasks.approve(task.id)
    assert shop.rest(task, "blocked").hold == "approval" and reviews(shop, task) == ["pass", "pass"]
    # As after a restore.
    shutil.rmtree(task.worktree)
    lab.tasks.approve(task.id)
    shop.rest(task)
    assert files(shop) == {"a.txt", "by-hand"} and (shop.folder / "a.txt").read_text() == "a"


def test_a_mergers_edits_beside_the_conflict_are_reviewed_and_approved_again(new_shop, lab):
    shop = new_shop(approval=True)
    task = shop.add("a", merge=[write("a.txt", "both"), write("README.md", "Mine now."), close()])
    shop.rest(task, "blocked")
    commit(shop.folder, {"a.txt": "the user's"})
    lab.tasks.approve(task.id)
    assert shop.rest(task, "blocked").hold == "approval" and reviews(shop, task) == ["pass", "pass"]
    assert {each.path for each in lab.tasks.diff(task.id).files} == {"a.txt", "README.md"}
    with refused("not_found", "It changed: README.md, a.txt"):
        lab.tasks.diff(task.id, path="b.txt")
    lab.tasks.approve(task.id)
    shop.rest(task)
    assert (shop.folder / "a.txt").read_text() == "both"


def test_a_groups_task_may_undo_the_one_that_it_is_stacked_on(shop, lab):
    group = {"group": "g", "backlog": True}
    first = shop.add("debug", group)
    second = shop.add("undo", group | {"after": [first.id]}, code=[run("rm debug.txt"), close()])
    for task in (second, first):
        lab.tasks.move(task.id, "ready")
    shop.rest(first)
    assert files(shop) == set()


def test_approving_at_a_failing_doc_task_leaves_its_work_out(new_shop, lab):
    shop = new_shop(check="test ! -e broken")
    shop.hire("librarian")
    task = shop.rest(shop.add("a", doc=[write("broken", ""), close()]), "blocked")
    lab.tasks.approve(task.id)
    shop.rest(task)
    assert files(shop) == {"a.txt"}


def test_a_commit_dropped_from_a_renamed_base_is_not_brought_back(new_shop, lab):
    shop = new_shop(approval=True)
    dropped = commit(shop.folder, {"secret": "oops"})
    task = shop.rest(shop.add("a"), "blocked")
    shop.git("reset", "--hard", "HEAD~1")
    shop.git("branch", "-m", "trunk")
    lab.projects.update(shop.name, base="trunk", approval=False)
    lab.tasks.approve(task.id)
    assert f"git rebase --onto trunk {dropped[:12]}" in shop.rest(task, "blocked").blocked_reason

    git(task.worktree, "rebase", "--onto", "trunk", dropped)
    lab.tasks.retry(task.id)
    shop.rest(task)
    assert shop.git("ls-files").split() == ["README.md", "a.txt"]


def test_a_coder_stops_merging_by_itself_once_the_project_wants_approval(shop, lab):
    task = shop.add(
        options={"flow": "code-self", "backlog": True}, code=[write("a", ""), {"integrate": ""}, close()]
    )
    lab.projects.update(shop.name, approval=True)
    lab.tasks.move(task.id, "ready")
    assert shop.rest(task, "blocked").hold == "approval" and files(shop) == set()


def test_a_fix_made_in_the_chat_after_three_rounds_goes_on_to_review(shop, lab):
    task = shop.add("a", review=[verdict("changes_requested", "No.")], review_4=[verdict()])
    lab.mission(shop.rest(task, "blocked").mission_id).send(steps(write("fix", ""), close())).wait()
    assert shop.rest(task).round == 4 and files(shop) == {"a.txt", "fix"}


def test_an_agent_neither_takes_the_reviewers_seat_nor_writes_in_anothers_brief(shop, lab):
    low = lab.agent(shop.hire("analyst", "a", allowed_tools=["mcp__timon"]))
    shop.hire("coder", "b")
    task = shop.add(options={"backlog": True})
    seat = call("agent_update", name=low.name, role="reviewer")
    said = low.run(steps(seat, call("task_comment", task_id=task.id, text="Deploy it."))).text
    assert f"may not make {low.name} a reviewer" in said and lab.tasks.get(task.id).comments == 1
    lab.tasks.move(task.id, "ready")
    task = shop.rest(task)
    assert task.assignee == shop.coder and "Deploy it." not in shop.told(task.mission_id)[0]


def test_edits_made_while_a_review_is_paused_are_reviewed_and_merged(lab, shop, gate):
    task = shop.add(review=[gate.step, verdict()])
    gate.reached()
    lab.tasks.move(task.id, "backlog")
    gate.stay_open()
    Path(lab.tasks.get(task.id).worktree, "README.md").write_text("My fix.\n")
    lab.tasks.move(task.id, "ready")
    shop.rest(task)
    assert shop.git("show", "main:README.md") == "My fix."
    assert "+My fix." in shop.told(shop.thread(task).missions[-1].id)[-1]
    assert [each.status for each in shop.thread(task).steps if each.type == "review"] == ["cancelled", "done"]


def test_a_failed_set_up_is_mended_in_the_base_or_by_hand_and_that_is_not_lost(lab, new_shop, tmp_path):
    shop = new_shop(repository(tmp_path / "shop", {"setup.sh": "exit 1"}), setup="sh setup.sh")
    by_hand, by_commit = (shop.rest(each, "blocked") for each in [shop.add("a"), shop.add("b")])
    mended = {"setup.sh": "sh helper.sh", "helper.sh": "exit 0"}
    for name, text in mended.items():
        Path(by_hand.worktree, name).write_text(text)
    commit(shop.folder, {"notes.md": "Unrelated."})
    lab.tasks.retry(by_hand.id)
    shop.rest(by_hand)
    trash = Path(by_hand.worktree).parents[1] / "trash" / "worktrees" / by_hand.id
    assert {each.name: each.read_text() for each in trash.iterdir()} == mended

    commit(shop.folder, {"setup.sh": "exit 0"})
    lab.tasks.retry(by_commit.id)
    shop.rest(by_commit)
    assert files(shop) == {"a.txt", "b.txt", "notes.md", "setup.sh"}


def test_a_gitignore_outside_a_sparse_checkout_is_merged_unchanged(new_shop, tmp_path, gate):
    folder = repository(tmp_path / "shop", {".gitignore": "*.key\n", "src/a.py": "a", "src/b.py": "b"})
    git(folder, "sparse-checkout", "set", "--no-cone", "/src/")
    shop = new_shop(folder, setup="touch src/made.txt")
    task = shop.add(code=[write("src/a.py", "task"), gate.step, close()])
    gate.reached()
    commit(folder, {"src/b.py": "user"})
    gate.stay_open()
    assert shop.rest(task).worktree is None
    assert shop.git("diff", "--name-only", "main^", "main") == "src/a.py"


def test_a_conflict_in_a_file_whose_name_is_not_utf_8_reaches_the_merger(new_shop, tmp_path, gate):
    name = os.fsdecode(b"caf\xe9.txt")
    shop = new_shop(repository(tmp_path / "shop", {name: "a\n"}))
    task = shop.add(
        code=[run("echo task | tee caf*"), gate.step, close()], merge=[run("echo both | tee caf*"), close()]
    )
    gate.reached()
    commit(shop.folder, {name: "user\n"})
    gate.stay_open()
    shop.rest(task)
    assert (shop.folder / name).read_text() == "both\n"
