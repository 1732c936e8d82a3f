"""Pushing a task's branch and following its pull request, through `gh`."""

import json
import shutil
from typing import Any, Literal

from .git import Git, GitError
from .history import ref, resolve
from .repository import Repository
from .steps import threaded
from .worktree import Worktree

State = Literal["open", "merged", "closed"]
STATES: dict[str, State] = {"OPEN": "open", "MERGED": "merged", "CLOSED": "closed"}
TITLE_CHARACTERS = 250
BODY_CHARACTERS = 60_000


def _remote(git: Git, base: str) -> str:
    """The one that the base branch follows, else `origin`, else the only one."""
    remotes = git.run("remote").text.split()
    followed = git.run("config", f"branch.{base}.remote", ok=(0, 1)).text
    for name in (followed, "origin", *(remotes if len(remotes) == 1 else ())):
        if name in remotes:
            return name
    lack = "several remotes, and none is called origin" if remotes else "no remote"
    raise GitError(f"The repository has {lack}. Add one with `git remote add origin URL`, or merge locally.")


def _require_gh() -> None:
    if shutil.which("gh") is None:
        raise GitError("Pull requests need gh, GitHub's command line. Install it and run `gh auth login`.")


def _ask(git: Git, *arguments: str) -> Any:
    output = git.online("gh", "pr", *arguments)
    try:
        return json.loads(output.data)
    except ValueError:
        raise GitError(f"gh gave an answer that is not JSON: {output.data[:200]!r}") from None


@threaded
def open_pull_request(worktree: Worktree, base: str, title: str, body: str) -> str:
    """Returns its URL. If the branch has one already, the push updates that."""
    places, branch = worktree.places, worktree.branch
    with places.worktree_locked(worktree.path.resolve()) as held:
        git, hub = held.at(places.top), Git(places.top)
        remote, (head,) = _remote(git, base), resolve(git, branch)
        _require_gh()
        options = ["-q", "--no-follow-tags", "--recurse-submodules=no"]
        plain = git.configured({f"remote.{remote}.mirror": "false"})
        plain.online("git", "push", *options, "--", remote, f"{ref(branch)}:{ref(branch)}")
        between = [f"--head={branch}", f"--base={base}"]
        for found in _ask(hub, "list", *between, "--state=all", "--json=url,state,headRefOid"):
            if found["state"] == "OPEN" or (found["state"] == "MERGED" and found["headRefOid"] == head):
                return str(found["url"])
        title = " ".join(title.replace("\0", "").split())[:TITLE_CHARACTERS] or branch
        text = body[:BODY_CHARACTERS].encode(errors="replace")
        output = hub.online("gh", "pr", "create", *between, f"--title={title}", "--body-file=-", stdin=text)
        urls = [word for word in output.text.split() if word.startswith(("https://", "http://"))]
        if not urls:
            raise GitError(f"gh did not say where the pull request is: {output.data[:200]!r}")
        return urls[-1]


@threaded
def pull_request_state(repository: Repository, url: str) -> tuple[State, str | None]:
    """With the commit that merged it."""
    _require_gh()
    found = _ask(Git(repository.places.top), "view", "--json=state,mergeCommit", "--", url)
    return STATES[found["state"]], (found.get("mergeCommit") or {}).get("oid")


@threaded
def fetch_base(repository: Repository, base: str) -> str:
    """The remote's tip. Only the remote-tracking branch moves."""
    # Exclusive: a fetch trips over another one, and over a worktree that is being added.
    with repository.places.locked() as git:
        remote = _remote(git, base)
        tracking = f"refs/remotes/{remote}/{base}"
        options = ["-q", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head"]
        git.online("git", "fetch", *options, "--refmap=", "--", remote, f"+{ref(base)}:{tracking}")
        return git.run("rev-parse", "--verify", tracking).text
