from pathlib import Path

import duckdb
from prometheus_client.parser import text_string_to_metric_families

from tests.support.errors import refused
from tests.support.puppets import steps
from timon_lab.daemon.backups.restoring import restore_at_rest
from timon_lab.home import Home


def spend(home, tokens):
    home.finish(home.spawn({"say": "A private answer."}, {"usage": [tokens, 1]}))


def test_homes_share_a_folder_and_no_turn_is_counted_twice(open_home, tmp_path):
    folder = tmp_path / "usage"

    def totals():
        query = f"SELECT home, count(*), sum(input_tokens) FROM '{folder}/*.parquet' GROUP BY 1 ORDER BY 1"
        return duckdb.connect().sql(query).fetchall()

    ada = open_home("ada", usage_name="Ada/../x")
    with refused("invalid", "usage_folder"):
        ada("usage.export")
    assert ada("usage.export", folder=str(folder)).rows == 0 and totals() == []
    ada.hire(description="A private description.")
    spend(ada, 1)
    restore_at_rest(Home(tmp_path / "copy"), Path(ada("backup.create").path))
    copy = open_home("copy", usage_name="copy", usage_folder=str(folder))
    spend(copy, 10)
    assert copy("routine.run", name="Usage export").detail.startswith("Wrote 1 turn to")
    assert totals() == [("Ada/../x", 1, 1), ("copy", 1, 10)]

    spend(ada, 100)
    for _ in range(2):
        ada("usage.export", folder=str(folder))
    copy.close()
    assert totals() == [("Ada/../x", 2, 101), ("copy", 1, 10)] and len(list(folder.iterdir())) == 2
    assert "private" not in str(duckdb.connect().sql(f"FROM '{folder}/*.parquet'").fetchall())

    for each in folder.glob("copy-*"):
        each.unlink()
    copy.open().close()
    assert totals() == [("Ada/../x", 2, 101), ("copy", 1, 10)]


def test_a_database_that_is_copied_back_takes_no_turn_out_of_the_file(open_home, tmp_path):
    def exported():
        done = home("usage.export", folder=str(tmp_path / "usage"))
        query = f"SELECT count(*), sum(input_tokens) FROM '{tmp_path}/usage/*.parquet'"
        return done.rows, *duckdb.connect().sql(query).fetchall()[0]

    def go_on(tokens):
        home.finish(home("mission.send", mission_id=mission.id, text=steps({"usage": [tokens, 1]})))

    home = open_home()
    home.hire()
    home.finish(mission := home.spawn({"usage": [1, 1]}))
    home.close()
    copy = home.home.database.read_bytes()
    home.open()
    go_on(10)
    assert exported() == (2, 2, 11)
    home.close()
    home.home.database.write_bytes(copy)
    home.open()
    # It has the number of the turn that was lost.
    go_on(100)
    assert exported() == exported() == (3, 3, 111)

    [file] = (tmp_path / "usage").glob("*.parquet")
    whole = file.read_bytes()
    footer = int.from_bytes(whole[-8:-4], "little") + 8
    file.write_bytes(whole[:4].ljust(len(whole) - footer, b"\xff") + whole[-footer:])
    assert exported() == (2, 2, 101)


def test_metrics_join_jupyters_own_and_name_nothing_of_the_users(server, agent):
    def scrape():
        status, text = server.request("metrics")
        assert status == 200 and b"http_request_duration_seconds" in text
        families = text_string_to_metric_families(text.decode())
        samples = (each for family in families for each in family.samples if each.name.startswith("timon_"))
        return {(each.name, *sorted(each.labels.values())): each.value for each in samples}

    before = scrape()
    agent.run(steps({"usage": [70, 3]}))
    after = scrape()
    # Another test's turn may end meanwhile.
    for key, least in {
        ("timon_turns_total", "done", "other"): 1,
        ("timon_tokens_total", "input", "other"): 70,
        ("timon_tokens_total", "other", "output"): 3,
    }.items():
        assert after[key] - before[key] >= least
    assert "puppet" not in str(after) and after[("timon_agents",)] >= 2
