"""Submodules in a worktree, set up without writing to the configuration that it shares with the user."""

from pathlib import Path

from .git import Git, GitError, listing
from .history import look_up
from .status import files_under

GITLINK = "160000"


def submodules(git: Git) -> dict[str, str]:
    """Their names, by path."""
    if not (git.folder / ".gitmodules").is_file():
        return {}
    entries = git.run("config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$", ok=None)
    pairs = (entry.partition("\n") for entry in entries.fields)
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    # Only what the index confirms, since the file may name any path.
    inside = [path for path in names if path and not path.startswith("/") and ".." not in path.split("/")]
    return {entry.path: names[entry.path] for entry in git.index(inside) if entry.mode == GITLINK}


def update(git: Git, users: Path) -> None:
    """From the copies under `users` where they have the commit, else from their remotes."""
    for path, name in submodules(git).items():
        inner, copy = git.at(git.folder / path), git.at(users / path)
        active = git.configured({f"submodule.{name}.active": "true"})
        command = ["git", "submodule", "update", "--quiet", "--checkout"]
        if (copy.folder / ".git").exists():
            local = {f"submodule.{name}.url": str(copy.folder), "protocol.file.allow": "always"}
            if (inner.folder / ".git").exists():
                refs = ["+HEAD:refs/timon/HEAD", "+refs/remotes/*:refs/timon/remotes/*"]
                fetch = ["fetch", "-q", "--no-recurse-submodules", str(copy.folder), *refs]
                inner.configured(local).run(*fetch, "+refs/heads/*:refs/timon/heads/*", ok=None)
            offline = active.configured(local).run(*command[1:], "--no-fetch", "--", path, ok=None)
            if (inner.folder / ".git").exists():
                _disown(inner, copy)
            if offline.code:
                active.online(*command, "--", path)
        elif active.online(*command, "--", path, ok=None).code:
            # The user works without it too.
            continue
        # Git skips one whose commit is in conflict.
        if (inner.folder / ".git").exists():
            update(inner, copy.folder)


def _disown(inner: Git, copy: Git) -> None:
    """A push from the worktree must never land in the user's copy."""
    url = copy.run("config", "remote.origin.url", ok=(0, 1)).text
    inner.run("config", "remote.origin.url", url or "no-remote")


def _is_published(inner: Git, users: Path, commit: str) -> bool:
    """Whether the commit exists somewhere that outlasts the worktree."""
    if (users / ".git").exists() and look_up(inner.at(users), commit) == [commit]:
        return True
    if not (inner.folder / ".git").exists():
        return False
    output = inner.run("rev-list", "-1", commit, "--not", "--remotes", "--", ok=None)
    return not output.code and not output.text


def unpublished(git: Git, users: Path, *, branches: bool = False) -> list[str]:
    """Submodules with work that only this worktree has: at HEAD, or on any branch or stash."""
    found = []
    for path in submodules(git):
        inner = git.at(git.folder / path)
        if not (inner.folder / ".git").exists():
            found += [path] if inner.folder.is_dir() and any(files_under(git.folder, path)) else []
            continue
        tips = ["HEAD", *(["--branches", "--glob=refs/stas[h]"] if branches else [])]
        commits = inner.run("rev-parse", *tips).text.split()
        if not all(_is_published(inner, users / path, commit) for commit in set(commits)):
            found.append(path)
        found += [f"{path}/{each}" for each in unpublished(inner, users / path, branches=branches)]
    return found


def undeclared(git: Git, old: str, new: str) -> list[str]:
    """Repositories that were committed as a bare pointer, which nobody else can follow."""
    fields = git.run("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new).fields
    links = [path for facts, path in zip(fields[::2], fields[1::2], strict=True) if facts[8:14] == GITLINK]
    declared = submodules(git) if links else {}
    return [path for path in links if path not in declared and (git.folder / path / ".git").exists()]


def stranded(paths: list[str], worktree: Path) -> GitError:
    return GitError(
        f"A commit would not carry the work in {listing(path.rstrip('/') for path in paths)}, in {worktree}. "
        "In a submodule, commit and push it, or undo it. In any other nested repository, delete its .git "
        "or have git ignore it. Then retry."
    )
