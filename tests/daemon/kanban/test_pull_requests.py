import json
import os

from tests.support.boards import Shop, close, git, repository, run

URL = "https://example.org/shop/pull/1"


def test_a_task_is_done_only_once_its_pull_request_has_reached_the_remotes_base(own_server, tmp_path):
    (hub := tmp_path / "hub").mkdir()
    (hub / "gh").write_text(f'#!/bin/sh\n[ "$2" = create ] && echo {URL} || cat "{hub}/$2"\n')
    (hub / "gh").chmod(0o755)
    (hub / "list").write_text("[]")

    def answer(state, sha=None):
        (hub / "view").write_text(json.dumps({"state": state, "mergeCommit": sha and {"oid": sha}}))

    folder, remote = repository(tmp_path / "shop"), tmp_path / "remote.git"
    git(tmp_path, "clone", "--quiet", "--bare", folder, remote)
    git(folder, "remote", "add", "origin", remote)
    server = own_server()
    server.env["PATH"] = f"{hub}{os.pathsep}{server.env['PATH']}"
    shop = Shop(lab := server.start().connect(), folder, delivery="pull_request")
    answer("OPEN")
    task = shop.add("a")
    behind = shop.add(options={"after": [task.id]}, code=[run("cat a.txt"), close()])
    task = shop.rest(task, "blocked")
    assert (task.hold, task.pull_request) == ("pull_request", URL)

    squashed = git(remote, "commit-tree", f"{task.branch}^{{tree}}", "-p", "main", "-m", "Squashed")
    answer("MERGED", squashed)
    lab.tasks.retry(task.id)
    assert "ended without reaching main" in shop.rest(task, "blocked").blocked_reason

    git(remote, "update-ref", "refs/heads/main", squashed)
    lab.tasks.retry(task.id)
    assert (shop.rest(task).merge_sha, shop.git("log", "--format=%s")) == (squashed, "Begin")
    assert lab.tasks.get(task.id).worktree is None
    assert [file.path for file in lab.tasks.diff(task.id).files] == ["a.txt"]
    assert shop.said(shop.rest(behind).mission_id).startswith("a")

    answer("OPEN")
    member = shop.rest(shop.add("b", {"group": "sale"}), "blocked")
    [group] = [each for each in lab.tasks.list() if each.type == "merge"]
    tree = f"{lab.tasks.get(group.id).branch}^{{tree}}"
    git(remote, "update-ref", "refs/heads/main", git(remote, "commit-tree", tree, "-p", "main", "-m", "Sale"))
    answer("MERGED", git(remote, "rev-parse", "main"))
    lab.tasks.retry(group.id)
    shop.rest(group)
    assert shop.reach(member, lambda it: it.status == "done").worktree is None
