"""Owning a home: taking its lock, opening the daemon, standing by for another owner, and leaving."""

import asyncio
import atexit
import gc
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, TYPE_CHECKING

from jupyter_core.paths import jupyter_path

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.imports import load
from timon_lab.daemon.core.principals import LOCAL_ACCOUNT
from timon_lab.daemon.core.room import LOOK_SECONDS, lacks_room, until_room
from timon_lab.home import HEADLESS, Address, Home, Launcher
from timon_lab.hub import this_hub
from timon_lab.model.errors import STOPPING, TimonError

from .relay import Call, Via, send
from .side_door import open_side_door

if TYPE_CHECKING:
    from timon_lab.daemon.wiring import Daemon
    from timon_lab.model.backends import Check

    from .app import TimonLab

POLL_SECONDS = 0.1
ACTIVITY_SECONDS = 1.0
ASKING_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 60.0
# On `::`, Tornado takes no IPv4 connection.
LOOPBACK_OF = {"": "127.0.0.1", "*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
# Whom each kind of server asks to leave.
DISPLACES: dict[Launcher, tuple[Launcher, ...]] = {
    "lab": ("auto", "headless"),
    "service": ("auto", "headless"),
    "jupyter": ("auto",),
    "headless": ("auto",),
    "auto": (),
}


def refuse_newer_home(home: Home) -> None:
    if home.database.exists():
        from timon_lab.daemon.store.formats import refuse_if_newer

        refuse_if_newer(home)


class DaemonHost:
    def __init__(self, app: "TimonLab", home: Home) -> None:
        assert app.serverapp is not None
        self._app, self._server, self._home = app, app.serverapp, home
        self._launcher: Launcher = app.launcher
        self._lock: IO[bytes] | None = None
        self._daemon: Daemon | None = None
        self._problem: str | None = None
        # Clear while this server is finding out whether the home is free, or opening it.
        self._settled = asyncio.Event()
        self._opening = asyncio.Lock()
        self._life: asyncio.Task[None] | None = None
        self._leaving = False
        self._calls, self._last_call = 0, time.monotonic()

    @cached_property
    def url(self) -> str:
        if this_hub() and self._server.client_ca:
            return open_side_door(self._server)
        ip = LOOPBACK_OF.get(self._server.ip, self._server.ip)
        scheme = "https" if self._server.certfile else "http"
        return f"{scheme}://{f'[{ip}]' if ':' in ip else ip}:{self._server.port}{self._server.base_url}"

    @property
    def root_dir(self) -> str:
        return str(self._server.root_dir)

    @property
    def busy(self) -> bool:
        return self._daemon is not None and self._daemon.busy

    def start(self) -> None:
        self._life = asyncio.create_task(self._live())

    async def stop(self) -> None:
        async with self._opening:
            if self._life is not None:
                self._life.cancel()
            daemon, self._daemon, self._problem = self._daemon, None, STOPPING
            try:
                if daemon is not None:
                    await daemon.close()
            except Exception:
                # Raising would keep Jupyter running. The next start marks what was not recorded.
                self._app.log.exception("Timon could not record all before it stopped")
            finally:
                if self._lock is not None:
                    self._home.withdraw_address()
                    self._lock.close()
                    self._lock = None

    async def locate(self) -> "Daemon | Address | None":
        """The daemon if it is here, else its owner's address, or None between two owners."""
        await self._settled.wait()
        if self._daemon is not None:
            return self._daemon
        if self._problem is not None:
            raise TimonError("unavailable", self._problem)
        if (owner := self._owner()) and owner.problem:
            raise TimonError("unavailable", f"{owner.problem} Then restart the server at {owner.url}.")
        return owner

    def _owner(self) -> Address | None:
        # After a crash the address stays behind, and its port may be anyone's.
        return self._home.read_address() if self._home.is_owned() else None

    @contextmanager
    def serving(self) -> Iterator[None]:
        self._calls += 1
        try:
            yield
        finally:
            self._calls, self._last_call = self._calls - 1, time.monotonic()

    def note_activity(self) -> None:
        """Jupyter reports the latest of these times to JupyterHub."""
        self._server.web_app.settings["last_activity_times"]["timon"] = now()

    def leave(self, when_idle: bool) -> None:
        if self._launcher not in HEADLESS:
            raise TimonError(
                "conflict", f"The daemon runs inside JupyterLab (process {os.getpid()}). Stop JupyterLab."
            )
        self._leaving = True
        if not when_idle:
            self._server.stop()

    def reopen(self) -> None:
        self._settled.clear()
        if self._life is not None:
            self._life.cancel()
        self._life = asyncio.create_task(self._live())

    def extension_check(self) -> "Check":
        from jupyterlab_server.config import get_federated_extensions, get_page_config

        from timon_lab.model.backends import Check

        name, folders = "Lab extension", jupyter_path("labextensions")
        if "timon-lab" not in get_federated_extensions(folders):
            fix = "Install Timon Lab again, in the environment that runs JupyterLab."
            return Check(name=name, status="failed", detail="JupyterLab does not find it.", fix=fix)
        if "timon-lab" in get_page_config(folders).get("disabledExtensions", ()):
            fix = "Run `jupyter labextension enable timon-lab`."
            return Check(name=name, status="failed", detail="It is disabled.", fix=fix)
        return Check(name=name, status="ok", detail="Installed and enabled.")

    async def _live(self) -> None:
        try:
            if self._server.sock:
                raise TimonError("unavailable", "Agents cannot reach a Unix socket. Start Jupyter on a port.")
            daemon = await self._open_given_room()
        except Exception as error:
            self._report(error)
            return
        finally:
            self._settled.set()
        await asyncio.gather(
            self._leave_when_due() if self._launcher in HEADLESS else self._report_activity(daemon),
            self._reopen_when_stuck(daemon),
        )

    def _report(self, error: Exception) -> None:
        self._problem = f"Timon could not start: {error}"
        self._app.log.error(self._problem, exc_info=not isinstance(error, TimonError | OSError))
        if self._launcher in HEADLESS:
            self._server.stop()
        elif self._lock is not None:
            # Announced without a daemon, so that clients are told the reason too.
            with suppress(OSError):
                self._home.announce(Address(self.url, "", os.getpid(), self._launcher, self._problem))

    async def _open_given_room(self) -> "Daemon":
        pause = LOOK_SECONDS
        while True:
            try:
                if self._lock is None:
                    await self._take_home()
                return await self._open()
            except Exception as error:
                if self._launcher in HEADLESS or not lacks_room(error):
                    raise
                self._report(error)
            self._settled.set()
            # Ever longer, since an upgrade's backup may need more room than is looked for.
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            await until_room(self._home.root)
            self._settled.clear()

    async def _reopen_when_stuck(self, daemon: "Daemon") -> None:
        while not daemon.missions.around.store.stuck:
            await asyncio.sleep(LOOK_SECONDS)
        await until_room(self._home.root)
        self.reopen()

    async def _take_home(self) -> None:
        # For a server without a browser, `headless` has looked.
        if self._launcher not in HEADLESS:
            await asyncio.to_thread(refuse_newer_home, self._home)
        self._home.create()
        # Another server may have taken it while this one waited for room.
        self._problem = None
        asked: Address | None = None
        while (lock := self._home.claim()) is None:
            self._settled.set()
            # A client's probe holds the lock for an instant, so a refusal alone does not mean an owner.
            if (owner := self._owner()) and owner != asked:
                asked = owner
                await self._approach(owner)
            await asyncio.sleep(POLL_SECONDS)
        self._lock = lock
        self._settled.clear()
        self._home.withdraw_address()

    async def _approach(self, owner: Address) -> None:
        owned = (
            f"The Timon home {self._home.root} belongs to the server at {owner.url} (process {owner.pid})."
        )
        if owner.launcher in DISPLACES[self._launcher]:
            self._app.log.info("%s Timon relays to it until no turn is running, and then takes over.", owned)
            await self._ask_to_leave(owner)
        elif self._launcher in ("auto", "headless"):
            raise TimonError("conflict", owned)
        else:
            self._app.log.info("%s Timon relays to it, and takes over when it stops.", owned)

    async def _ask_to_leave(self, owner: Address) -> None:
        import httpx2

        body = json.dumps({"when_idle": True}).encode()
        call = Call("timon/api/daemon/stop", body, Via(self.root_dir, LOCAL_ACCOUNT))
        with suppress(httpx2.TransportError, TimeoutError):
            async with asyncio.timeout(ASKING_SECONDS), send(owner, call):
                pass

    async def _open(self) -> "Daemon":
        if self._app.policy_problem:
            raise self._app.policy_problem
        async with self._opening:
            await self._close_for_reopening()
            # In a thread, so that Jupyter serves its first page meanwhile.
            await load("timon_lab.daemon.wiring", unused_models=True)
            # Otherwise Python spends a second on its way out, collecting what the libraries defined.
            atexit.register(gc.freeze)
            from timon_lab.daemon.store.history import QueryLimits
            from timon_lab.daemon.wiring import Daemon

            limits = QueryLimits(self._app.query_seconds, self._app.query_bytes)
            self._daemon = await Daemon.open(
                self._home, self, self._app.idle_process_seconds, limits, policy=self._app.policy
            )
            token = self._daemon.tokens.issue_for_home()
            self._home.announce(Address(self.url, token, os.getpid(), self._launcher))
            self._last_call, self._problem = time.monotonic(), None
            self._app.log.info("Timon is ready, with the home %s", self._home.root)
            return self._daemon

    async def _close_for_reopening(self) -> None:
        if (daemon := self._daemon) is not None:
            from timon_lab.model.events import ChangedEvent

            self._daemon = None
            try:
                await daemon.close()
            except TimonError as error:
                # None of it was acknowledged, and opening marks the turns that were cut off.
                self._app.log.warning("Timon could not record all before it opened its home again: %s", error)
            # Wakes those who listen to it. The new daemon then tells them to start afresh.
            daemon.missions.around.events.publish(ChangedEvent(topic="backups"))

    async def _report_activity(self, daemon: "Daemon") -> None:
        from timon_lab.daemon.wiring.activity import is_active, on_activity

        on_activity(daemon, self.note_activity)
        while True:
            if is_active(daemon):
                self.note_activity()
            await asyncio.sleep(ACTIVITY_SECONDS)

    async def _leave_when_due(self) -> None:
        while self.busy or not (self._leaving or self._unused()):
            if self.busy:
                self._last_call = time.monotonic()
            await asyncio.sleep(POLL_SECONDS)
        if self._daemon is not None:
            self._daemon.missions.refuse_new_work()
            await self._daemon.automations.stop()
            await self._daemon.workflows.close()
            await self._daemon.kanban.dispatcher.close()
        self._server.stop()

    def _unused(self) -> bool:
        if (daemon := self._daemon) is not None and any(
            part.has_work_ahead
            for part in (daemon.kanban.dispatcher, daemon.workflows, daemon.automations, daemon.plugins)
        ):
            return False
        quiet = time.monotonic() - self._last_call
        return self._launcher == "auto" and self._calls == 0 and quiet > self._app.idle_daemon_seconds
