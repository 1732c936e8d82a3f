import asyncio
import sysconfig
import uuid
from datetime import datetime
from types import SimpleNamespace

import pytest

from tests.support.homes import open_home  # noqa: F401
from tests.support.puppets import quiet_main
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home


class Clocked:
    """A daemon in this process, whose clock the test sets. Its tasks are never started."""

    def __init__(self, folder, loop):
        self.folder, self.run, self.home = folder, loop.run, Home(folder / "timon")
        self.time = datetime.fromisoformat("2027-01-01T00:00Z")
        self.home.create()
        self.open()
        self("agent.create", name="worker", cwd=str(folder), backend="demo")

    def __call__(self, operation, /, **arguments):
        return self.run(self.daemon.dispatcher.dispatch(Principal.user(), operation, arguments))

    def open(self):
        async def without_its_dispatcher():
            hosting = SimpleNamespace(url="http://127.0.0.1:1/", root_dir=str(self.folder))
            daemon = await Daemon.open(self.home, hosting, 600, QueryLimits(30, 10**8), lambda: self.time)
            await daemon.kanban.dispatcher.close()
            return daemon

        self.daemon = self.run(without_its_dispatcher())

    def close(self):
        self.run(self.daemon.close())

    def settle(self):
        async def until_still(automations):
            await automations.scheduler.start_due()
            while True:
                await self.daemon.kanban.board.commit()
                await automations.happenings.settle()
                if not (
                    drivers := [it for runs in automations.runner.active.values() for it in runs.values()]
                ):
                    return
                await asyncio.gather(*drivers)

        self.run(until_still(self.daemon.automations))

    def at(self, time):
        self.time = datetime.fromisoformat(time) if isinstance(time, str) else time
        self.settle()

    def end_tasks(self, status="done", **fields):
        async def end(board):
            for task in list(board.open.values()):
                (
                    board.change(task, status=status, **fields)
                    if status == "blocked"
                    else board.end(task, status)
                )

        self.run(end(self.daemon.kanban.board))
        self.settle()


@pytest.fixture
def clocked(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    monkeypatch.setenv("HOME", str(tmp_path))
    with asyncio.Runner() as loop:
        yield (made := Clocked(tmp_path, loop))
        made.close()
    masker.hide("vault", [])


@pytest.fixture
def name(lab):
    """One that nothing else on the shared server has. Routines and triggers with it are removed."""
    quiet_main(lab)
    yield (made := f"t{uuid.uuid4().hex[:8]}")
    for listed, remove in (
        (lab.triggers.list, lab.triggers.remove),
        (lab.routines.list, lab.routines.delete),
    ):
        for each in listed():
            if each.name.startswith(made):
                remove(each.id)
