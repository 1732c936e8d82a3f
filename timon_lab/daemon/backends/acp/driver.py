"""The driver for any program that speaks version 1 of the Agent Client Protocol."""

import asyncio
import shutil
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from timon_lab.daemon.core.imports import load
from timon_lab.model.backends import Backend, Model
from timon_lab.model.errors import TimonError

from ..contract import Host, Interrupted, Launch
from ..failures import crashed
from ..managed import Inspection
from ..npm import Package, with_node
from ..reading import ReadRules
from .profile import Profile

if TYPE_CHECKING:
    from .session import AcpSession

START_SECONDS = 90.0


class AcpDriver:
    def __init__(self, profile: Profile, start_seconds: float = START_SECONDS) -> None:
        self._profile = profile
        self._home = profile.home
        self._start_seconds = start_seconds
        self.builtin_models = list(profile.builtin_models)

    @property
    def sign_in_fix(self) -> str:
        return self._profile.sign_in_fix

    def describe(self) -> Backend:
        profile, installed = self._profile, self._command() is not None
        return Backend(
            name=profile.name,
            title=profile.title,
            description=profile.description,
            builtin=profile.builtin,
            command=None if profile.builtin or isinstance(profile.program, Package) else profile.program,
            installed=installed,
            installable=isinstance(profile.program, Package),
            fix=None if installed else self._install_fix,
            capabilities=profile.capabilities,
        )

    def read_rules(self, cwd: Path) -> ReadRules:
        # What a program that the user added asks about is not known.
        return ReadRules(free_in_folder=self._profile.builtin)

    async def install(self) -> None:
        if not isinstance(self._profile.program, Package):
            raise TimonError("invalid", f"Timon has nothing to install for {self._profile.name}.")
        await self._profile.program.install(self._home)

    async def open(self, launch: Launch, host: Host | None) -> "AcpSession":
        session = await self._spawn(launch, host)
        async with AsyncExitStack() as on_failure:
            on_failure.push_async_callback(session.close)
            try:
                async with asyncio.timeout(self._start_seconds):
                    await self._greet(session)
                    await session.begin()
            except TimeoutError:
                silence = f"{self._profile.title} did not start within {self._start_seconds:g} seconds."
                raise crashed(
                    f"{silence} Check that the command speaks ACP.", session.process.stderr
                ) from None
            on_failure.pop_all()
        return session

    async def inspect(self, launch: Launch) -> Inspection:
        session = await self._spawn(launch, None)
        sign_in: str | None = (
            "It opens a conversation. Only a model call can show that its credentials are valid."
        )
        try:
            await self._greet(session)
            await session.begin()
        except Interrupted as failure:
            if failure.reason != "not_signed_in":
                raise
            sign_in = None
        finally:
            await session.close()
        return Inspection(session.version or "unknown", sign_in)

    async def models(self, launch: Launch) -> list[Model]:
        session = await self.open(launch, None)
        try:
            return await session.models()
        finally:
            await session.close()

    @property
    def _install_fix(self) -> str:
        if isinstance(self._profile.program, Package):
            return f"Run `timon backend install {self._profile.name}`."
        return f"Put {self._profile.program[0]} back, or remove this backend and add it with its new path."

    def _command(self) -> list[str] | None:
        program = self._profile.program
        if isinstance(program, Package):
            found = program.locate(self._home)
            return [str(found)] if found else None
        return program if shutil.which(program[0]) else None

    async def _spawn(self, launch: Launch, host: Host | None) -> "AcpSession":
        profile, command = self._profile, self._command()
        if command is None:
            raise Interrupted("crashed", f"{profile.title} is not installed. {self._install_fix}")
        # Timon uses the library's connection and none of its hundreds of models.
        await load(".session", __package__, unused_models=True)
        from .session import AcpSession

        try:
            start = await asyncio.to_thread(profile.prepare, launch)
            if start.warning and host:
                host.notice(start.warning)
            environment = {**launch.environment, **start.environment}
            if isinstance(profile.program, Package):
                environment = with_node(environment)
            command = await asyncio.to_thread(launch.wrapped, [*command, *start.arguments], start.state)
            return await AcpSession.spawn(profile, launch, host, command, environment)
        except OSError as error:
            raise Interrupted("crashed", f"{profile.title} could not be started: {error}") from error

    async def _greet(self, session: "AcpSession") -> None:
        await session.initialize()
        package = self._profile.program
        if isinstance(package, Package) and not package.fits(session.version or ""):
            found = f"The {package.program} on PATH is version {session.version}"
            raise Interrupted("crashed", f"{found}, and Timon needs {package.version}. {self._install_fix}")
