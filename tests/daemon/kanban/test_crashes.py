from pathlib import Path

from tests.support.boards import Shop, close, repository, run
from tests.support.puppets import call
from tests.support.soak import Soak
from timon_lab.daemon.kanban.duties import RESTARTS


def test_a_daemon_killed_at_random_loses_and_doubles_nothing(tmp_path):
    endings = Soak(tmp_path, seed=1).run(kills=3)
    assert endings["done"] >= 4


def test_a_turn_that_restarts_cut_off_goes_on_in_its_worktree_three_times(own_server, tmp_path, new_gate):
    server, once, always = own_server().start(), new_gate("once"), new_gate("always")
    shop = Shop(server.connect(), repository(tmp_path / "shop"))
    resumed = shop.add(code=[run("echo 1 > a.txt"), once.step], restart=[run("echo 2 >> a.txt"), close()])
    endless = shop.add(code=[run("echo x >> b.txt"), always.step])
    once.reached()
    for number in range(RESTARTS + 1):
        shop.reach(endless, lambda task, n=number: task.mission_id and len(shop.told(task.mission_id)) > n)
        always.reached()
        server.stop() if number == 1 else server.kill()
        always.open()
        server.start()
        if number == 0:
            shop.rest(resumed)

    assert (shop.folder / "a.txt").read_text() == "1\n2\n"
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
