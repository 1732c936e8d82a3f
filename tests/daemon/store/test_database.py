import asyncio
import resource
import subprocess
import sys
import threading
from contextlib import suppress

import duckdb
import pytest

from tests.support.errors import refused
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.rows import select_mission
from timon_lab.daemon.store import views
from timon_lab.daemon.store.database import CHECKPOINT_BYTES, Store
from timon_lab.daemon.store.history import HistoryOperations, QueryLimits
from timon_lab.daemon.store.migrations import MIGRATIONS, format_version, migrate
from timon_lab.daemon.store.runaways import stop_runaways
from timon_lab.daemon.store.view_parts import Column, View

ADD = "INSERT INTO store.backends VALUES (?, ['x'])"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "timon.duckdb"


def with_store(path, scenario, **options):
    async def run():
        store = Store(path, **options)
        try:
            return await scenario(store)
        finally:
            await store.close()

    return asyncio.run(run())


def names(path):
    return {row["name"] for row in with_store(path, lambda store: store.rows("FROM store.backends"))}


def test_one_failing_write_does_not_take_its_batch_with_it(path):
    async def scenario(store):
        writes = [store.execute(ADD, [name]) for name in ("a", "b", "a", "c")]
        return await asyncio.gather(*writes, return_exceptions=True)

    assert [outcome is None for outcome in with_store(path, scenario)] == [True, True, False, True]
    assert names(path) == {"a", "b", "c"}


def test_a_later_migration_keeps_the_rows_and_runs_once(path):
    with_store(path, lambda store: store.execute(ADD, ["kept"]))
    later = (*MIGRATIONS, "ALTER TABLE store.backends ADD COLUMN note TEXT DEFAULT 'new'")
    with duckdb.connect(path) as connection:
        migrate(connection, later)
        migrate(connection, later)
        assert connection.sql("SELECT name, note FROM store.backends").fetchall() == [("kept", "new")]
        assert format_version(connection) == len(later)


def test_views_are_made_anew_when_a_release_changes_them(path, monkeypatch):
    with_store(path, lambda store: store.rows("FROM missions"))
    added = View("answers", "One row", "range(1)", (Column("answer", "42", "The answer"),))
    monkeypatch.setattr(views, "QUERYABLE", (*views.QUERYABLE, added))
    assert with_store(path, lambda store: store.rows("FROM answers")) == [{"answer": 42}]


def test_a_home_from_a_newer_release_is_refused_untouched(path):
    with duckdb.connect(path) as connection:
        migrate(connection, (*MIGRATIONS, "CREATE TABLE store.future (x INTEGER)"))
    before = path.read_bytes()
    with refused("unavailable", "newer release"):
        Store(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: b"junk" * 9000, lambda old: old[:13000]])
def test_a_damaged_database_is_an_error_and_never_an_empty_history(path, damage):
    with_store(path, lambda store: store.execute(ADD, ["precious"]))
    path.write_bytes(damaged := damage(path.read_bytes()))
    with refused("unavailable", "damaged"):
        Store(path)
    assert path.read_bytes() == damaged


