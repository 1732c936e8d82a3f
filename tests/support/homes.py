"""Homes whose daemon runs in the test's own process, with no server. Agents have none of Timon's tools."""

import asyncio
import json
import sysconfig
from types import SimpleNamespace

import pytest

from tests.support.puppets import PUPPET
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home


class OpenHome:
    def __init__(self, root, loop, **policy):
        self.home, self.run, self.daemon = Home(root), loop.run, None
        self.policy = TimonPolicy(**policy)
        self.home.create()

    def __call__(self, operation, /, caller=None, **arguments):
        return self.run(self.daemon.dispatcher.dispatch(caller or Principal.user(), operation, arguments))

    def open(self):
        hosting = SimpleNamespace(url="http://127.0.0.1:1/", root_dir=str(self.home.root.parent))
        self.daemon = self.run(Daemon.open(self.home, hosting, 600, QueryLimits(), policy=self.policy))
        return self

    def close(self):
        if daemon := self.daemon:
            self.daemon = None
            self.run(daemon.close())

    def reopen(self):
        self.close()
        return self.open()

    def hire(self, name="worker", **settings):
        if "puppet" not in [each.name for each in self("backend.list")]:
            self("backend.add", name="puppet", command=PUPPET)
        folder = str(self.home.root.parent)
        return self("agent.create", **{"name": name, "cwd": folder, "backend": "puppet", **settings})

    def spawn(self, *steps, agent="worker", **options):
        return self("mission.spawn", agent=agent, prompt=json.dumps(steps), **options)

    def finish(self, mission):
        return self("mission.wait", mission_id=mission.id, turn=mission.turn, timeout=50)

    def rows(self, query):
        return self("history.query", query=query).rows


@pytest.fixture
def open_home(tmp_path, monkeypatch):
    """Opens the home of this name in the test's folder, under this policy."""
    monkeypatch.setenv("PATH", f"{sysconfig.get_path('scripts')}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(tmp_path))
    made = []

    def open_one(name="timon", **policy):
        made.append(OpenHome(tmp_path / name, loop, **policy))
        return made[-1].open()

    with asyncio.Runner() as loop:
        yield open_one
        for each in made:
            each.close()
    masker.hide("vault", [])


def files_of(folder):
    return {
        str(each.relative_to(folder)): str(each.readlink()) if each.is_symlink() else each.read_bytes()
        for each in folder.rglob("*")
        if each.is_symlink() or each.is_file()
    }
