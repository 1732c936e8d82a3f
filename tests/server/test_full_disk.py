"""Starting where a home cannot be made yet."""

import asyncio
import errno
import logging
import os
from pathlib import Path
from types import SimpleNamespace

from tests.support.errors import refused
from timon_lab.home import Home
from timon_lab.hub import Hub
from timon_lab.server.hosting import DaemonHost


def test_a_lab_with_no_room_for_its_home_says_so_and_takes_it_once_there_is(tmp_path, monkeypatch):
    monkeypatch.setattr("timon_lab.server.hosting.LOOK_SECONDS", 0)
    monkeypatch.setattr("timon_lab.daemon.core.room.ROOM_MB", 1)
    app = SimpleNamespace(serverapp=SimpleNamespace(sock=None), launcher="lab", log=logging.getLogger())
    host, opening = DaemonHost(app, home := Home(tmp_path / "new" / "timon")), asyncio.Event()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    async def open_daemon():
        opening.set()
        await asyncio.Future()

    async def scenario():
        with monkeypatch.context() as disk, refused("unavailable", "could not start.*No space left"):
            disk.setattr(Path, "mkdir", full)
            host.start()
            await host.locate()
        await asyncio.wait_for(opening.wait(), 30)
        assert home.is_owned()
        await host.stop()

    monkeypatch.setattr(host, "_open", open_daemon)
    asyncio.run(scenario())


def test_a_hub_users_name_that_a_full_disk_left_empty_is_written_again(tmp_path, monkeypatch):
    (tmp_path / ".hub-user").touch()
    monkeypatch.setattr("timon_lab.home.this_hub", lambda: Hub("ada", "", ""))
    Home(tmp_path).create()
    monkeypatch.setattr("timon_lab.home.this_hub", lambda: Hub("bob", "", ""))
    with refused("conflict", "belongs to the JupyterHub user ada\\."):
        Home(tmp_path).create()
