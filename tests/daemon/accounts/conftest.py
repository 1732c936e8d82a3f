import asyncio
import sysconfig
from types import SimpleNamespace

import pytest

from tests.support.accounts import account_on
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.visitors import Visitor
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home

POLICY = {"group_rights": {"data": "developer"}, "account_rights": {"ops": ["viewer", "history:read"]}}


class TeamDaemon:
    """A daemon in this process, called by account. Its tasks are never started."""

    def __init__(self, folder, loop):
        self.folder, self.run, self.home = folder, loop.run, Home(folder / "timon")
        self.home.create()
        self.open()
        self("user", "agent.create", name="worker", cwd=str(folder), backend="demo")

    def __call__(self, account, operation, /, **arguments):
        caller = self.daemon.accounts.principal(account) if isinstance(account, str) else account
        return self.run(self.daemon.dispatcher.dispatch(caller, operation, arguments))

    def open(self):
        hosting = SimpleNamespace(url="http://127.0.0.1:1/", root_dir=str(self.folder))
        self.daemon = self.run(
            Daemon.open(self.home, hosting, 600, QueryLimits(), policy=TimonPolicy(**POLICY))
        )
        self.run(self.daemon.kanban.dispatcher.close())

    def close(self):
        self.run(self.daemon.close())

    def visit(self, name, *groups, admin=False):
        async def come():
            return self.daemon.accounts.visit(Visitor(name, groups, admin))

        return self.run(come())

    def grant(self, name, bundle, *rights):
        self("user", "account.grant", name=name, bundle=bundle, rights=list(rights))


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """Each test of a module brings accounts and names of its own."""
    folder = tmp_path_factory.mktemp("team")
    with pytest.MonkeyPatch.context() as patch, asyncio.Runner() as loop:
        patch.setenv("PATH", sysconfig.get_path("scripts"))
        patch.setenv("HOME", str(folder))
        yield (made := TeamDaemon(folder, loop))
        made.close()
    masker.hide("vault", [])


@pytest.fixture
def join(server, lab):
    """Makes accounts on the shared server, and removes them afterwards."""
    names = []

    def make(bundle, *rights):
        name, token, client = account_on(server, bundle, *rights)
        names.append(name)
        return SimpleNamespace(name=name, token=token, lab=client)

    yield make
    for name in set(names) & {each.name for each in lab.accounts.list()}:
        lab.accounts.remove(name)
