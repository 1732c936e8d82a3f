"""Questions about commits."""

import os
import re

from .git import Git, GitError

FULL_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
COMMIT = re.compile(rf"(?:{FULL_SHA.pattern})(?:[~^]\d*)*")
# Git allows none of this in a branch's name, and would read some of it as an expression.
NOT_A_NAME = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|^$")


def ref(branch: str) -> str:
    if NOT_A_NAME.search(branch):
        raise GitError(f"{branch!r} cannot be the name of a branch.")
    return f"refs/heads/{branch}"


def look_up(git: Git, *names: str) -> list[str | None]:
    """The commits that local branches, or full SHAs and their parents (`SHA^`), stand for. Never a tag."""
    asked = "".join(f"{name if COMMIT.fullmatch(name) else ref(name)}^{{commit}}\n" for name in names)
    answers = git.run("cat-file", "--batch-check=%(objectname)", stdin=os.fsencode(asked)).text
    return [answer if FULL_SHA.fullmatch(answer) else None for answer in answers.split("\n")]


def resolve(git: Git, *names: str) -> list[str]:
    found = look_up(git, *names)
    if None not in found:
        return list(filter(None, found))
    missing = names[found.index(None)]
    if COMMIT.fullmatch(missing):
        raise GitError(f"The repository has no commit {missing}.")
    branches = git.run("for-each-ref", "--count=10", "--format=%(refname:lstrip=2)", "refs/heads").text
    if not branches:
        raise GitError("The repository has no commit yet. Make a first commit on a branch, then retry.")
    known = ", ".join(branches.split("\n"))
    raise GitError(f"The repository has no branch {missing!r}. Create it, or use one of: {known}.")


def real_branch(git: Git, branch: str) -> str:
    """A branch may be another's alias, as `master` often is after a rename to `main`."""
    return git.run("symbolic-ref", "-q", ref(branch), ok=(0, 1)).text.removeprefix("refs/heads/") or branch


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    return older == newer or git.run("merge-base", "--is-ancestor", older, newer, ok=(0, 1)).code == 0


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.run("merge-base", one, other, ok=(0, 1)).text or None


def blob(git: Git, name: str) -> bytes | None:
    output = git.run("cat-file", "blob", name, ok=None)
    return None if output.code else output.data


def changed_paths(git: Git, old: str, new: str) -> dict[str, str]:
    """Each with git's letter for the change."""
    fields = git.run("diff-tree", "-r", "-z", "--name-status", "--ignore-submodules=none", old, new).fields
    return dict(zip(fields[1::2], fields[::2], strict=True))
