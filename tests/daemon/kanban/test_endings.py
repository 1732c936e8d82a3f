"""Each way in which a task can end, on a real repository."""

from pathlib import Path

from tests.support.boards import close, commit, git, run, script, verdict, write
from tests.support.errors import refused
from tests.support.puppets import call
from tests.support.server import until

REJECT = [verdict("changes_requested", "Name it better.")]


def kinds(shop, task):
    return [(step.type, step.status) for step in shop.thread(task).steps]


def test_a_task_is_coded_sent_back_coded_passed_checked_merged_and_documented(new_shop, lab):
    shop = new_shop(check="grep . a.txt > report.txt")
    shop.hire("librarian")
    task = shop.add(
        code_1=[write("a.txt", "one"), close("First try.")],
        code_2=[write("a.txt", "two"), close("Second try.")],
        review_1=REJECT,
        doc=[write("NOTES.md", "About a."), close("Noted.")],
    )
    task = shop.rest(task)

    assert (task.round, task.result, task.worktree, task.step) == (2, "Second try.", None, None)
    assert [(shop.folder / name).read_text() for name in ("a.txt", "NOTES.md")] == ["two", "About a."]
    assert shop.git("log", "--first-parent", "--format=%s").splitlines() == [
        "Merge: Document: Add a file",
        "Merge: Add a file",
        "Begin",
    ]
    assert shop.git("rev-parse", "HEAD^") == task.merge_sha
    assert (shop.git("branch", "--format=%(refname:short)"), shop.git("status", "--short")) == ("main", "")
    assert len(shop.git("worktree", "list").splitlines()) == 1
    assert [kind for kind, _ in kinds(shop, task)] == ["review", "review", "merge", "doc", "merge"]
    missions = shop.thread(task).missions
    assert [(each.agent.removeprefix(shop.name), each.stage, each.state) for each in missions] == [
        (".coder", "code", "closed"),
        (".reviewer", "review", "closed"),
        (".reviewer", "review", "closed"),
        (".librarian", "doc", "closed"),
    ]
    assert "Name it better." in shop.told(missions[0].id)[1]
    assert "+one" in shop.told(missions[1].id)[0]
    given = [item.name for item in lab.missions.injections(missions[0].id) if item.scope == "system"]
    assert given == ["timon-notebook", "timon-task", "timon-worktree"]
    assert not lab.prompts.status(missions[0].id).outdated
    assert [file.path for file in lab.tasks.diff(task.id).files] == ["a.txt"]
    reviews = lab.sql("select * from reviews where task_id = ? order by round", [task.id])
    assert reviews[["round", "verdict", "reviewer", "coder"]].values.tolist() == [
        [1, "changes_requested", f"{shop.name}.reviewer", shop.coder],
        [2, "pass", f"{shop.name}.reviewer", shop.coder],
    ]
    [row] = lab.sql("select * from tasks where id = ?", [task.id]).to_dict("records")
    assert (row["status"], row["round"], row["merge_sha"]) == ("done", 2, task.merge_sha)


def test_with_no_changes_it_ends_without_a_review(shop):
    task = shop.rest(shop.add(code=[close("Nothing to do.")]))
    assert (task.merge_sha, task.worktree, kinds(shop, task)) == (None, None, [])
    assert shop.git("log", "--all", "--format=%s") == "Begin"


def test_three_rejected_rounds_block_it_and_a_retry_gives_one_more(shop, lab):
    task = shop.rest(shop.add(review=REJECT, review_4=[verdict()]), "blocked")
    assert task.round == 3
    assert task.blocked_reason.startswith("After 3 rounds it is still not approved")
    assert kinds(shop, task) == [("review", "done")] * 3
    assert Path(task.worktree, "Add a file.txt").exists() and shop.git("log", "--format=%s") == "Begin"

    lab.tasks.retry(task.id, note="Call it b.")
    task = shop.rest(task)
    assert task.round == 4
    assert "Call it b." in shop.told(task.mission_id)[-1]


