import asyncio
import json
from pathlib import Path

import pandas
import pyarrow.compute
import pyarrow.parquet
import pytest

from tests.daemon.store.test_database import with_store
from tests.server.test_mcp import token_of
from tests.support.errors import refused
from tests.support.puppets import call, shell, steps
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store import export
from timon_lab.daemon.store.history import HistoryOperations, QueryLimits
from timon_lab.daemon.store.views import VIEWS

FILES = sorted(f"{view.name}.parquet" for view in VIEWS)
OF_MISSIONS = {"missions", "turns", "messages", "tool_calls", "approvals"}
OF_MISSIONS |= {"injections", "skill_reads", "skill_stats"}
MISSION = """
    INSERT INTO store.agents VALUES ('a', 'ada', 'user', '{}', now(), NULL);
    INSERT INTO store.missions BY NAME SELECT 'm' AS id, 'a' AS agent_id, '' AS title, 'closed' AS state,
        'demo' AS backend, '/' AS cwd, 'ask' AS permission_mode, 'user' AS owner, 'user' AS started_by,
        'api' AS origin, now() AS started_at, now() AS updated_at, 1 AS turn, 0 AS open_requests
"""
MESSAGES = """
    INSERT INTO store.parts BY NAME SELECT 'm' AS mission_id, range AS seq, 1 AS turn, 'text' AS kind,
        now() AS "at", repeat(md5(range::TEXT), 64) AS text, '{}' AS data FROM range(?)
"""


def exporting(store, folder):
    no_room = QueryLimits(seconds=0, result_bytes=1)
    return HistoryOperations(store, no_room).export(Principal.user(), str(folder))


def after_each_view(monkeypatch, action):
    write = export._write

    def write_and_act(*arguments):
        rows = write(*arguments)
        action()
        return rows

    monkeypatch.setattr(export, "_write", write_and_act)


def test_each_view_is_written_with_its_rows_types_and_comments(lab, agent, tmp_path, monkeypatch):
    lab.skills.create("exported")
    lab.skills.attach("exported", scope="agent", target=agent.name)
    agent.run(
        steps({"say": "é\n"}, shell("make"), call("skill_get", id="exported")), on_request=lambda _: "allow"
    )
    lab.skills.delete("exported")
    monkeypatch.chdir(tmp_path)
    for view, written in zip(VIEWS, lab.history.export("new/out"), strict=True):
        assert written.path == str(tmp_path / f"new/out/{view.name}.parquet")
        table = pyarrow.parquet.read_table(written.path)
        comments = [field.metadata[b"comment"].decode() for field in table.schema]
        assert comments == [column.comment for column in view.columns] and table.num_rows == written.rows
        if view.name not in OF_MISSIONS:
            continue
        order = next(name for name in ("seq", "number", "agent") if name in table.column_names)
        live = lab.history.arrow(f"from {view.name} where agent = ? order by {order}", [agent.name])
        own = table.filter(pyarrow.compute.field("agent") == agent.name).sort_by(order)
        assert own.num_rows > 0 and own.equals(pyarrow.ipc.open_stream(live).read_all())


def test_the_command_replaces_earlier_files_and_touches_no_other(server, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    (earlier := tmp_path / "turns.parquet").write_text("earlier")
    earlier.chmod(0o600)
    with earlier.open() as reader:
        written = json.loads(server.cli("history", "export", ".", "--json", cwd=tmp_path).stdout)
        assert reader.read() == "earlier"
    assert sorted(Path(each["path"]).name for each in written) == FILES
    assert sorted(each.name for each in tmp_path.iterdir()) == sorted([*FILES, "mine.txt"])
    assert ("turn" in pandas.read_parquet(earlier), earlier.stat().st_mode & 0o777) == (True, 0o600)


def test_a_bad_folder_an_agent_and_a_get_are_refused_and_nothing_is_written(server, lab, agent, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "turns.parquet").mkdir()
    for folder in ("file", "file/below"):
        with refused("invalid", "Name a folder"):
            lab.history.export(tmp_path / folder)
    with refused("conflict", "is a folder"):
        lab.history.export(tmp_path)
    route, fresh = "timon/api/history/export", str(tmp_path / "fresh")
    wrong = ("relative", "/a\0", str(tmp_path / ("a" * 300)))
    assert [server.request(route, {"folder": each})[0] for each in wrong] == [400, 400, 400]
    assert server.request(route, {"folder": fresh}, token=token_of(agent))[0] == 403
    assert server.request(f"{route}?folder={fresh}")[0] == 405
    assert sorted(each.name for each in tmp_path.iterdir()) == ["file", "turns.parquet"]


def test_what_is_committed_during_an_export_is_in_none_of_its_files(tmp_path, monkeypatch):
    async def scenario(store):
        await store.execute(MISSION)
        await store.execute(MESSAGES, [2])
        loop = asyncio.get_running_loop()
        after_each_view(
            monkeypatch, lambda: asyncio.run_coroutine_threadsafe(store.execute(MESSAGES, [1]), loop).result()
        )
        return await exporting(store, tmp_path / "out"), await store.rows("FROM messages")

    written, now = with_store(tmp_path / "timon.duckdb", scenario)
    assert ({each.view: each.rows for each in written}["messages"], len(now)) == (2, 2 + len(VIEWS))


def test_an_export_that_fails_leaves_the_earlier_one_whole(tmp_path, monkeypatch):
    folder, room = tmp_path / "out", iter(range(2))

    def fill_the_disk():
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    async def scenario(store):
        await exporting(store, folder)
        before = {each.name: each.read_bytes() for each in folder.iterdir()}
        await store.execute(MISSION)
        after_each_view(monkeypatch, fill_the_disk)
        with refused("unavailable", "No space left.*free space"):
            await exporting(store, folder)
        assert {each.name: each.read_bytes() for each in folder.iterdir()} == before

    with_store(tmp_path / "timon.duckdb", scenario)


def test_more_history_than_fits_in_memory_is_exported(tmp_path):
    async def fill(store):
        await store.execute(MISSION)
        await store.execute(MESSAGES, [100_000])

    with_store(tmp_path / "timon.duckdb", fill)
    with_store(tmp_path / "timon.duckdb", lambda store: exporting(store, tmp_path), memory_limit="100MB")
    file = pyarrow.parquet.read_metadata(tmp_path / "messages.parquet")
    # Each group is what was held at one time, of 205 MB in all.
    groups = [file.row_group(index).num_rows * 2048 for index in range(file.num_row_groups)]
    assert (file.num_rows, max(groups)) == (100_000, pytest.approx(export.ROW_GROUP_BYTES, rel=0.1))
