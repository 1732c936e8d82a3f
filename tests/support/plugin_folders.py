"""Plugins as folders and packages, and a daemon in this process to install them in."""

import asyncio
import json
import os
import textwrap
import threading
from types import SimpleNamespace

from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home

PING = "@ctx.route\nasync def ping():\n    return 'pong'\n"


def write_plugin(folder, setup="pass", *, id=None, top="", permissions=(), manifest="", files=None):
    """`setup` is the body of its `setup(ctx)`, and `top` runs at import."""
    body = textwrap.indent(textwrap.dedent(setup), "    ")
    head = f'id = "{id or folder.name}"\napi_version = 10\npermissions = {json.dumps(list(permissions))}\n'
    written = {
        "timon-plugin.toml": head + textwrap.dedent(manifest),
        "host.py": f"import asyncio, sys\n{textwrap.dedent(top)}\nasync def setup(ctx):\n{body}\n",
        **(files or {}),
    }
    for name, text in written.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


class Barrier:
    """`code` blocks a thread until `release`."""

    def __init__(self, folder):
        os.mkfifo(path := folder / f"barrier-{len(list(folder.glob('barrier-*')))}")
        self.path, self.code, self._held = path, f"open({str(path)!r}, 'rb', buffering=0).read(1)", None

    def reached(self):
        self._held = self.path.open("wb")

    def release(self):
        if self._held is None:
            self.reached()
        self._held.close()
        self._held = None


class Hosted:
    def __init__(self, folder, loop):
        self.folder, self.run, self.home = folder, loop.run, Home(folder / "timon")
        self.home.create()
        self.daemon, self.policy = None, TimonPolicy()
        self.open()

    def __call__(self, operation, /, **arguments):
        return self.run(self.dispatch(operation, **arguments))

    def dispatch(self, operation, /, **arguments):
        return self.daemon.dispatcher.dispatch(Principal.user(), operation, arguments)

    def open(self):
        async def without_its_dispatcher():
            hosting = SimpleNamespace(url="http://127.0.0.1:1/", root_dir=str(self.folder))
            daemon = await Daemon.open(self.home, hosting, 600, QueryLimits(30, 10**8), policy=self.policy)
            await daemon.kanban.dispatcher.close()
            return daemon

        self.daemon = self.run(without_its_dispatcher())

    def close(self):
        self.run(self.daemon.close())

    def restart(self):
        self.close()
        self.open()

    def install(self, setup="pass", *, id="probe", permissions=(), **parts):
        folder = write_plugin(self.folder / id, setup, permissions=permissions, **parts)
        return self("plugin.install", folder=str(folder), grant=list(permissions))

    def call(self, route, id="probe", **arguments):
        return self("plugin.call", id=id, route=route, arguments=arguments).value

    def until(self, condition, operation="plugin.get", **arguments):
        """The operation's result, read again after each event until it meets the condition."""

        async def wait():
            events = self.daemon.missions.around.events
            while True:
                cursor = events.cursor
                if condition(result := await self.dispatch(operation, **arguments)):
                    return result
                assert (await events.read(cursor, lambda _: True, 60)).events, result

        return self.run(asyncio.wait_for(wait(), 120))

    def in_state(self, state, id="probe"):
        return self.until(lambda plugin: plugin.state == state, id=id)

    def notified(self, title):
        found = self.until(lambda told: any(title in each.title for each in told), "notification.list")
        return next(each for each in found if title in each.title)


def threads_of(plugin):
    return [each for each in threading.enumerate() if each.name == f"plugin:{plugin}"]
