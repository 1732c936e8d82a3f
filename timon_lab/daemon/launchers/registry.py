"""The launchers of this server, and the one that each mission gets."""

import asyncio
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urlsplit

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.repos.git import GitError
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.missions import Mission
from timon_lab.model.policy import CustomLauncher, Launcher

from .custom import Prefix, filled
from .mounts import Mounts
from .sandbox import ISOLATION, Sandbox, bubblewrap, folder_problem, remove_links

ABOUT_SANDBOX = "It writes only its working folder, and sees neither the vault nor Jupyter's tokens."


def sandbox_problem() -> str | None:
    try:
        command = [bubblewrap(), *ISOLATION, *Mounts().arguments(), "true"]
    except Interrupted as lack:
        return lack.detail
    trial = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if trial.returncode:
        said = one_line(trial.stderr, 300).rstrip(".")
        return f"bubblewrap cannot make a sandbox here: {said}. Have the system allow it user namespaces."
    return None


class Launchers:
    def __init__(
        self, home: Home, policy: TimonPolicy, url: str, skill_folders: Callable[[], Iterable[str]]
    ) -> None:
        self._home, self._policy, self._url, self._skill_folders = home, policy, url, skill_folders
        self._custom = {name: CustomLauncher(**entry) for name, entry in policy.launchers.items()}
        self._sandbox_works = False

    def chosen(self, agent: Agent, sandboxed: bool) -> str | None:
        """A mission that was `sandboxed`, or comes from one that is, stays so."""
        return self._policy.required_launcher or (SANDBOX if sandboxed else agent.launcher)

    async def describe_all(self) -> list[Launcher]:
        described = {
            name: each.description or f"Through {each.command[0]}." for name, each in self._custom.items()
        }
        return [
            Launcher(
                name=name,
                description=description,
                required=name == self._policy.required_launcher,
                problem=await asyncio.to_thread(self.problem, name),
            )
            for name, description in {SANDBOX: ABOUT_SANDBOX, **described}.items()
        ]

    def problem(self, name: str, cwd: str | None = None) -> str | None:
        """Why it cannot start an agent. It may run a program, so call it off the event loop."""
        if name == SANDBOX:
            lack = None if self._sandbox_works else sandbox_problem()
            self._sandbox_works = lack is None
            return lack or (folder_problem(self._home, self._policy, cwd) if cwd else None)
        if name not in self._custom:
            return self._policy.launcher_problem(name)
        program = self._custom[name].command[0]
        if "{" not in program and shutil.which(program) is None:
            return (
                f"The launcher {name} runs {program}, which is not on the daemon's PATH. Tell the operator."
            )
        return None

    def url_for(self, mission: Mission) -> str:
        """By which its process reaches the daemon."""
        if (custom := self._custom.get(mission.launcher or "")) is None or custom.url is None:
            return self._url
        own = urlsplit(self._url)
        values = {"host": socket.gethostname(), "port": str(own.port), "base_url": own.path}
        return filled(custom.url.replace("/{base_url}", "{base_url}"), values).rstrip("/") + "/"

    async def sandbox(self, cwd: str, workspace: str | None, *readable: str) -> Sandbox:
        """Raises `Interrupted`."""
        skills = list(self._skill_folders())
        return await asyncio.to_thread(Sandbox, self._home, self._policy, cwd, workspace, readable, skills)

    def confine_git(self, worktree: Path, git_dir: Path) -> Callable[[Path], list[str]]:
        """Called in a step's own thread."""
        try:
            return Sandbox(self._home, self._policy, str(worktree)).for_git(git_dir)
        except Interrupted as failure:
            raise GitError(failure.detail) from None

    async def sandbox_of(self, mission: Mission, agent: Agent) -> Sandbox | None:
        if mission.launcher != SANDBOX:
            return None
        own = (str(self._home.mission(mission.id)), agent.folder)
        return await self.sandbox(mission.cwd, mission.workspace, *own)

    async def for_start(self, mission: Mission, agent: Agent) -> Sandbox | Prefix | None:
        """While the mission has no process. Raises `Interrupted`."""
        if mission.launcher is None:
            return None
        if problem := await asyncio.to_thread(self.problem, mission.launcher):
            raise Interrupted("crashed", problem)
        if mission.launcher == SANDBOX:
            await asyncio.to_thread(remove_links, self._home.backend_state(mission.id))
            return await self.sandbox_of(mission, agent)
        values = {"cwd": mission.cwd, "workspace": mission.workspace or mission.cwd}
        values |= {"home": str(self._home.root), "mission": mission.id, "agent": agent.name}
        return Prefix(self._custom[mission.launcher].command, values)
