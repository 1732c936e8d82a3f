import re
from pathlib import Path

import pytest

from tests.support.boards import close, commit, verdict, write
from tests.support.puppets import call, puppet_agent


def test_an_auditor_sends_a_run_back_before_the_pipeline_goes_on(lab, shop):
    lab.agents.auditor.set(shop.coder, "code")
    task = shop.add(audit=[verdict("changes_requested", "No test.")])
    assert "sent the work back 3 times" in shop.rest(task, "blocked").blocked_reason
    assert [each.kind for each in shop.thread(task).comments][:4] == ["result", "review"] * 2
    coder, *audits = shop.thread(task).missions
    assert [(it.stage, it.permission_mode, it.cwd) for it in audits] == [
        ("auditor.code", "plan", coder.cwd)
    ] * 3
    assert ["Mend this:\nNo test." in each for each in shop.told(coder.id)] == [False, True, True]
    assert "+Add a file" in shop.told(audits[0].id)[0]

    lab.tasks.update(task.id, body=lab.tasks.get(task.id).body.replace("changes_requested", "pass"))
    lab.tasks.retry(task.id)
    assert shop.rest(task).merge_sha
    found = lab.sql("select stage, verdict from audits where task_id = ? order by audited_at", [task.id])
    assert found.values.tolist() == [["code", "changes_requested"]] * 3 + [["code", "pass"]]
    assert [each.kind for each in shop.thread(task).comments].count("result") == 4
    assert len(lab.sql("select * from reviews where task_id = ?", [task.id])) == 1


def test_an_auditor_that_cannot_start_or_gives_no_verdict_blocks_and_the_run_is_not_repeated(lab, shop):
    reviewer = shop.hire("reviewer")
    other = lab.agents.get(puppet_agent(lab, shop.folder, flags=["--same-id"]).name).backend
    lab.agents.auditor.set(reviewer, "review")
    lab.agents.stages.prompts.put(reviewer, "auditor")
    (file := Path(lab.agents.get(reviewer).folder, "prompts", "auditor.md")).unlink()
    task = shop.add(audit=[{"say": "Hm."}])
    reason = shop.rest(task, "blocked").blocked_reason
    assert f"The auditor of {reviewer} could not start" in reason and str(file) in reason

    lab.agents.stages.prompts.rm(reviewer, "auditor")
    lab.agents.auditor.set(reviewer, backend=other)
    lab.tasks.retry(task.id)
    assert f"The auditor of {reviewer} gave no verdict" in shop.rest(task, "blocked").blocked_reason
    assert shop.thread(task).missions[-1].backend == other and shop.git("rev-list", "--count", "main") == "1"

    lab.agents.auditor.set(reviewer, "review", on=False)
    lab.tasks.retry(task.id)
    shop.rest(task)
    assert [(it.stage, it.turn) for it in shop.thread(task).missions] == [
        ("code", 1),
        ("review", 1),
        ("auditor.review", 2),
    ]


def test_a_run_that_uses_up_its_turns_blocks_unless_its_last_one_ended_the_task(lab, shop):
    lab.agents.stages.set(shop.coder, "research", max_turns=2)
    research = {"type": "research", "assignee": shop.coder}
    spent = shop.add(options=research, research=[{"result": 5}, {"result": 5}, {"hold": "cancel"}, close()])
    closed = shop.add(options=research, research=[{"result": 5}, close(), {"result": 5}])
    assert "limit of 2 model turns" in shop.rest(spent, "blocked").blocked_reason
    assert shop.thread(spent).missions[0].reason == "turn_limit"
    shop.rest(closed)


def test_neither_deleting_the_agent_nor_what_its_auditor_writes_gets_past_an_audit(lab, shop, gate):
    lab.agents.auditor.set(shop.coder, "doc")
    task = shop.add(
        options={"type": "doc", "assignee": shop.coder},
        doc=[write("guide.md", "x"), close()],
        audit=[write("stray.txt", "x"), gate.step, verdict()],
    )
    gate.reached()
    lab.agents.delete(shop.coder)
    shop.rest(task, "blocked")
    lab.tasks.retry(task.id)
    assert "deleted before its auditor passed" in shop.rest(task, "blocked").blocked_reason

    gate.stay_open()
    lab.agents.trash.restore(shop.coder)
    lab.tasks.retry(task.id)
    shop.rest(task)
    assert shop.git("ls-tree", "--name-only", "main").split() == ["README.md", "guide.md"]


def commit_during_audit(lab, shop, gate, ending):
    lab.agents.auditor.set(shop.coder, "doc")
    task = shop.add(
        options={"type": "doc", "assignee": shop.coder},
        doc=[write("guide.md", "x"), close()],
        audit=[gate.step, ending],
    )
    gate.reached()
    commit(worktree := lab.tasks.get(task.id).worktree, {"mine.txt": "x"}, "Mine")
    return task, worktree


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("paused", [True, False])
def test_a_commit_during_an_audit_is_neither_merged_nor_undone_unasked(lab, shop, gate, keep, paused):
    task, worktree = commit_during_audit(lab, shop, gate, verdict())
    for status in ("backlog", "ready") * paused:
        lab.tasks.move(task.id, status)
    gate.stay_open()
    [undo] = re.findall("`git (.*)`", shop.rest(task, "blocked").blocked_reason)
    assert shop.git("-C", worktree, "log", "-1", "--format=%s") == "Mine"
    assert shop.git("rev-list", "--count", "main") == "1"

    if not keep:
        shop.git("-C", worktree, *undo.split())
    lab.tasks.retry(task.id)
    shop.rest(task)
    assert (
        shop.git("ls-tree", "--name-only", "main").split() == ["README.md", "guide.md"] + ["mine.txt"] * keep
    )
    assert [it.turn for it in shop.thread(task).missions if it.stage == "doc"] == [1]


def test_a_commit_during_an_audit_does_not_hide_why_the_auditor_blocked(lab, shop, gate):
    task, _ = commit_during_audit(lab, shop, gate, call("task_block", reason="It leaks a key."))
    gate.stay_open()
    reason = shop.rest(task, "blocked").blocked_reason
    assert "It leaks a key." in reason and "Commits were added" in reason


def test_a_mergers_auditor_sees_the_resolution_and_cannot_change_it(lab, shop, gate):
    lab.agents.auditor.set(shop.hire("merger"), "merge")
    task = shop.add(
        code=[write("README.md", "task\n"), gate.step, close()],
        merge=[write("README.md", "both\n"), close()],
        audit=[write("README.md", "auditor\n"), verdict()],
    )
    gate.reached()
    commit(shop.folder, {"README.md": "user\n"})
    gate.stay_open()
    shop.rest(task)
    assert shop.git("show", "main:README.md") == "both"
    assert "+both" in shop.told(shop.thread(task).missions[-1].id)[0]


def test_a_resolution_that_its_auditor_has_not_passed_is_reviewed_after_a_column(lab, shop, gate):
    lab.agents.auditor.set(shop.hire("merger"), "merge")
    lab.columns.add(shop.name, "Parked")
    task = shop.add(
        code=[write("README.md", "task\n"), gate.step, close()],
        merge=[write("README.md", "wrong\n"), close()],
        audit=[call("task_block", reason="Both sides are lost.")],
    )
    gate.reached()
    commit(shop.folder, {"README.md": "user\n"})
    gate.stay_open()
    shop.rest(task, "blocked")
    lab.tasks.move(task.id, column="Parked")
    lab.tasks.move(task.id, "ready")
    shop.rest(task)
    last = shop.thread(task).missions[-1]
    assert last.stage == "review" and "+wrong" in shop.told(last.id)[0]
