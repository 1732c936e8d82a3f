import json
import shutil
from asyncio import run

import pytest

from tests.daemon.repos.projects import commit, git
from timon_lab.daemon.repos.git import GitError
from timon_lab.daemon.repos.pull_requests import fetch_base, open_pull_request, pull_request_state

URL = "https://example.org/shop/pull/1"


@pytest.fixture
def remote(folder, tmp_path, program):
    git(tmp_path, "clone", "-q", "--bare", folder, "remote.git")
    git(folder, "remote", "add", "hub", tmp_path / "remote.git")
    (tmp_path / "list").write_text("[]")
    program(
        "gh",
        f"""cd '{tmp_path}'
        [ "$2" = create ] || exec cat "$2"
        printf '%s\\n' "$@" >> created; cat >> created
        echo '[{{"url": "{URL}", "state": "OPEN"}}]' > list; echo {URL}""",
    )
    return tmp_path / "remote.git"


def test_a_pull_request_is_opened_once_and_followed(project, folder, remote, tmp_path):
    worktree, repository = project.task(files={"new": ""}), project.repository.inner
    config, before = (folder / ".git/config").read_bytes(), project.repository.tip("main")
    for _ in range(2):
        assert run(open_pull_request(worktree.inner, "main", "--fix $(it)", "Why")) == URL
    asked = "pr create --head=timon/one --base=main --title=--fix $(it) --body-file=- Why"
    assert (tmp_path / "created").read_text().replace("\n", " ") == asked
    head = git(remote, "rev-parse", "timon/one")
    for state, merge in [("open", None), ("closed", None), ("merged", head)]:
        answer = {"state": state.upper(), "mergeCommit": merge and {"oid": merge}}
        (tmp_path / "view").write_text(json.dumps(answer))
        assert run(pull_request_state(repository, URL)) == (state, merge)
    git(remote, "update-ref", "refs/heads/main", head)
    assert run(fetch_base(repository, "main")) == head == worktree.head()
    assert (project.repository.tip("main"), (folder / ".git/config").read_bytes()) == (before, config)


def test_a_push_is_never_forced(project, folder, remote):
    worktree = project.task(files={"new": ""})
    others = commit(folder, {"theirs": ""})
    git(folder, "push", "-q", "hub", "main:refs/heads/timon/one")
    git(folder, "config", "remote.hub.mirror", "true")
    git(folder, "config", "remote.hub.push", "+refs/heads/*:refs/heads/*")
    with pytest.raises(GitError, match="never forces"):
        run(open_pull_request(worktree.inner, "main", "Title", ""))
    assert git(remote, "rev-parse", "timon/one") == others


def test_what_is_missing_is_named(project, folder, tmp_path, monkeypatch):
    worktree = project.task()
    with pytest.raises(GitError, match="no remote"):
        run(open_pull_request(worktree.inner, "main", "Title", ""))
    git(folder, "remote", "add", "origin", tmp_path / "nowhere")
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="need gh"):
        run(open_pull_request(worktree.inner, "main", "Title", ""))
