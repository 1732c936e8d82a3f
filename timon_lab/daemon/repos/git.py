"""Runs git the same way whatever the user has configured, and so that it outlives the daemon."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from timon_lab.daemon.core.processes import WITHHELD_PREFIXES
from timon_lab.text import printable

NETWORK_SECONDS = 300
MESSAGE_CHARACTERS = 2000
MOST_ARGUMENTS = 200
# Line endings, filters and merge drivers stay the user's: they define what the files are.
SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.ignoreStat": "false",
    "core.quotePath": "false",
    "core.filesRefLockTimeout": "5000",
    "core.packedRefsTimeout": "5000",
    "core.safecrlf": "false",
    "color.ui": "false",
    "commit.gpgSign": "false",
    "push.gpgSign": "false",
    "log.showSignature": "false",
    "diff.suppressBlankEmpty": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "merge.autoStash": "false",
    "merge.conflictStyle": "merge",
    "merge.ff": "true",
    "merge.verifySignatures": "false",
    "pull.twohead": "ort",
    "rerere.enabled": "false",
    "submodule.recurse": "false",
    "i18n.commitEncoding": "UTF-8",
}
VARIABLES = {
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GH_PROMPT_DISABLED": "1",
    "SSH_ASKPASS_REQUIRE": "never",
    "LANGUAGE": "en",
}
# Who the user is and how they reach a remote. Any other GIT_ variable could point git elsewhere.
INHERITED = (
    *("GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_EXEC_PATH", "GIT_LFS_"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
)
# They run no filter or driver, and work on files of Timon's that a sandbox hides.
UNCONFINED = ("git bundle", "git merge-file")
IDENTITY = {"user.name": "Timon", "user.email": "timon@localhost"}
FIXES = {
    ".lock': File exists": "If no git program is running there, delete that file and retry.",
    "No space left on device": "Free some disk space and retry.",
    "terminal prompts disabled": "Timon cannot type a password: set up a credential helper or an SSH key.",
    "Permission denied (publickey": "Timon cannot type a passphrase: add your key to ssh-agent.",
    "non-fast-forward": "Timon never forces a push: merge the remote branch, or delete it, and retry.",
    "(fetch first)": "Timon never forces a push: merge the remote branch, or delete it, and retry.",
}


class GitError(Exception):
    """Its text is for a person: what git said, and the fix where one is known."""


@dataclass(frozen=True)
class Output:
    command: str
    code: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """What a command with `-z` printed."""
        return os.fsdecode(self.data).split("\0")[:-1]

    def failure(self) -> GitError:
        said = self.errors.strip() or self.data.decode(errors="replace").strip() or f"exit code {self.code}"
        fixes = [fix for words, fix in FIXES.items() if words in said]
        return GitError("\n".join([f"{self.command}: {printable(said[:MESSAGE_CHARACTERS])}", *fixes[:1]]))


@dataclass(frozen=True)
class IndexEntry:
    flag: str
    """H for an ordinary file, as in `git ls-files -v`."""
    mode: str
    blob: str
    stage: str
    path: str


@dataclass(frozen=True)
class Git:
    """Git in one folder. Its calls block, so they belong in a `@threaded` function."""

    folder: Path
    lock: int | None = None
    """Inherited by git, so that it stays held until git ends, even if the daemon is gone."""
    settings: tuple[tuple[str, str], ...] = ()
    search_upwards: bool = False
    confine: Callable[[Path], list[str]] | None = None
    """Gives the prefix that runs a command in a folder, inside a sandbox."""

    def at(self, folder: Path) -> "Git":
        return replace(self, folder=folder)

    def configured(self, settings: Mapping[str, str]) -> "Git":
        return replace(self, settings=(*self.settings, *settings.items()))

    def as_author(self) -> "Git":
        """The user where git knows them, else Timon."""
        known = self.run("config", "-z", "--get-regexp", r"^user\.(name|email)$", ok=(0, 1)).fields
        named = {key for key, _, value in (entry.partition("\n") for entry in known) if value}
        return self.configured({key: value for key, value in IDENTITY.items() if key not in named})

    def run(
        self, *arguments: str, stdin: bytes = b"", ok: Sequence[int] | None = (0,), limit: int = -1
    ) -> Output:
        """Raises unless the exit code is in `ok`. With None, any will do."""
        return self._execute(["git", *arguments], f"git {arguments[0]}", stdin, ok, limit, None)

    def index(self, paths: Collection[str]) -> list[IndexEntry]:
        if not paths:
            return []
        wanted, named = set(paths), paths if len(paths) <= MOST_ARGUMENTS else ()
        lines = (line.partition("\t") for line in self.run("ls-files", "-zvs", "--", *named).fields)
        found = ((facts.split(), path) for facts, _, path in lines if path in wanted)
        return [IndexEntry(flag, mode, blob, stage, path) for (flag, mode, blob, stage), path in found]

    def update_index(self, *options: str, paths: Iterable[str]) -> None:
        if listed := b"".join(os.fsencode(path) + b"\0" for path in paths):
            self.run("update-index", *options, "-z", "--stdin", stdin=listed)

    def online(self, *command: str, stdin: bytes = b"", ok: Sequence[int] | None = (0,)) -> Output:
        """A program that may use the network, and so has a time limit."""
        argv = list(command)
        if self.lock is not None:
            # The shell holds the lock instead: git may leave an ssh master or a credential cache behind.
            argv = ["/bin/sh", "-c", '"$@" </dev/null; exit $?', "sh", *command]
        return self._execute(argv, " ".join(command[:2]), stdin, ok, -1, NETWORK_SECONDS)

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(INHERITED) or not name.startswith(("GIT_", *WITHHELD_PREFIXES))
        }
        settings = SETTINGS | dict(self.settings)
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        if not self.search_upwards:
            # A folder that lost its `.git` must not pass for part of a repository around it.
            environment["GIT_CEILING_DIRECTORIES"] = str(self.folder.parent)
        return environment | VARIABLES | {"GIT_CONFIG_COUNT": str(len(settings))}

    def _execute(
        self,
        argv: list[str],
        name: str,
        stdin: bytes,
        ok: Sequence[int] | None,
        limit: int,
        seconds: float | None,
    ) -> Output:
        prefix = self.confine(self.folder) if self.confine and name not in UNCONFINED else []
        argv = [*prefix, *argv]
        # Files, not pipes: a pipe would cut the input short, or kill git, when the daemon dies.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as printed,
            tempfile.TemporaryFile() as errors,
        ):
            given.write(stdin)
            given.seek(0)
            held_by_shell = self.lock is not None and seconds is not None
            try:
                process = subprocess.Popen(
                    argv,
                    cwd="/" if prefix else self.folder,
                    env=self._environment(),
                    stdin=self.lock if held_by_shell else given,
                    stdout=printed,
                    stderr=errors,
                    pass_fds=() if self.lock is None or held_by_shell else (self.lock,),
                    start_new_session=True,
                )
            except FileNotFoundError as error:
                if error.filename == argv[0]:
                    raise GitError(f"{argv[0]} is not on the daemon's PATH. Install it and retry.") from None
                raise GitError(f"The folder {self.folder} is gone.") from None
            try:
                code = process.wait(seconds)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
                process.wait()
                raise GitError(f"{name} did not end in {seconds} s. Check the network and retry.") from None
            printed.seek(0)
            errors.seek(0)
            output = Output(name, code, printed.read(limit), errors.read(65536).decode(errors="replace"))
        if ok is not None and code not in ok:
            raise output.failure()
        return output


def shown(path: str) -> str:
    """A file's name as text that can be stored and sent, even if it is not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def listing(paths: Iterable[str], most: int = 10) -> str:
    names = sorted({printable(shown(path)) for path in paths})
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def encoded(message: str) -> bytes:
    return (message.replace("\0", "").strip() or "Save work").encode(errors="replace") + b"\n"
