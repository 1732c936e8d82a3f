from datetime import UTC, datetime, timedelta

import pytest

from tests.support.boards import close, script, verdict
from tests.support.errors import refused
from tests.support.puppets import call, puppet_agent

NOTHING = [close()]


def started(shop):
    query = "select title from tasks where project = ? and started_at is not null order by started_at"
    return shop.lab.sql(query, [shop.name]).title.tolist()


@pytest.mark.parametrize("limit", ["project", "agent", "daemon"])
def test_tasks_start_by_priority_then_age_within_each_limit(new_shop, lab, gate, limit, request):
    shop = new_shop(concurrent_tasks=1 if limit == "project" else 4)
    lab.agents.update(shop.coder, concurrent_tasks=int(limit == "agent"))
    if limit == "daemon":
        lab.limits.set(concurrent_missions=1)
        request.addfinalizer(lambda: lab.limits.set(concurrent_missions=16))
    shop.add("first", code=[gate.step, close()])
    old, young = (shop.add(title, code=NOTHING) for title in ("old", "young"))
    shop.add("urgent", {"priority": 5}, code=NOTHING)
    gate.reached()
    assert (started(shop), lab.tasks.get(old.id).waiting_for) == (["first"], "Waits for a free place.")
    gate.open()
    shop.rest(young)
    assert started(shop) == ["first", "urgent", "old", "young"]


def test_a_task_waits_for_its_time_and_its_dependencies_and_says_which(shop, lab):
    todo = lab.tasks.add("Get a key", type="todo", project=shop.name)
    behind = shop.add("behind", {"after": [todo.id.upper()]}, code=NOTHING)
    tomorrow = shop.add("tomorrow", {"start_at": datetime.now(UTC) + timedelta(days=1)}, code=NOTHING)
    assert [each.waiting_for for each in (behind, tomorrow)] == [
        "Waits for “Get a key”.",
        "Waits for its start time.",
    ]
    with refused("invalid", "cycle: “Get a key” → “behind” → “Get a key”"):
        lab.tasks.update(todo.id, after=[behind.id])
    lab.tasks.cancel(todo.id)
    assert lab.tasks.get(behind.id).waiting_for == "Waits for “Get a key”, which was cancelled."
    with refused("conflict", "depends on it"):
        lab.tasks.delete(todo.id)
    assert started(shop) == []

    lab.tasks.move(todo.id, "done")
    shop.rest(behind)
    due = lab.tasks.update(tomorrow.id, start_at=datetime.now() + timedelta(seconds=0.3)).start_at
    assert shop.rest(tomorrow).started_at >= due
    assert shop.thread(todo).missions == []


def test_research_runs_in_the_folder_with_its_files_and_the_results_before_it(shop, lab):
    first = shop.add(code=[close("The price is 7.")])
    files = [{"name": "prices.csv", "data": "YSxiCg=="}]
    body = script(research=[{"report": "prompt"}, close("Found it.")])
    task = lab.tasks.add(
        "Look", body=body, type="research", project=shop.name, after=[first.id], attachments=files
    )
    task = shop.rest(task)
    [mission] = shop.thread(task).missions
    assert (mission.cwd, mission.agent, task.result) == (
        str(shop.folder),
        f"{shop.name}.analyst",
        "Found it.",
    )
    assert all(text in shop.said(mission.id) for text in ("The price is 7.", "prices.csv"))
    assert lab.tasks.files.get(task.id, "prices.csv").data == "YSxiCg=="
    with refused("invalid", "not a file's name"):
        lab.tasks.files.put(task.id, "../up", b"x")
    assert lab.tasks.files.rm(task.id, "prices.csv").attachments == []


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"title": " \r\n"}, "Give the task a title"),
        ({"flow": "code-group"}, "needs a `group`"),
        ({"flow": "code-self", "group": "g"}, "goes with the flow code-group"),
        ({"type": "todo", "attempts": [":a", ":b"]}, "Only a code task"),
        ({"attempts": [":a"]}, "Give 2 to 5 attempts"),
        ({"body": "x" * 100_001}, "at most 100000"),
        ({"start_at": "soon"}, "start_at"),
    ],
)
def test_a_task_that_makes_no_sense_is_refused_with_the_fix(shop, lab, given, words):
    with refused("invalid", words):
        lab.tasks.add(**{"title": "A task", "project": shop.name, **given})
    assert lab.tasks.list(project=shop.name) == []


