"""Columns that a project adds: what runs there, where a card goes next, and what may be merged after."""

import pytest

from tests.support.boards import close, run, verdict, write
from tests.support.errors import refused
from tests.support.puppets import call, steps

BACKLOG = {"backlog": True}


@pytest.fixture
def tester(shop):
    return shop.hire("analyst", "tester")


def stages(shop, task):
    return [each.stage for each in shop.thread(task).missions]


def remarks(shop, task):
    return "\n".join(each.text for each in shop.thread(task).comments)


def test_columns_are_named_ordered_and_refused_with_a_reason(lab, shop, tester):
    add = lab.columns.add
    qa = add(shop.name, " Quality  Check ", agent=tester.upper())
    assert (qa.name, qa.stage, qa.runs_agent, qa.agent) == ("Quality Check", "quality-check", True, tester)
    add(shop.name, "Sign-off")
    add(shop.name, "Prüfung", position=1)
    add(shop.name, "Triage", place="before")
    lab.columns.update(shop.name, "quality check", new_name="QA")
    listed = [(each.name, each.stage) for each in lab.columns.list(shop.name)]
    assert listed == [
        ("Triage", "triage"),
        ("Prüfung", "prüfung"),
        ("QA", "quality-check"),
        ("Sign-off", "sign-off"),
    ]

    for name, code in (
        ("qa", "conflict"),
        ("Quality check", "conflict"),
        ("Done", "invalid"),
        ("../", "invalid"),
    ):
        with refused(code):
            add(shop.name, name)
    with refused("invalid", "automatic"):
        lab.columns.update(shop.name, "Triage", automatic=True)
    with refused("invalid", "only for the stages chat"):
        lab.columns.update(shop.name, "QA", agent=shop.hire("analyst", "talker", stages=["chat"]))
    lab.agents.rename(tester, f"{tester}2")
    assert add(shop.name, "qa", exist_ok=True).agent == f"{tester}2"
    assert lab.agents.references(f"{tester}2").columns == [f"{shop.name}: QA"]


def test_a_card_rests_where_no_agent_is_and_moves_on_column_by_column(lab, shop, tester):
    lab.columns.add(shop.name, "Triage", place="before", runs_agent=True, instructions="Size it up.")
    lab.columns.add(shop.name, "Agreed", place="before")
    task = shop.add(options={"column": "triage"}, column=[run("pwd"), close("Small.")])
    assert (task.status, task.column) == ("backlog", "triage")
    assert "no agent is set for Triage" in remarks(shop, task) and stages(shop, task) == []

    lab.agents.update(tester, permission_mode="bypass")
    lab.tasks.assign(task.id, tester)
    task = shop.reach(task, lambda it: it.column == "agreed")
    assert (task.status, task.step, task.column_agents) == ("backlog", None, {"triage": tester})
    [mission] = shop.thread(task).missions
    assert (mission.stage, mission.cwd, mission.permission_mode) == ("triage", str(shop.folder), "ask")
    assert "Size it up." in shop.told(mission.id)[0]
    assert [each.id for each in lab.tasks.list(column="Agreed")] == [task.id]
    with refused("not_found", "has no column 'Agred'"):
        lab.tasks.list(project=shop.name, column="Agred")
    assert lab.sql("select board_column from tasks where id = ?", [task.id]).values.tolist() == [["agreed"]]

    todo = lab.tasks.add("Ring Bob", type="todo", project=shop.name, column="Agreed")
    lab.columns.delete(shop.name, "Agreed")
    assert [(it.status, it.column) for it in map(lab.tasks.get, (task.id, todo.id))] == [
        ("backlog", None)
    ] * 2


def test_an_automatic_column_sends_work_back_and_its_own_changes_are_checked_and_reviewed(lab, new_shop):
    shop = new_shop(check="ls")
    lab.columns.add(shop.name, "QA", agent=shop.hire("analyst", "tester"), automatic=True)
    task = shop.add(
        code_2=[write("b.txt", "b"), close()],
        column_1=[verdict("changes_requested", "It lacks b.")],
        column_2=[write("qa.txt", "tested"), close("Added a test.")],
    )
    shop.rest(task)

    assert stages(shop, task) == ["code", "review", "qa", "review", "qa", "review"]
    thread = shop.thread(task)
    assert "It lacks b." in shop.told(thread.missions[0].id)[1]
    assert "qa.txt" in shop.told(thread.missions[-1].id)[0]
    assert ["qa.txt" in it.text for it in thread.comments if it.kind == "check"] == [False, False, True, True]
    assert (shop.folder / "qa.txt").read_text() == "tested"


def test_work_that_is_approved_anyway_enters_the_automatic_columns_that_have_not_seen_it(lab, shop, tester):
    lab.columns.add(shop.name, "QA", agent=tester, automatic=True)
    task = shop.add(
        review_1=[call("task_block", reason="Unsure.")], column=[verdict("changes_requested", "Not yet.")]
    )
    shop.rest(task, "blocked")
    lab.tasks.approve(task.id)
    assert "Not yet." in shop.rest(task, "blocked").blocked_reason
    lab.tasks.approve(task.id)

    assert shop.rest(task).merge_sha
    assert stages(shop, task) == ["code", *["review", "qa"] * 3]


