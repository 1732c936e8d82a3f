"""The sandbox: bubblewrap, with a read-only file system and a process list of its own."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from jupyter_core import paths as jupyter

from timon_lab.daemon.backends.contract import CliState, Interrupted
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.home import Home

from .git_mounts import mount_repository
from .mounts import Mounts, StrPath, real

# The network stays: the CLI calls its model, and Timon's tools are on loopback.
ISOLATION = ("--unshare-all", "--share-net", "--cap-drop", "ALL")
TETHER = ("--new-session", "--die-with-parent")
VARIABLES = ("--setenv", "TMPDIR", "/tmp", "--unsetenv", "JPY_PARENT_PID")
# With the sockets of tmux, ssh-agent, Docker and systemd, each of which runs commands outside.
PRIVATE = ("/tmp", "/var/tmp", "/run")
SYSTEM = ("/etc/resolv.conf", "/run/current-system")
PACKAGE = Path(__file__).parents[2]


def bubblewrap() -> str:
    """Raises `Interrupted` where there is none."""
    if sys.platform != "linux":
        raise Interrupted("crashed", "The sandbox needs Linux. Choose another launcher.")
    if (program := shutil.which("bwrap")) is None:
        raise Interrupted(
            "crashed", "The sandbox needs bwrap on the daemon's PATH. Install the package bubblewrap."
        )
    return program


def _secrets(home: Home, policy: TimonPolicy) -> list[StrPath]:
    return [
        *(home.root, "~/.timon", "~/.ssh"),
        # The backups, the database or the vault may be a link to another disk.
        *(each for each in home.root.glob(".*") if each.is_symlink()),
        *(jupyter.jupyter_runtime_dir(), *jupyter.jupyter_config_path()),
        Path(jupyter.jupyter_data_dir(), "notebook_secret"),
        *policy.token_files,
        *policy.sandbox_hidden,
    ]


def folder_problem(home: Home, policy: TimonPolicy, folder: str) -> str | None:
    """Why a sandbox that writes this folder would be none."""
    path, fix = real(folder), "Give the agent a project's folder."
    if real("~").is_relative_to(path):
        return f"The sandbox cannot write {folder}: the start-up files there run outside it. {fix}"
    if ".git" in path.parts:
        return f"The sandbox cannot write {folder}, which is git's own. {fix}"
    if path.is_relative_to(home.root):
        match path.relative_to(home.root).parts:
            case ("worktrees", _, *_) | ("workspace", *_) | ("missions", _, "scratch"):
                return None
    if any(path.is_relative_to(real(each)) for each in _secrets(home, policy)):
        return f"The sandbox hides {folder}. {fix}"
    return None


def remove_links(state: Path) -> None:
    """Timon is about to read and write the CLI's settings there, and must not follow the agent's links."""
    for parent, folders, files in os.walk(state):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path.is_symlink():
                path.unlink()


class Sandbox:
    """Making one reads and writes files, so do it off the event loop. Raises `Interrupted`."""

    confines = True

    def __init__(
        self,
        home: Home,
        policy: TimonPolicy,
        cwd: str,
        workspace: str | None = None,
        readable: Iterable[StrPath] = (),
        skill_folders: Iterable[StrPath] = (),
    ) -> None:
        self._program, self._cwd, folder = bubblewrap(), cwd, workspace or cwd
        if problem := folder_problem(home, policy, folder):
            raise Interrupted("crashed", problem)
        self._mounts = mounts = Mounts()
        mounts.put("private", *PRIVATE)
        mounts.put("write", *policy.sandbox_writable, folder)
        # Now, or the files that come to be in it would not be hidden.
        Path(jupyter.jupyter_runtime_dir()).mkdir(mode=0o700, parents=True, exist_ok=True)
        mounts.put("hidden", *_secrets(home, policy))
        shown = (home.skills, home.backends, home.worktrees, home.tasks, *readable)
        mounts.put("read", *(each for each in shown if real(each) != real(folder)))
        on_path = [each for each in os.get_exec_path() if Path(each).is_absolute()]
        mounts.reveal(Path.home(), *SYSTEM, *on_path, *home.backends.glob("*"))
        # Timon runs or obeys all of these outside the sandbox.
        trusted = [sys.prefix, sys.base_prefix, PACKAGE, *skill_folders]
        trusted += [*policy.skill_folders, *policy.agent_folders]
        mounts.reveal(*trusted)
        mounts.protect(*(each for each in trusted if real(each) != real(folder)))
        mount_repository(mounts, real(folder))

    def may_read(self, path: Path) -> bool:
        return self._mounts.at(path) in ("read", "write")

    def may_write(self, path: Path) -> bool:
        return self._mounts.at(path) == "write"

    def wrap(self, command: Sequence[str], state: CliState, cwd: Path | None = None) -> list[str]:
        mounts = self._mounts.copy()
        for folder in state.private:
            folder.mkdir(parents=True, exist_ok=True)
        mounts.put("private", *state.private)
        mounts.put("write", *state.shared)
        named = [word for word in command if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113
        mounts.reveal(*state.read, *named)
        mounts.protect(*(word for word in named if not any(map(Path(word).is_relative_to, state.shared))))
        return [*self._options(mounts), *TETHER, "--chdir", str(cwd or self._cwd), "--", *command]

    def for_git(self, git_dir: Path) -> Callable[[Path], list[str]]:
        """For Timon's own git, which updates submodules too, and must finish even if the daemon does not."""
        mounts = self._mounts.copy()
        mounts.put("write", git_dir / "modules")
        options = self._options(mounts)
        return lambda folder: [*options, "--chdir", str(folder), "--"]

    def _options(self, mounts: Mounts) -> list[str]:
        return [self._program, *ISOLATION, *VARIABLES, *mounts.arguments()]
