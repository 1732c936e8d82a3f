"""Files that were copied into a worktree or made by its set-up, and must stay out of its commits."""

import filecmp
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from timon_lab.home import write_atomically

from .git import Git, GitError, listing
from .notes import Notes
from .status import Change, Status, cache_of, files_under, signature
from .submodules import submodules

MOST_RULES = 2000
BEGIN = b"# Timon: private files. It commits your other edits to this file, and leaves this block out."
END = b"# Timon: end"
BLOCK = re.compile(rb"(?:\r?\n)?%b.*?%b(?:\r?\n)?" % (re.escape(BEGIN), re.escape(END)), re.DOTALL)


def copy_in(notes: Notes, source: Path, target: Path, root: Path, patterns: Sequence[str]) -> list[str]:
    """From the project's folder to its twin `target` in the worktree `root`."""
    source, found = source.resolve(), {}
    for pattern in patterns:
        found[pattern] = _matches(source, pattern, root)
    copies = {}
    for name in {name for names in found.values() for name in names}:
        place = (target / name).parent.resolve() / Path(name).name
        if not place.is_relative_to(root):
            raise GitError(f"{name} cannot be copied: in the worktree, a link leads it elsewhere.")
        if not (place.is_file() and filecmp.cmp(source / name, place, shallow=False)):
            copies[place] = source / name
    if copies:
        notes.copied = sorted({*notes.copied, *(str(place.relative_to(root)) for place in copies)})
        notes.write()
    for place, original in copies.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        shutil.copy2(original, place)
    return [pattern for pattern, names in found.items() if not names]


def _matches(source: Path, pattern: str, root: Path) -> list[str]:
    glob = Path(pattern.strip())
    if glob.is_absolute() or ".." in glob.parts or not glob.parts:
        raise GitError(f"{pattern!r} cannot be copied. Name files inside the project's folder, such as .env.")
    try:
        matched = [source / glob] if (source / glob).exists() else list(source.glob(str(glob)))
    except ValueError as error:
        raise GitError(f"{pattern!r} cannot be copied: {error}.") from None
    files = (file for match in matched for file in (match.rglob("*") if match.is_dir() else [match]))
    return [
        str(file.relative_to(source))
        for file in files
        if file.is_file()
        and (real := file.resolve()).is_relative_to(source)
        and ".git" not in real.relative_to(source).parts
        # Worktrees may be kept inside the project's folder.
        and not (root.parent != source and root.is_relative_to(source) and real.is_relative_to(root.parent))
    ]


def _digest(file: Path) -> str:
    content = file.read_bytes() if file.is_file() else b""
    return hashlib.sha256(content).hexdigest()


def outside_git(git: Git) -> Iterator[str]:
    """Untracked and ignored files, in submodules too, caches aside."""
    for entry in git.run("ls-files", "-z", "--others", "--directory").fields:
        yield from files_under(git.folder, entry)
    for module in submodules(git):
        if (git.folder / module / ".git").exists():
            yield from (f"{module}/{path}" for path in outside_git(git.at(git.folder / module)))
        else:
            yield from files_under(git.folder, module)


def record(git: Git, notes: Notes, status: Status) -> None:
    for change in status.changes:
        if change.is_new:
            notes.private[cache_of(change.path) or change.path] = ""
        else:
            notes.private[change.path] = _digest(git.folder / change.path)
    notes.write()
    # Only the first time: later, an ignored file may be the agent's.
    if not notes.inventory.exists():
        made = set(outside_git(git)).difference(notes.by_hand)
        files = {path: signature(git.folder / path) for path in made}
        write_atomically(notes.inventory, json.dumps(files))


def work_in(status: Status, notes: Notes) -> list[Change]:
    """The changes that are neither private nor caches."""
    private = {*notes.private, *notes.copied}
    return [
        change
        for change in status.changes
        if change.unmerged or not (change.path in private or (change.disk == "?" and cache_of(change.path)))
    ]