def test_writes_survive_queries_that_use_up_the_memory(path):
    hungry = "SELECT list(md5(i::TEXT)) FROM range(50000000) t(i)"

    async def scenario(store):
        history = HistoryOperations(store, QueryLimits())

        async def query():
            for _ in range(4):
                with refused("quota", "memory"):
                    await history.arrow(Principal.user(), hungry)

        queries, written = asyncio.gather(query(), query()), 0
        while not queries.done():
            await store.execute("INSERT INTO store.prompts VALUES (?, ?)", [str(written), "x" * 300_000])
            written += 1
        await queries
        return written

    written = with_store(path, scenario, memory_limit="100MB")
    assert with_store(path, lambda store: store.rows("SELECT count(*) AS n FROM store.prompts")) == [
        {"n": written}
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a process's data")
def test_a_query_whose_memory_duckdb_does_not_count_is_stopped_too(path):
    gigabytes = "SELECT max(len(repeat(i::TEXT, 300000))) FROM range(1000, 3000) t(i)"
    before = resource.getrlimit(resource.RLIMIT_DATA)

    async def scenario(store):
        with refused("quota", "memory"):
            await HistoryOperations(store, QueryLimits()).arrow(Principal.user(), gigabytes)
        await store.execute(ADD, ["after"])

    with_store(path, scenario, runaway_bytes=50_000_000)
    assert (resource.getrlimit(resource.RLIMIT_DATA), names(path)) == (before, {"after"})


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a process's data")
def test_a_process_that_starts_while_a_query_is_stopped_does_not_keep_the_limit():
    usual, queries, heirs = resource.getrlimit(resource.RLIMIT_DATA), {"query"}, []

    def interrupt():
        heirs.append(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        assert resource.prlimit(heirs[0].pid, resource.RLIMIT_DATA) != usual
        queries.clear()

    asyncio.run(stop_runaways(queries, interrupt, most_bytes=-(10**12)))
    with heirs[0] as heir:
        assert resource.prlimit(heir.pid, resource.RLIMIT_DATA) == usual


def test_a_starved_writer_interrupts_the_query_and_tries_again(path):
    async def scenario(store):
        endless = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"
        query = asyncio.ensure_future(
            HistoryOperations(store, QueryLimits()).arrow(Principal.user(), endless)
        )
        attempts = []

        def change(connection):
            attempts.append(query.done())
            if not query.done():
                raise duckdb.OutOfMemoryException("Out of Memory Error")
            connection.execute(ADD, ["kept"])

        await asyncio.sleep(0)
        await store.write(change)
        with refused("quota", "memory"):
            await query
        return attempts

    attempts = with_store(path, scenario)
    assert (attempts[0], attempts[-1], names(path)) == (False, True, {"kept"})


def test_the_log_is_folded_into_the_database_as_it_grows(path):
    async def scenario(store):
        largest = 0
        for number in range(3 * CHECKPOINT_BYTES // 1_000_000):
            await store.execute("INSERT INTO store.prompts VALUES (?, repeat('x', 1000000))", [str(number)])
            with suppress(FileNotFoundError):
                largest = max(largest, path.with_suffix(".duckdb.wal").stat().st_size)
        return largest

    assert CHECKPOINT_BYTES / 2 < with_store(path, scenario) < 2 * CHECKPOINT_BYTES


def test_a_mission_from_the_first_format_is_read_after_migration(path):
    with duckdb.connect(path) as connection:
        migrate(connection, MIGRATIONS[:1])
        connection.execute(
            "INSERT INTO store.agents VALUES ('a', 'old', 'user', '{}', now(), NULL);"
            "INSERT INTO store.missions BY NAME SELECT 'm' id, 'a' agent_id, 'Hi' title, 'closed' state,"
            " 'demo' backend, '/' cwd, 'ask' permission_mode, 'user' AS owner, 'user' started_by,"
            " 'cli' origin, now() started_at, now() updated_at, 1 turn, 0 open_requests"
        )
    mission = with_store(path, lambda store: store.read(lambda connection: select_mission(connection, "m")))
    assert (mission.agent, mission.depth, mission.batch_id) == ("old", 0, None)


def test_a_query_that_is_cancelled_again_and_again_before_it_begins_still_stops(path):
    may_begin, ended = threading.Event(), threading.Event()

    def endless(cursor):
        try:
            may_begin.wait()
            cursor.execute("SELECT count(*) FROM range(1000000000000000) WHERE range % 7 = 8")
        finally:
            ended.set()

    async def scenario(store):
        query = asyncio.ensure_future(store.run_query(endless))
        await asyncio.sleep(0)
        while query.cancel():
            await asyncio.sleep(0)
        may_begin.set()
        return await asyncio.to_thread(ended.wait, 30)

    assert with_store(path, scenario)
