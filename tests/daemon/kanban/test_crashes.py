from pathlib import Path

from tests.daemon.kanban.planning import proposed, todo
from tests.support.boards import Shop, close, git, repository, run, verdict, write
from tests.support.errors import refused
from tests.support.puppets import call, plan
from tests.support.soak import Soak
from timon_lab.daemon.kanban.duties import RESTARTS
from timon_lab.model.errors import TimonError


def test_a_daemon_killed_at_random_loses_and_doubles_nothing(tmp_path):
    endings = Soak(tmp_path, seed=1).run(kills=3)
    assert endings["done"] >= 4


def a_turn_goes_on_in_its_worktree(shop, gate):
    task = shop.add(code=[run("echo 1 > a.txt"), gate.step], restart=[run("echo 2 >> a.txt"), close()])
    gate.reached()
    yield
    shop.rest(task)
    assert (shop.folder / "a.txt").read_text() == "1\n2\n"


def an_audit_in_a_column_goes_on(shop, gate):
    shop.lab.columns.add(shop.name, "QA", agent=(tester := shop.hire("analyst")))
    shop.lab.agents.auditor.set(tester, "QA")
    task = shop.add(
        options={"column": "QA"},
        code=[call("task_block", reason="The coder was started.")],
        column=[write("qa.txt", "x"), close()],
        audit=[gate.step, verdict()],
    )
    gate.reached()
    yield
    gate.stay_open()
    shop.rest(task)
    assert [each.stage for each in shop.thread(task).missions] == ["qa", "auditor.qa", "review"]
    assert shop.git("show", "main:qa.txt") == "x"


def accepted_tasks_stay_and_an_open_plans_answer_comes_as_a_message(shop):
    lab, lead = shop.lab, shop.lab.agent(shop.hire("orchestrator"))
    mission, card = proposed(lead, plan(shop.name, todo("a"), todo("b", "a")))
    _, other = proposed(lead, plan(shop.name, todo("x"), todo("y", "x")))
    ids = lab.requests.answer(other.id, "accept").plan.task_ids
    yield
    assert ([each.id for each in lab.tasks.list(project=shop.name)], lab.requests.list()) == (ids, [card])
    _, b = lab.requests.answer(card.id, "accept", tasks=[todo("a"), todo("b")]).plan.task_ids
    mission.wait(timeout=50)
    [_, answer] = shop.told(mission.id)
    assert f"- {b}: B" in answer and "Changed “B”: after = []" in answer


def test_work_goes_on_after_a_crash_and_a_turn_is_taken_up_three_times(own_server, tmp_path, new_gate):
    server, always = own_server().start(), new_gate("always")
    shop, *others = (Shop(server.connect(), repository(tmp_path / f"shop {n}")) for n in range(4))
    # Starting a server is most of the cost, so these share the first crash, which comes at their `yield`.
    stories = [
        a_turn_goes_on_in_its_worktree(others[0], new_gate("turn")),
        an_audit_in_a_column_goes_on(others[1], new_gate("audit")),
        accepted_tasks_stay_and_an_open_plans_answer_comes_as_a_message(others[2]),
    ]
    endless = shop.add(code=[run("echo x >> b.txt"), always.step, {"hold": "cancel"}])
    for story in stories:
        next(story)
    for number in range(RESTARTS + 1):
        shop.reach(endless, lambda task, n=number: task.mission_id and len(shop.told(task.mission_id)) > n)
        always.open()
        server.stop() if number == 1 else server.kill()
        server.start()
        while stories:
            next(stories.pop(), None)

    endless = shop.rest(endless, "blocked")
    assert "stopped 4 times" in endless.blocked_reason
    assert len(shop.thread(endless).missions) == 1
    assert Path(endless.worktree, "b.txt").read_text() == "x\n" * 4


def test_a_merge_that_reached_the_base_unrecorded_is_found_before_the_task_goes_on(shop, lab):
    (shop.folder / "a.txt").write_text("in the way")
    giving_up = [run("echo 1 > a.txt"), {"integrate": "In."}, call("task_block", reason="No way.")]
    task = shop.rest(shop.add(options={"flow": "code-self"}, code=giving_up), "blocked")
    # As a crash leaves it between moving the branch and saving the task.
    (shop.folder / "a.txt").unlink()
    shop.git("merge", "--ff-only", task.branch)

    lab.tasks.cancel(task.id)
    assert shop.rest(task).merge_sha == shop.git("rev-parse", "main")


def test_a_merged_tasks_branch_stays_until_the_merge_is_on_disk(home, tmp_path, monkeypatch):
    kanban, folder = home.daemon.kanban, repository(tmp_path / "shop")
    home.run(kanban.dispatcher.close())
    home("project.create", name="shop", folder=str(folder))
    task = kanban.board.tasks[home("task.add", title="Add", project="shop").id]
    home.run(kanban.workshop.open(task))

    async def finish():
        kanban.board.change(task, landed=True)
        await kanban.workshop.clear(task)

    async def no_room(_):
        raise TimonError("unavailable", "The disk is full.")

    with monkeypatch.context() as patch, refused("unavailable", "disk is full"):
        patch.setattr(home.daemon.missions.around.store, "write", no_room)
        home.run(finish())
    assert git(folder, "branch", "--list", task.branch)
    home.run(finish())
    assert not git(folder, "branch", "--list", task.branch)