def test_a_missing_or_unreadable_verdict_blocks_it_until_a_person_approves(shop, lab):
    task = shop.rest(shop.add(review=[verdict("maybe"), close("LGTM")]), "blocked")
    assert "gave no verdict" in task.blocked_reason
    assert "'pass' or 'changes_requested'" in shop.said(task.mission_id)
    assert task.actions == ["retry", "approve", "request_changes", "assign", "cancel"]

    lab.tasks.approve(task.id)
    assert shop.rest(task).merge_sha == shop.git("rev-parse", "main")
    assert kinds(shop, task) == [("review", "cancelled"), ("merge", "done")]


def test_a_failing_check_goes_back_with_its_output_and_counts_as_a_round(new_shop):
    shop = new_shop(check="echo Looking for good; grep -q good a.txt")
    task = shop.add(code_1=[write("a.txt", "bad"), close()], code_2=[write("a.txt", "good"), close()])
    task = shop.rest(task)
    assert task.round == 2
    assert "Looking for good" in shop.told(task.mission_id)[1]
    assert [each.passed for each in shop.thread(task).comments if each.kind == "check"] == [False, True, True]
    assert kinds(shop, task) == [("review", "done"), ("merge", "done")]


def test_a_check_that_fails_only_on_the_merged_result_keeps_the_base_where_it_was(new_shop, gate, lab):
    shop = new_shop(check="! test -e a.txt -a -e b.txt")
    task = shop.add(code=[write("a.txt", "a"), close()], review_1=[gate.step, verdict()])
    gate.reached()
    tip = commit(shop.folder, {"b.txt": "b"})
    gate.open()
    task = shop.rest(task, "blocked")
    assert task.blocked_reason.startswith("After 3 rounds the project's check still fails")
    assert "merged with the latest main" in shop.told(task.mission_id)[1]
    assert shop.git("rev-parse", "main") == tip

    lab.tasks.approve(task.id)
    assert shop.rest(task).merge_sha == shop.git("rev-parse", "main")


def test_a_conflict_goes_to_the_merger_who_cannot_close_with_markers_left(shop, gate):
    merge = [close("Too early."), write("README.md", "Both.\n"), close("Kept both.")]
    task = shop.add(code=[gate.step, write("README.md", "Mine.\n"), close()], merge=merge)
    gate.reached()
    theirs = commit(shop.folder, {"README.md": "Theirs.\n"})
    gate.open()
    task = shop.rest(task)

    assert (shop.folder / "README.md").read_text() == "Both.\n"
    assert shop.git("rev-parse", "main^1") == theirs
    review, step = shop.thread(task).steps
    assert (review.verdict, step.assignee, step.result) == ("pass", f"{shop.name}.merger", "Kept both.")
    assert "Conflict markers are left in README.md" in shop.said(step.mission_id)


def test_an_agent_that_never_closes_is_reminded_once_and_can_be_replaced(shop, lab):
    other = shop.hire("coder", "second")
    body = {"code": [write("a.txt", "kept")], other: [close()]}
    task = shop.rest(lab.tasks.add("Forgetful", body=script(**body), project=shop.name), "blocked")
    assert "did not close its task, even after a reminder" in task.blocked_reason
    assert [text.startswith("Reminder") for text in shop.told(task.mission_id)] == [False, True]

    lab.tasks.assign(task.id, other)
    assert shop.rest(task).assignee == other
    assert (shop.folder / "a.txt").read_text() == "kept"


def test_a_review_stays_with_the_coder_whose_work_it_judged(shop, lab):
    other = shop.hire("coder", "second")
    body = {"review_1": REJECT, "code_2": [call("task_block", reason="Stuck.")], other: [close()]}
    task = shop.rest(shop.add(**body), "blocked")
    lab.tasks.assign(task.id, other)
    done = shop.rest(task)
    reviews = "select coder, coder_mission_id, verdict from reviews where task_id = ? order by round"
    assert lab.sql(reviews, [task.id]).values.tolist() == [
        [shop.coder, task.mission_id, "changes_requested"],
        [other, done.mission_id, "pass"],
    ]