def edited_since(root: Path, status: Status, notes: Notes) -> list[str]:
    """Tracked files in which private changes and the agent's can no longer be told apart."""
    tracked = [change.path for change in status.changes if notes.private.get(change.path)]
    return [path for path in tracked if _digest(root / path) != notes.private[path]]


def refuse_committed(git: Git, notes: Notes, branch: str) -> None:
    """Looks at every commit, since deleting a file later leaves it in the history."""
    if not notes.copied:
        return
    others = [f"--exclude={branch}", "--branches", f"--exclude=*/{branch}", "--remotes"]
    commits = git.run("rev-list", "HEAD", "--not", *others, "--").data
    touched = git.run("diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", stdin=commits).fields
    if leaked := set(touched).intersection(notes.copied):
        raise GitError(
            f"The branch {branch} has commits with files that were only copied in: {listing(leaked)}. "
            f"Take them out of its history in {git.folder}, for example with `git reset --soft`, and retry."
        )


@contextmanager
def uncovered(git: Git, notes: Notes) -> Iterator[None]:
    """Inside, git sees the worktree as it is. Outside, it is blind to the private files."""
    if notes.private:
        _uncover(git, notes)
    try:
        yield
    finally:
        if notes.private:
            _cover(git, notes)


def _tracked(git: Git, notes: Notes) -> list[str]:
    wanted = {".gitignore", *(path for path, digest in notes.private.items() if digest)}
    return [entry.path for entry in git.index(wanted) if entry.stage == "0"]


def _uncover(git: Git, notes: Notes) -> None:
    git.update_index("--no-skip-worktree", paths=_tracked(git, notes))
    file = git.folder / ".gitignore"
    if file.is_file() and (block := BLOCK.search(content := file.read_bytes())):
        # Lines that were appended after the block must not join the line before it.
        before, after = content[: block.start()], content[block.end() :]
        rest = before + (b"\n" if before[-1:] not in b"\n" and after else b"") + after
        if rest or b"\n/.gitignore" not in block[0]:
            _rewrite(file, rest, notes)
        else:
            file.unlink()


def _cover(git: Git, notes: Notes) -> None:
    """A worktree has no ignore file of its own, so the rules go in its copy of `.gitignore`."""
    file, tracked = git.folder / ".gitignore", _tracked(git, notes)
    if ".gitignore" in tracked and not os.path.lexists(file):
        _check_out_if_sparse(git)
    untracked = [path for path, digest in notes.private.items() if not digest and "\n" not in path]
    copied = set(notes.copied)
    names = sorted(untracked, key=lambda path: path not in copied)[:MOST_RULES]
    hide = bool(names) and not file.is_symlink()
    git.update_index("--skip-worktree", paths=[path for path in tracked if hide or path in notes.private])
    if hide:
        names += [] if ".gitignore" in tracked else [".gitignore"]
        rules = [b"/" + re.sub(rb"([\\*?\[ ])", rb"\\\1", os.fsencode(name)) for name in names]
        content = file.read_bytes() if file.exists() else b""
        _rewrite(file, b"\n".join([content, BEGIN, *rules, END, b""]), notes)


def _check_out_if_sparse(git: Git) -> None:
    """Or uncovering would show a `.gitignore` that a sparse checkout leaves out as emptied or deleted."""
    if git.run("ls-files", "-t", "--", ".gitignore").text.startswith("S"):
        git.update_index("--no-skip-worktree", paths=[".gitignore"])
        git.run("checkout-index", "-u", "--", ".gitignore")


def _rewrite(file: Path, content: bytes, notes: Notes) -> None:
    """Drafted among the notes, so that a crash leaves nothing in the worktree to be committed."""
    draft = notes.folder / "gitignore"
    draft.write_bytes(content)
    if file.exists():
        shutil.copymode(file, draft)
    shutil.move(draft, file)
