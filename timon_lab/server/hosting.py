"""Owning a home: taking its lock, opening the daemon, standing by for another owner, and leaving."""

import asyncio
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, TYPE_CHECKING

from jupyter_core.paths import jupyter_path
from tornado.httpclient import AsyncHTTPClient, HTTPClientError

from timon_lab.daemon.core.principals import Principal
from timon_lab.home import HEADLESS, Address, Home, Launcher
from timon_lab.model.backends import Check
from timon_lab.model.errors import TimonError

if TYPE_CHECKING:
    from timon_lab.daemon.wiring import Daemon

    from .app import TimonLab

POLL_SECONDS = 0.1
HANDOVER_SECONDS = 5.0
# Whom each kind of server asks to leave.
DISPLACES: dict[Launcher, tuple[Launcher, ...]] = {
    "lab": ("auto", "headless"),
    "service": ("auto", "headless"),
    "jupyter": ("auto",),
    "headless": ("auto",),
    "auto": (),
}


class DaemonHost:
    def __init__(self, app: "TimonLab", home: Home) -> None:
        assert app.serverapp is not None
        self._app, self._server, self._home = app, app.serverapp, home
        self._launcher: Launcher = app.launcher
        self._lock: IO[bytes] | None = None
        self._daemon: Daemon | None = None
        self._problem = "Timon is starting."
        self._settled = asyncio.Event()
        self._opening = asyncio.Lock()
        self._life: asyncio.Task[None] | None = None
        self._leaving = False
        self._calls, self._last_call = 0, time.monotonic()

    @property
    def url(self) -> str:
        ip = "127.0.0.1" if self._server.ip in ("", "*", "0.0.0.0", "::") else self._server.ip
        scheme = "https" if self._server.certfile else "http"
        return f"{scheme}://{f'[{ip}]' if ':' in ip else ip}:{self._server.port}{self._server.base_url}"

    @property
    def root_dir(self) -> str:
        return str(self._server.root_dir)

    @property
    def busy(self) -> bool:
        return self._daemon is not None and self._daemon.missions.running_turns > 0

    def start(self) -> None:
        self._life = asyncio.create_task(self._live())

    async def stop(self) -> None:
        async with self._opening:
            if self._life is not None:
                self._life.cancel()
            daemon, self._daemon, self._problem = self._daemon, None, "The daemon is stopping."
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

    async def daemon(self) -> "Daemon":
        """Raises with the reason if there is none."""
        await self._settled.wait()
        if self._daemon is None:
            raise TimonError("unavailable", self._problem)
        return self._daemon

    @contextmanager
    def serving(self) -> Iterator[None]:
        self._calls += 1
        try:
            yield
        finally:
            self._calls, self._last_call = self._calls - 1, time.monotonic()

    def leave(self, when_idle: bool) -> None:
        if self._launcher not in HEADLESS:
            raise TimonError(
                "conflict", f"The daemon runs inside JupyterLab (process {os.getpid()}). Stop JupyterLab."
            )
        self._leaving = True
        if not when_idle:
            self._server.stop()

    def extension_check(self) -> Check:
        from jupyterlab_server.config import get_federated_extensions, get_page_config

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
            self._home.create()
            await self._wait_for_home()
            await self._open()
        except Exception as error:
            self._problem = f"Timon could not start: {error}"
            self._app.log.error(self._problem, exc_info=not isinstance(error, TimonError | OSError))
            if self._launcher in HEADLESS:
                self._server.stop()
            elif self._lock is not None:
                # Announced without a daemon, so that clients are told the reason too.
                with suppress(OSError):
                    self._home.announce(Address(self.url, "", os.getpid(), self._launcher, self._problem))
            return
        finally:
            self._settled.set()
        if self._launcher in HEADLESS:
            await self._leave_when_due()

    async def _wait_for_home(self) -> None:
        asked: Address | None = None
        patience = time.monotonic() + HANDOVER_SECONDS
        while (lock := self._home.claim()) is None:
            # A client's probe holds the lock for an instant, so a refusal alone does not mean an owner.
            if (owner := self._home.read_address()) and owner != asked and self._home.is_owned():
                asked = owner
                await self._approach(owner)
            if time.monotonic() > patience:
                self._settled.set()
            await asyncio.sleep(POLL_SECONDS)
        self._lock = lock
        self._settled.clear()
        self._home.withdraw_address()

    async def _approach(self, owner: Address) -> None:
        owned = (
            f"The Timon home {self._home.root} belongs to the server at {owner.url} (process {owner.pid})."
        )
        if owner.launcher in DISPLACES[self._launcher]:
            self._problem = f"{owned} It hands over as soon as no turn is running."
            with suppress(HTTPClientError, OSError):
                await AsyncHTTPClient().fetch(
                    f"{owner.url}timon/api/daemon/stop",
                    method="POST",
                    headers={"Authorization": f"Bearer {owner.token}"},
                    body=json.dumps({"when_idle": True}),
                )
        elif self._launcher in ("auto", "headless"):
            raise TimonError("conflict", owned)
        else:
            how = "run `timon daemon stop`" if owner.launcher in HEADLESS else "stop it"
            self._problem = f"{owned} Use that one, or {how} and this one takes over."
            self._settled.set()
        self._app.log.warning(self._problem)

    async def _open(self) -> None:
        async with self._opening:
            # In a thread, so that Jupyter serves its first page meanwhile.
            await asyncio.to_thread(import_module, "timon_lab.daemon.wiring")
            from timon_lab.daemon.store.history import QueryLimits
            from timon_lab.daemon.wiring import Daemon

            limits = QueryLimits(self._app.query_seconds, self._app.query_bytes)
            self._daemon = await Daemon.open(self._home, self, self._app.idle_process_seconds, limits)
            token = self._daemon.tokens.issue(Principal.user())
            self._home.announce(Address(self.url, token, os.getpid(), self._launcher))
            self._last_call = time.monotonic()
            self._app.log.info("Timon is ready, with the home %s", self._home.root)

    async def _leave_when_due(self) -> None:
        while self.busy or not (self._leaving or self._unused()):
            if self.busy:
                self._last_call = time.monotonic()
            await asyncio.sleep(POLL_SECONDS)
        if self._daemon is not None:
            self._daemon.missions.refuse_new_work()
        self._server.stop()

    def _unused(self) -> bool:
        quiet = time.monotonic() - self._last_call
        return self._launcher == "auto" and self._calls == 0 and quiet > self._app.idle_daemon_seconds
