"""Operations about the daemon itself: who is calling, and whether all is well."""

import asyncio
import os
import shutil
from typing import Protocol

from timon_lab.hub import this_hub
from timon_lab.model.backends import Check
from timon_lab.model.system import DaemonStatus, Identity
from timon_lab.model.version import __version__

from .core.operations import operation
from .core.principals import Principal
from .missions.policy_operations import policy_checks
from .missions.supervisor import Missions
from .plugins.host import Plugins


class Hosting(Protocol):
    """The server that the daemon runs in."""

    @property
    def url(self) -> str: ...

    @property
    def root_dir(self) -> str: ...

    def extension_check(self) -> Check: ...

    def leave(self, when_idle: bool) -> None:
        """Stop the server, now or as soon as no turn runs. Raises if it is not Timon's to stop."""

    def reopen(self) -> None:
        """Close the daemon and open its home again. Calls that arrive meanwhile wait."""


async def _git_check() -> Check:
    if (git := shutil.which("git")) is None:
        return Check(
            name="git", status="failed", detail="Not on PATH.", fix="Install git, and restart Timon."
        )
    process = await asyncio.create_subprocess_exec(git, "--version", stdout=asyncio.subprocess.PIPE)
    version, _ = await process.communicate()
    if process.returncode:
        return Check(name="git", status="failed", detail=f"{git} does not run.", fix="Install git again.")
    return Check(name="git", status="ok", detail=version.decode().strip())


class HealthOperations:
    def __init__(self, missions: Missions, hosting: Hosting, plugins: Plugins) -> None:
        self._plugins = plugins
        self._missions, self._around, self._hosting = missions, missions.around, hosting

    @operation("whoami", right=None, callers="all", featured=True)
    async def whoami(self, caller: Principal) -> Identity:
        """Show who Timon takes you for, and your rights."""
        return Identity.model_validate(vars(caller) | {"rights": sorted(caller.rights)})

    @operation("daemon.status", right="agents:read", callers="all")
    async def status(self, caller: Principal) -> DaemonStatus:
        """Show where the daemon runs."""
        return DaemonStatus(
            pid=os.getpid(),
            url=self._hosting.url,
            public_url=self._around.public_url,
            home=str(self._around.home.root),
            version=__version__,
            root_dir=caller.root_dir or self._hosting.root_dir,
            running_turns=self._missions.running_turns,
            hub_user=hub.user if (hub := this_hub()) else None,
            routines_keep_server_active=self._around.policy.routines_keep_server_active,
        )

    @operation("daemon.stop", right="daemon:manage", writes=True)
    async def stop(self, caller: Principal, *, when_idle: bool = False) -> None:
        """Stop a daemon that runs without JupyterLab. Running turns are interrupted, unless `when_idle`."""
        self._hosting.leave(when_idle)

    @operation("doctor", right="daemon:manage")
    async def doctor(self, caller: Principal) -> list[Check]:
        """Check the daemon, the Lab extension, git, each backend and each plugin, and give any fix."""
        await self._around.store.rows("SELECT count(*) FROM store.missions")
        detail = f"Timon Lab {__version__} at {self._hosting.url}, with the home {self._around.home.root}"
        return [
            Check(name="daemon", status="ok", detail=detail),
            await asyncio.to_thread(self._hosting.extension_check),
            await _git_check(),
            *await policy_checks(self._around),
            *await self._around.backends.checks(),
            *self._plugins.checks(),
        ]
