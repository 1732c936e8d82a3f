"""A kernel that Timon starts for a notebook that no tab has open."""

import asyncio
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager, NoSuchKernel
from jupyter_client.manager import AsyncKernelManager

from timon_lab.daemon.backends.contract import CliState
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.processes import agent_environment, end_processes
from timon_lab.daemon.core.waiting import set_within
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.launchers.sandbox import Sandbox
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import Disguise

from .cells import Place
from .outputs import Outputs

START_SECONDS = 60.0
PULSE_SECONDS = 0.25
DIED = "The kernel ended while it ran the cell, and its variables are lost. The next run starts a new one."


class Kernel:
    """It lives from its first run until it is ended, dies, or has been idle for `idle_seconds`."""

    def __init__(
        self,
        around: Surroundings,
        place: Place,
        name: str,
        folder: Path,
        idle_seconds: float,
        anonymous: bool = False,
        sandbox: Sandbox | None = None,
    ) -> None:
        """An `anonymous` one is given no token, whatever its language."""
        self._anonymous, self._sandbox = anonymous, sandbox
        self.name, self.users, self.used_at = name, 0, time.monotonic()
        self._around, self._place, self._idle_seconds = around, place, idle_seconds
        kernel_id = new_id()
        self._folder = folder / kernel_id
        # A mission's label comes first, so that whatever ends its processes ends this one too.
        self._label = f"{place.caller.mission_id or 'notebooks'}:{kernel_id}"
        self._manager = AsyncKernelManager(
            kernel_name=name,
            connection_file=str(self._folder / f"kernel-{kernel_id}.json"),
            # Otherwise any user of the machine can subscribe to its outputs.
            transport_encryption="auto",
        )
        self._client: AsyncKernelClient | None = None
        self._token = ""
        self._turns = asyncio.Lock()
        self._running: Outputs | None = None
        self._ending = asyncio.Event()
        self._starting = in_background(self._start())
        self.life = in_background(self._live())

    async def alive(self) -> bool:
        if self._ending.is_set() or not self._starting.done():
            return not self._ending.is_set()
        return self._starting.exception() is None and await self._manager.is_alive()

    def end(self) -> None:
        self._ending.set()

    async def run(self, source: str, disguise: Disguise, outputs: Outputs) -> bool:
        """Whether the code raised."""
        self.users += 1
        running = in_background(self._execute(source, disguise, outputs))
        try:
            either: list[asyncio.Future[Any]] = [running, self.life]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not running.done() or running.cancelled():
                raise TimonError("unavailable", DIED)
            return running.result()
        finally:
            running.cancel()
            self.users, self.used_at = self.users - 1, time.monotonic()

    async def interrupt(self, outputs: Outputs) -> bool:
        """False if the run with these outputs has not begun."""
        if self._running is not outputs:
            return False
        with suppress(RuntimeError):  # It has just died.
            await self._manager.interrupt_kernel()
        return True

    async def _execute(self, source: str, disguise: Disguise, outputs: Outputs) -> bool:
        client = await asyncio.shield(self._starting)
        async with self._turns:
            if self._token:
                outputs.secrets.append(self._token)
            else:
                await client.execute_interactive(
                    "", silent=True, user_expressions={"": disguise.put_on}, output_hook=lambda _: None
                )
            self._running = outputs
            try:
                reply = await client.execute_interactive(
                    source, allow_stdin=False, stop_on_error=False, output_hook=outputs.receive
                )
            finally:
                self._running = None
        return bool(reply["content"]["status"] != "ok")

    async def _start(self) -> AsyncKernelClient:
        around, path = self._around, self._place.path
        try:
            spec = await asyncio.to_thread(lambda: self._manager.kernel_spec)
        except (NoSuchKernel, ValueError):
            installed = ", ".join(await asyncio.to_thread(KernelSpecManager().find_kernel_specs))
            raise TimonError(
                "unavailable",
                f"The notebook's kernel {self.name!r} is not installed. "
                f"Install it, or open the notebook and choose one of: {installed}.",
            ) from None
        is_ipython = spec is not None and any("ipykernel" in word for word in spec.argv)
        if not is_ipython and not self._anonymous:
            # Only IPython can be told a token for each run.
            self._token = around.tokens.issue(self._place.caller)
        # With a URL and no token, code that outlives its run acts as nobody, not as the user.
        own = {"TIMON_URL": around.url, "TIMON_TOKEN": self._token, "JPY_SESSION_NAME": str(path)}
        if mission_id := self._place.caller.mission_id:
            own["TIMON_SCRATCH"] = str(around.home.scratch(mission_id))
        inherited = dict(os.environ)
        if (agent_id := self._place.caller.agent_id) and not self._anonymous:
            inherited |= (secrets := around.vault.environment(around.agents.with_id(agent_id)))
            # The kernel keeps its values, even if the vault lets go of them.
            masker.hide(self._label, secrets.values())
        self._folder.mkdir(parents=True)
        if self._sandbox and spec:
            await asyncio.to_thread(self._confine, self._sandbox, spec, is_ipython)
        log = self._folder / "log"
        try:
            with log.open("wb") as errors:
                await self._manager.start_kernel(
                    cwd="/" if self._sandbox else str(path.parent),
                    env=agent_environment(around.home, self._label, inherited) | own,
                    extra_arguments=["--HistoryManager.hist_file=:memory:"] if is_ipython else [],
                    stdout=DEVNULL,
                    stderr=errors,
                )
            self._client = client = self._manager.client()
            client.start_channels(stdin=False, hb=False, control=False)
            await client.wait_for_ready(START_SECONDS)
        except (RuntimeError, OSError) as error:
            reason = one_line(log.read_text(errors="replace")[-400:] or str(error), 400)
            raise TimonError(
                "unavailable",
                f"The kernel {self.name!r} did not start: {reason} Check it with `jupyter kernelspec list`.",
            ) from None
        return client

    def _confine(self, sandbox: Sandbox, spec: KernelSpec, is_ipython: bool) -> None:
        # As Jupyter does, which looks only at the first word.
        ours = ("python", "python3", f"python3.{sys.version_info.minor}")
        command = [sys.executable if spec.argv[0] in ours else spec.argv[0], *spec.argv[1:]]
        spec.argv = sandbox.wrap(command, CliState(shared=(self._folder,)), self._place.path.parent)
        if is_ipython:
            # A signal would reach bubblewrap, and end it.
            spec.interrupt_mode = "message"

    async def _live(self) -> None:
        while await self.alive() and (self.users or time.monotonic() - self.used_at < self._idle_seconds):
            await set_within(PULSE_SECONDS, self._ending)
        self.end()
        self._starting.cancel()
        await asyncio.wait([self._starting])
        self._around.tokens.revoke(self._token)
        await end_processes(self._around.home, self._label)
        masker.hide(self._label, ())
        if self._client:
            self._client.stop_channels()
        if self._manager.has_kernel:
            await self._manager.shutdown_kernel(now=True)
        shutil.rmtree(self._folder, ignore_errors=True)