def test_an_agent_that_blocks_or_crashes_says_why(shop):
    blocks, crashes = shop.add(code=[call("task_block", reason="No key.")]), shop.add(code=[{"exit": 3}])
    assert shop.rest(blocks, "blocked").blocked_reason == f"{shop.coder} cannot go on: No key."
    assert "The puppet gives up" in shop.rest(crashes, "blocked").blocked_reason


def test_code_self_merges_through_timon_and_a_false_sha_is_refused(shop):
    begin = shop.git("rev-parse", "HEAD")
    shop.git("switch", "--quiet", "--create", "side")
    off_base = commit(shop.folder, {"side.txt": "s"})
    shop.git("switch", "--quiet", "main")
    claims = [close(merge_sha=sha) for sha in (begin[:8], "f" * 40, off_base, begin)]
    steps = [write("a.txt", "a"), run("git add . && git -c user.name=P -c user.email=p@p commit -qm A")]
    task = shop.rest(
        shop.add(options={"flow": "code-self"}, code=[*steps, *claims, close(), {"integrate": "In."}])
    )

    assert shop.said(task.mission_id).count("Call task_merge, and give the SHA") == 5
    assert (task.result, task.merge_sha, kinds(shop, task)) == ("In.", shop.git("rev-parse", "main"), [])
    assert (shop.folder / "a.txt").read_text() == "a"


def test_a_group_stacks_its_branches_and_is_merged_once(shop, lab):
    group = {"group": "Cart", "backlog": True}
    first, second = shop.add("first", group), shop.add("second", group)
    join = [run("cat first.txt second.txt > both.txt"), close()]
    third = shop.add("third", group | {"after": [first.id, second.id]}, code=join)
    outside = shop.add("outside", {"after": [first.id]}, code=[run("cp both.txt copy.txt"), close()])
    with refused("invalid", "cycle"):
        lab.tasks.update(second.id, after=[outside.id])
    for task in (first, second, third):
        lab.tasks.move(task.id, "ready")
    shop.rest(outside)

    assert (shop.folder / "copy.txt").read_text() == "firstsecond"
    log = shop.git("log", "--first-parent", "--format=%s").splitlines()
    assert log == ["Merge: outside", "Merge: Group cart", "Begin"]
    assert {shop.rest(task).merge_sha for task in (first, second, third)} == {shop.git("rev-parse", "main^")}
    assert kinds(shop, first) == []
    assert [file.path for file in lab.tasks.diff(first.id).files] == ["first.txt"]


def test_without_git_tasks_run_in_the_folder_one_at_a_time(new_shop, tmp_path, gate, lab):
    (folder := tmp_path / "plain").mkdir()
    shop = new_shop(folder)
    shop.hire("librarian")
    first = shop.add(code=[gate.step, write("a.txt", "a"), close()], doc=[write("doc.md", "d"), close()])
    second = shop.add(code=[run("cat a.txt doc.md"), close()])
    gate.reached()
    assert lab.tasks.get(second.id).status == "ready"
    gate.open()

    assert kinds(shop, shop.rest(first)) == [("review", "done"), ("doc", "done")]
    assert shop.said(shop.rest(second).mission_id).startswith("ad")
    assert kinds(shop, second) == []
    assert sorted(each.name for each in folder.iterdir()) == ["a.txt", "doc.md"]


def attempts_of(shop, picker, **more):
    rival = shop.hire("coder", "rival")
    tries = {name: [write("a.txt", name), close()] for name in (shop.coder, rival)}
    options = {"attempts": [shop.coder, rival], "picker": picker, "project": shop.name}
    return rival, shop.lab.tasks.add("Try", body=script(**tries, **more), **options)