def test_tasks_follow_a_rename_and_a_new_agent_of_the_name_takes_them_over(shop, lab):
    task = shop.add("\ufeffTidy\r\nup", {"assignee": shop.coder.upper(), "backlog": True}, code=NOTHING)
    lab.agents.rename(shop.coder, name := f"{shop.name}.renamed")
    assert [each.title for each in lab.tasks.list(agent=name, search="TIDY")] == ["Tidy up"]
    assert lab.agents.references(name).tasks == 1
    lab.agents.delete(name)
    lab.tasks.move(task.id, "ready")
    assert f"{name} was deleted" in shop.rest(task, "blocked").blocked_reason

    puppet_agent(lab, shop.folder, name, project=shop.name, list_open_tasks=True)
    assert lab.agents.injections(name)[-1].text.endswith(f"- {task.id}, blocked, with {name}: Tidy up")
    lab.tasks.retry(task.id)
    assert shop.rest(task).assignee == name


def test_stop_everything_starts_nothing_more_and_deletes_nothing(new_shop, lab, gate):
    shop = new_shop(concurrent_tasks=1)
    running = shop.add(code=[{"shell": "echo x >> a.txt"}, gate.step, close()])
    waiting = shop.add(code=NOTHING)
    gate.reached()
    lab.missions.stop_all(project=shop.name.upper())
    assert [lab.tasks.get(each.id).status for each in (running, waiting)] == ["blocked", "backlog"]

    gate.stay_open()
    lab.tasks.retry(running.id)
    shop.rest(running)
    assert (shop.folder / "a.txt").read_text() == "x\nx\n"


def test_a_task_can_be_paused_cancelled_reopened_and_deleted(shop, lab, gate):
    task = shop.add(code=[{"shell": "echo x >> a.txt"}, gate.step, close()])
    gate.reached()
    with refused("conflict", "Only its pipeline makes a task running or done"):
        lab.tasks.move(task.id, "done")
    paused = lab.tasks.move(task.id, "backlog")
    assert lab.missions.get(paused.mission_id).state == "closed"
    assert lab.tasks.cancel(task.id).worktree == paused.worktree
    with refused("conflict", "discard first"):
        lab.tasks.delete(task.id)

    gate.stay_open()
    lab.tasks.move(task.id, "ready")
    shop.rest(task)
    assert (shop.folder / "a.txt").read_text() == "x\nx\n"
    lab.tasks.delete(task.id)
    assert lab.sql("select id from tasks where project = ?", [shop.name]).empty


def test_an_agent_that_waits_for_its_own_tasks_gives_them_its_place(new_shop, lab):
    shop = new_shop(concurrent_tasks=1)
    inner = shop.add("inner", {"backlog": True}, code=[close("From within.")])
    lab.agents.update(shop.coder, allowed_tools=["mcp__timon"])
    steps = [
        call("task_move", task_id=inner.id, status="ready"),
        call("task_wait", task_id=inner.id),
        close(),
    ]
    assert "From within." in shop.said(shop.rest(shop.add("outer", code=steps)).mission_id)


def test_a_task_says_that_its_reviewer_is_busy(shop, gate):
    reviewer = shop.hire("reviewer", concurrent_tasks=1)
    shop.add("first", review=[gate.step, verdict()])
    gate.reached()
    second = shop.reach(shop.add("second"), lambda task: task.status == "running" and task.waiting_for)
    assert second.waiting_for == f"Waits for {reviewer}, who is busy with other tasks."
    gate.open()
    shop.rest(second)


def test_reopening_a_groups_task_cannot_close_a_cycle(shop, lab):
    later = {"backlog": True}
    member, outside = shop.add("member", later | {"group": "g"}), shop.add("outside", later)
    behind = shop.add("behind", later | {"group": "g", "after": [outside.id]})
    lab.tasks.cancel(behind.id)
    lab.tasks.update(outside.id, after=[member.id])
    with refused("invalid", "cycle"):
        lab.tasks.move(behind.id, "ready")


def test_stopping_everything_also_stops_a_task_that_waits_on_the_checkout(shop, lab):
    (shop.folder / "a.txt").write_text("mine")
    task = shop.rest(shop.add("a"), "blocked")
    assert task.hold == "checkout"
    lab.missions.stop_all(project=shop.name)
    task = lab.tasks.get(task.id)
    assert task.hold is None and "Everything was stopped" in task.blocked_reason
