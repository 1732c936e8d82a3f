import asyncio
import json

import timon_lab
from tests.support.boards import Shop, close, repository, write
from tests.support.puppets import call

HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J"


def test_a_task_its_thread_and_its_diff_read_well_in_a_terminal_and_a_notebook(server, lab, tmp_path):
    shop = Shop(lab, repository(tmp_path / "shop"), check="echo CHECKED")
    task = shop.add(
        "Add <b>prices</b>",
        code=[write("<i>a.txt", f"{HOSTILE}\n"), close(f"Wrote it.\n{HOSTILE}")],
        review=[call("task_block", reason="Which currency?\nI found two.")],
    )

    def printed(*arguments, status=0):
        done = server.cli("task", *arguments)
        assert done.returncode == status, done.stderr
        assert "\x1b" not in done.stdout
        return done.stdout

    waited = printed("wait", task.id, status=1)
    assert waited.startswith("Add <b>prices</b>\n") and "blocked at its review step, round 1" in waited
    assert f"Blocked\n  {shop.name}.reviewer cannot go on: Which currency?\n  I found two.\n" in waited
    assert f"timon task retry {task.id}" in waited and "timon task choose" not in waited
    [heading, row] = printed("list", "--project", shop.name).splitlines()
    assert heading.split()[:4] == ["id", "status", "step", "title"]
    assert row.split()[:3] == [task.id, "blocked", "review"]
    thread = printed("thread", task.id)
    assert f"{shop.coder} finished\n  Wrote it.\n" in thread
    assert "The check passed" in thread and "CHECKED" not in thread
    assert all(mission.id in thread for mission in shop.thread(task).missions)
    diff = printed("diff", task.id)
    assert "\n+<img src=x onerror=alert(1)>\\x1b[2J\n" in diff and diff.endswith("1 file changed, +1 -0\n")

    for record, shown in (
        (lab.tasks.diff(task.id), "&lt;i&gt;a.txt"),
        (shop.thread(task), "Which currency?"),
    ):
        html = record._repr_html_()
        assert shown in html and "&lt;img src=x" in html
        assert not any(tag in html for tag in ("<img", "<b>", "<i>"))


def test_waiting_for_a_task_outlasts_one_request(server, lab, tmp_path, monkeypatch):
    monkeypatch.setattr("timon_lab.client.waits.LONGEST_WAIT", 0.01)
    shop = Shop(lab, repository(tmp_path / "shop"))
    task = shop.add(options={"backlog": True})
    assert lab.tasks.wait(task.id, timeout=0.03).status == "backlog"
    early = server.cli("task", "wait", task.id, "--timeout", "0", "--json")
    assert (early.returncode, json.loads(early.stdout)["status"]) == (1, "backlog")

    lab.tasks.move(task.id, "ready")
    assert lab.tasks.wait(task.id).status == "done"
    assert asyncio.run(timon_lab.connect_async(server.home).tasks.wait(shop.add("More").id)).status == "done"
    assert server.cli("task", "wait", task.id, "--timeout", "600").returncode == 0
