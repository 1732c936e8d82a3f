import asyncio
import sysconfig
from types import SimpleNamespace

import pytest

from tests.support.puppets import steps
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import LOCAL_ACCOUNT
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home
from timon_lab.model.errors import TimonError


class Governed:
    """A daemon in this process, called by its superadmin."""

    def __init__(self, folder, loop):
        self.folder, self.run, self.home, self.daemon = folder, loop.run, Home(folder / "timon"), None
        self.home.create()

    def __call__(self, operation, /, **arguments):
        caller = self.daemon.accounts.principal(LOCAL_ACCOUNT)
        return self.run(self.daemon.dispatcher.dispatch(caller, operation, arguments))

    def restart(self, **policy):
        self.close()
        hosting = SimpleNamespace(url="http://127.0.0.1:1/", root_dir=str(self.folder))
        opening = Daemon.open(self.home, hosting, 600, QueryLimits(30, 10**8), policy=TimonPolicy(**policy))
        self.daemon = self.run(opening)

    def close(self):
        if self.daemon:
            self.run(self.daemon.close())
        self.daemon = None

    def refusal(self, operation, /, **arguments):
        with pytest.raises(TimonError) as refused:
            self(operation, **arguments)
        return refused.value.message

    def spawn(self, agent, *each, **options):
        return self("mission.spawn", agent=agent, prompt=steps(*each), **options)

    def outcome(self, mission):
        return self("mission.wait", mission_id=mission.id, timeout=50)


@pytest.fixture
def governed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    with asyncio.Runner() as loop:
        yield (made := Governed(tmp_path, loop))
        made.close()
    masker.hide("vault", [])