@pytest.mark.parametrize("options", [{"flow": "code-self"}, {"type": "doc"}])
def test_what_a_column_leaves_half_done_is_reviewed_even_in_a_flow_without_reviews(
    lab, shop, tester, gate, options
):
    lab.columns.add(shop.name, "QA", agent=tester)
    task = shop.add(
        options=options | {"column": "QA", "assignee": shop.coder},
        column=[
            write("sneaked.txt", "x"),
            run("git add . && git -c user.name=Q -c user.email=q@x commit -m x"),
            gate.step,
        ],
        code=[close()],
        doc=[close()],
        review=[call("task_block", reason="What is this?")],
    )
    gate.reached()
    assert (lab.tasks.get(task.id).status, lab.tasks.get(task.id).agent) == ("running", tester)
    lab.tasks.move(task.id, "ready")

    assert "What is this?" in shop.rest(task, "blocked").blocked_reason
    assert not (shop.folder / "sneaked.txt").exists()


def test_a_blocked_run_stays_in_its_column_and_approving_only_moves_it_on(lab, new_shop):
    shop = new_shop(approval=True)
    lab.columns.add(shop.name, "QA", agent=shop.hire("analyst", "tester"))
    task = shop.add(column=[write("late.txt", "x"), call("task_block", reason="No data.")])
    assert shop.rest(task, "blocked").hold == "approval"

    lab.tasks.move(task.id, column="QA")
    task = shop.rest(task, "blocked")
    assert (task.column, task.hold) == ("qa", None) and "No data." in task.blocked_reason
    lab.tasks.approve(task.id)
    task = shop.rest(task, "blocked")
    assert (task.column, task.hold, task.merge_sha) == (None, "approval", None)
    assert stages(shop, task) == ["code", "review", "qa", "review"]


def test_an_agent_starts_no_column_agent_that_it_does_not_orchestrate(lab, shop, tester):
    lab.columns.add(shop.name, "QA", agent=tester)
    task = shop.add(options=BACKLOG | {"assignee": shop.coder})
    lab.agents.update(shop.coder, permission_mode="bypass")
    reply = lab.agent(shop.coder).run(
        steps(
            call("task_move", task_id=task.id, column="QA"),
            call("task_update", task_id=task.id, column_agents={"qa": tester}),
            call("task_add", title="More", column="QA", assignee=shop.coder),
            call("column_add", project=shop.name, name="Mine"),
        )
    )
    assert reply.text.count(f"may not assign a task to {tester}") == 3 and "Only a person" in reply.text
    assert lab.tasks.get(task.id).column is None


def test_a_task_that_cannot_take_a_column_says_why(lab, shop):
    lab.columns.add(shop.name, "QA")
    grouped = shop.add(options=BACKLOG | {"group": "g"})
    with refused("conflict", "merged with its group"):
        lab.tasks.move(grouped.id, column="QA")
    with refused("not_found", "It has: QA"):
        lab.tasks.move(grouped.id, column="QAA")
    with refused("invalid", "runs no agent"):
        shop.add(options={"column_agents": {"QA": shop.coder}})


def test_an_agent_that_needs_a_repository_blocks_a_task_with_no_project(lab, new_agent):
    reviewer = new_agent(role="reviewer")
    assert lab.agents.get(reviewer.name).needs_repository
    task = lab.tasks.wait(lab.tasks.add("Look", type="review", assignee=reviewer.name).id, timeout=50)
    assert task.status == "blocked" and "no project folder" in task.blocked_reason
    lab.tasks.cancel(task.id)


def test_an_agent_cannot_take_the_place_of_a_column_agent_that_it_does_not_orchestrate(lab, shop, tester):
    lab.columns.add(shop.name, "QA", agent=tester, automatic=True)
    task, own = shop.add(options=BACKLOG | {"assignee": shop.coder}), {"qa": shop.coder}
    lab.agents.update(shop.coder, permission_mode="bypass")
    reply = lab.agent(shop.coder).run(
        steps(
            call("task_move", task_id=task.id, column="QA", agent=shop.coder),
            call("task_update", task_id=task.id, column_agents=own),
            call("task_add", title="More", column_agents=own, assignee=shop.coder),
        )
    )
    assert reply.text.count(f"may not take a column from {tester}") == 3
    assert lab.tasks.get(task.id).column_agents == {}


def test_a_dependency_that_is_added_in_a_column_before_the_work_holds(lab, shop, tester, gate):
    lab.columns.add(shop.name, "Triage", place="before", agent=tester)
    first = shop.add("First", BACKLOG)
    task = shop.add(options={"column": "Triage"}, column=[gate.step, close()])
    gate.reached()
    lab.tasks.update(task.id, after=[first.id])
    gate.open()
    task = shop.reach(task, lambda it: it.column is None)
    assert (task.status, task.step) == ("ready", None) and "First" in task.waiting_for


def test_a_list_of_stages_takes_a_renamed_column_and_refuses_a_slip(lab, shop):
    lab.columns.add(shop.name, "Proofing")
    lab.columns.update(shop.name, "Proofing", new_name="Spelling")
    assert lab.agents.update(shop.coder, stages=["Spelling", "to come"]).stages == ["proofing", "to-come"]
    with refused("not_found", "Did you mean 'research'"):
        lab.agents.update(shop.coder, stages=["reserch"])
