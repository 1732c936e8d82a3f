"""A daemon in this process with installed plugins whose `ctx` a test can call, in a request or in a job."""

import asyncio
import queue
import sysconfig
import threading
import uuid
from concurrent.futures import Future
from contextlib import contextmanager
from functools import reduce
from types import SimpleNamespace

import pytest

from tests.support.plugin_folders import write_plugin
from timon_lab.api.blocking import Api
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home

PATIENCE = 30
ERRANDS = {}
HOST = """
import asyncio

from tests.support.probe import ERRANDS


async def setup(ctx):
    jobs = asyncio.Queue()

    async def work():
        while True:
            await (await jobs.get())(ctx)

    ctx.on_stop(asyncio.create_task(work()).cancel)

    @ctx.route
    async def request(key: str):
        await ERRANDS.pop(key)(ctx)

    @ctx.route
    async def job(key: str):
        jobs.put_nowait(ERRANDS.pop(key))
"""


def unique(start="x"):
    return f"{start}-{uuid.uuid4().hex[:8]}"


class Ctx:
    """`ctx.agents.get("a")` here is `await ctx.agents.get("a")` inside the plugin."""

    def __init__(self, run, path=()):
        self.inside, self._path = run, path

    def __getattr__(self, name):
        return Ctx(self.inside, (*self._path, name))

    def __call__(self, *args, **kwargs):
        return self.inside(lambda ctx: reduce(getattr, self._path, ctx)(*args, **kwargs))


class Scene:
    """`user` is the superadmin, who installs. `ann` has every right, and is no superadmin."""

    def __init__(self, folder):
        self.folder, self.home, self.policy = folder, Home(folder / "timon"), TimonPolicy()
        self._loop, self._manifests = asyncio.new_event_loop(), {}
        self._thread = threading.Thread(target=self._loop.run_forever)
        self.lab, self.ann = self.client("user"), self.client("ann")

    def wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(PATIENCE)

    def open(self):
        async def with_no_task_started():
            hosting = SimpleNamespace(url="http://127.0.0.1:1/", root_dir=str(self.folder))
            daemon = await Daemon.open(self.home, hosting, 600, QueryLimits(30, 10**8), policy=self.policy)
            await daemon.kanban.dispatcher.close()
            return daemon

        self.daemon = self.wait(with_no_task_started())

    def restart(self):
        self.wait(self.daemon.close())
        self.open()

    @contextmanager
    def running(self):
        self.home.create()
        self._thread.start()
        try:
            self.open()
            self.lab.accounts.grant("ann", "admin")
            self.lab.notifications.configure(wake_main=False)
            yield self
            self.wait(self.daemon.close())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def client(self, caller):
        """For an account's name, or a function that gives the principal."""

        def call(operation, arguments):
            dispatcher = self.daemon.dispatcher
            principal = self.daemon.accounts.principal(caller) if isinstance(caller, str) else caller()
            result = self.wait(dispatcher.dispatch(principal, operation, arguments))
            return dispatcher.find(operation).result.dump_json(result)

        return Api(call)

    def install(self, plugin, permissions=tuple(PERMISSIONS), by="user", host=HOST):
        if self._manifests.get(plugin) != (permissions, by):
            source = write_plugin(self.folder / plugin, permissions=permissions, files={"host.py": host})
            assert self.client(by).plugins.install(source, grant=list(permissions)).state == "running"
            self._manifests[plugin] = permissions, by

    def ctx(self, who, plugin="probe", **manifest):
        """`who` is "job", or the account of a request. The plugin has that manifest whenever this is used."""

        def run(work):
            outcome = Future()

            async def errand(ctx):
                try:
                    result = work(ctx)
                    outcome.set_result(await result if asyncio.iscoroutine(result) else result)
                except Exception as error:
                    outcome.set_exception(error)

            self.install(plugin, **manifest)
            ERRANDS[key := unique()] = errand
            route, account = ("job", "user") if who == "job" else ("request", who)
            self.client(account).plugins.call(plugin, route, {"key": key})
            return outcome.result(PATIENCE)

        return Ctx(run)

    def listen(self, *events, plugin, then=None):
        """The queue of what a new plugin hears. With `then`, of what that returns for each event."""
        heard = queue.Queue()

        def subscribe(ctx):
            async def listener(event):
                heard.put(await then(ctx, event) if then else event)

            for name in events:
                ctx.events.on(name, listener)

        self.ctx("job", plugin).inside(subscribe)
        return heard


@contextmanager
def staged(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"))
        patch.setenv("HOME", str(folder))
        with Scene(folder).running() as scene:
            yield scene
    masker.hide("vault", [])
