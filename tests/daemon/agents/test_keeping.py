"""What lasts over a restart, an upgrade and the passing of time, in a daemon opened in this process."""

import asyncio
import json
from contextlib import contextmanager
from types import SimpleNamespace

import duckdb
import pytest

from timon_lab.daemon.agents.shipped_roles import SHIPPED
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.store.migrations import MIGRATIONS, migrate
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@contextmanager
def opened(home):
    with asyncio.Runner() as runner:
        daemon = runner.run(
            Daemon.open(
                home, SimpleNamespace(url="http://127.0.0.1/", root_dir=str(home.root)), 60, QueryLimits()
            )
        )
        try:
            yield lambda name, /, **given: runner.run(
                daemon.dispatcher.dispatch(Principal.user(), name, given)
            )
        finally:
            runner.run(daemon.close())


def test_a_restart_keeps_the_organisation_upgrades_roles_and_empties_old_trash(home, tmp_path, monkeypatch):
    with opened(home) as call:
        for name in ("lead", "report", "old", "recent"):
            call("agent.create", name=name, cwd=str(tmp_path), backend="demo")
        call("agent.update", name="report", reports_to="lead")
        call("agent.orchestration.set", agent="lead", agents=["report", "old"])
        call("project.create", name="Shop", folder=str(tmp_path), pinned={"coder": "report"})
        call("role.put", name="coder", colour="#123456")
        call("role.put", name="merger", prompt="Mine")
        call("agent.rename", name="report", new_name="renamed")
        call("agent.trash.configure", days=10)
        for name in ("old", "recent"):
            call("agent.delete", name=name)
        before = call("agent.list"), call("project.list")
    with duckdb.connect(home.database) as connection:
        connection.execute(
            "UPDATE store.trash SET since = since - to_days(if(a.name = 'old', 11, 9))"
            " FROM store.agents a WHERE a.id = agent_id"
        )
    for name in ("coder", "merger"):
        monkeypatch.setitem(SHIPPED, name, SHIPPED[name].model_copy(update={"prompt": "Upgraded"}))
    with opened(home) as call:
        assert [path.name.split("-")[0] for path in home.trash.iterdir()] == ["recent"]
        assert [each.name for each in call("agent.trash.list")] == ["recent"]
        assert (call("agent.list"), call("project.list")) == before
        coder, merger = (call("role.get", name=name) for name in ("coder", "merger"))
        assert (coder.prompt, coder.colour, coder.modified) == ("Upgraded", "#123456", False)
        assert (merger.prompt, merger.modified) == ("Mine", True)


def test_an_earlier_homes_agents_get_a_history_and_its_trash_its_full_time(home, tmp_path):
    home.database.parent.mkdir(parents=True)
    settings = {"cwd": str(tmp_path), "backend": "demo", "model": "first", "reports_to": None}
    settings |= {"description": "", "role": None, "project": None}
    with duckdb.connect(home.database) as connection:
        migrate(connection, MIGRATIONS[:3])
        for name, deleted_at, folder in [
            ("kept", None, "agents/kept"),
            ("gone", "2020-01-01", "trash/gone-gone"),
        ]:
            row = [name, name, json.dumps(settings | {"folder": name}), deleted_at]
            connection.execute("INSERT INTO store.agents VALUES (?, ?, 'user', ?, '2019-01-01', ?)", row)
            (home.root / folder).mkdir(parents=True)
            (home.root / folder / "system-prompt.md").write_text(f"I am {name}")
    with opened(home) as call:
        call("agent.update", name="kept", model="second", prompt="Rewritten")
        assert call("agent.history.list", agent="kept")[0].summary == "model: first → second"
        assert (
            call("agent.doc.version.get", agent="kept", file="system-prompt.md", version=1).text
            == "I am kept"
        )
        assert [each.name for each in call("agent.trash.list")] == ["gone"]
        call("agent.trash.restore", agent="gone")
        assert call("agent.doc.get", agent="gone", file="system-prompt.md").text == "I am gone"