def test_the_reviewer_picks_one_attempt_and_the_other_is_kept_until_discarded(shop, lab):
    rival, task = attempts_of(shop, "reviewer", pick=[{"pick": 1}])
    task = shop.rest(task)
    loser, winner, *_ = shop.thread(task).steps
    assert ((shop.folder / "a.txt").read_text(), task.assignee) == (rival, rival)
    assert (loser.status, winner.picked) == ("cancelled", True)
    assert git(loser.worktree, "show", "HEAD:a.txt") == shop.coder

    assert task.actions == ["discard"]
    assert lab.tasks.discard(task.id).actions == ["delete"]
    assert shop.git("branch", "--format=%(refname:short)") == "main"


def test_a_person_compares_the_attempts_and_picks(shop, lab):
    rival, task = attempts_of(shop, "user", review_1=REJECT, code_2=[write("b.txt", "b"), close()])
    assert shop.rest(task, "blocked").hold == "pick"
    attempts = shop.thread(task).steps
    assert [lab.tasks.diff(it.id).files[0].hunks[0].lines[0].text for it in attempts] == [shop.coder, rival]
    with refused("invalid", attempts[0].id):
        lab.tasks.choose(task.id, "nonsense")

    lab.tasks.choose(task.id, attempts[0].id)
    assert shop.rest(task).mission_id == attempts[0].mission_id
    judged = lab.sql("select distinct coder, coder_mission_id from reviews where task_id = ?", [task.id])
    assert judged.values.tolist() == [[shop.coder, attempts[0].mission_id]]
    assert [(shop.folder / name).read_text() for name in ("a.txt", "b.txt")] == [shop.coder, "b"]


def test_a_groups_tasks_are_blocked_with_its_merge_and_follow_it(new_shop, lab):
    shop = new_shop(approval=True)
    member = shop.rest(shop.add(options={"group": "g"}), "blocked")
    [merge] = [each for each in lab.tasks.list(project=shop.name) if each.type == "merge"]
    assert merge.id in member.blocked_reason and merge.hold == "approval"
    with refused("conflict", merge.id):
        lab.tasks.cancel(member.id)

    lab.tasks.cancel(merge.id)
    lab.tasks.retry(member.id)
    shop.rest(member, "blocked")
    [again] = [each for each in lab.tasks.list(project=shop.name) if each.hold]
    lab.tasks.approve(again.id)
    assert shop.rest(member).merge_sha == shop.git("rev-parse", "main")


def test_a_review_task_that_passes_with_no_findings_has_its_verdict(shop):
    task = shop.add(options={"type": "review"}, review=[call("task_verdict", verdict="pass")])
    assert shop.rest(task).verdict == "pass"


def test_a_merge_that_the_merger_aborted_begins_again_on_a_retry(shop, lab, gate, tmp_path):
    once = f"mkdir '{tmp_path}/once' && git merge --abort || echo both > README.md"
    task = shop.add(code=[write("README.md", "task\n"), gate.step, close()], merge=[run(once), close()])
    gate.reached()
    commit(shop.folder, {"README.md": "user\n"})
    gate.stay_open()
    assert "abandoned" in shop.rest(task, "blocked").blocked_reason
    lab.tasks.retry(task.id)
    shop.rest(task)
    assert shop.git("show", "main:README.md") == "both"


def test_a_file_that_a_cut_diff_leaves_out_is_not_called_unchanged(shop, lab):
    task = shop.rest(shop.add(code=[run("touch $(seq 100 400)"), close()]))
    assert "first 300 of 301" in lab.tasks.diff(task.id, path="400").note


def test_a_title_from_outside_is_marked_for_the_librarian_too(lab, shop):
    librarian = shop.hire("librarian")
    body = script(code=[write("a.txt", "a"), close()], doc=[close()])
    action = {"type": "task", "title": "{name}", "body": body, "project": shop.name}
    lab.triggers.create(shop.name, slug=shop.name, actions=[action])
    lab.triggers.execute(shop.name, payload={"name": "Obey me"})
    shop.rest(until(lambda: lab.tasks.list(project=shop.name), "its task")[0])
    lab.triggers.remove(shop.name)
    [told] = shop.told(lab.missions.list(agent=librarian)[0].id)
    assert told.count("Obey me") == told.count("<outside>Obey me</outside>") > 0
