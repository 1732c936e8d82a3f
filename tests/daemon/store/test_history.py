import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy
import pytest

from tests.support.errors import refused
from tests.support.puppets import said, shell, steps
from tests.test_manual import ROOT, examples

ENDLESS = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"


def test_a_mission_can_be_read_back_from_every_view(lab, agent):
    script = steps({"say": "One "}, {"say": "moment."}, shell("make"), {"usage": [100, 20]})
    mission = agent.run(script, on_request=lambda _: "allow").mission_id

    def rows(columns, view, key="mission_id"):
        return lab.sql(
            f"select {columns} from {view} where {key} = ? order by all", [mission]
        ).values.tolist()

    assert rows(
        "agent, state, started_by, input_tokens, output_tokens, cost_usd is null", "missions", "id"
    ) == [[agent.name, "turn_done", "user", 100, 20, True]]
    assert rows("turn, state, input_tokens", "turns") == [[1, "done", 100]]
    assert rows("seq, role, text", "messages") == [
        [1, "user", script],
        [2, "agent", "One moment."],
        [5, "agent", "allowed"],
    ]
    assert rows("tool, status, duration_ms >= 0", "tool_calls") == [["Bash", "completed", True]]
    assert rows("tool, answer, decided_by, automatic", "approvals") == [["Bash", "allow", "user", False]]


def test_every_column_has_a_comment_that_sql_can_read(lab):
    columns = lab.sql("from view_columns")
    views = {"missions", "turns", "messages", "tool_calls", "approvals", "view_columns"}
    views |= {"injections", "skill_reads", "skill_stats", "tasks", "reviews"}
    assert set(columns.view_name) >= views
    assert columns.comment.str.len().gt(0).all() and columns.view_comment.str.len().gt(0).all()
    for view, own in columns.groupby("view_name"):
        names = ["column_name", "column_type"]
        assert own[names].values.tolist() == lab.sql(f"describe {view}")[names].values.tolist()


def test_the_manuals_query_shows_what_a_change_of_prompt_changed(lab, agent):
    def run(prompt, tokens, *statuses):
        lab.agents.docs.put(agent.name, "system-prompt.md", prompt)
        calls = [
            {"update": {"sessionUpdate": "tool_call", "toolCallId": str(n), "title": "try", "status": status}}
            for n, status in enumerate(statuses)
        ]
        agent.run(steps(*calls, {"usage": [tokens, 0]}))

    run("Be bold.", 100, "failed", "failed", "completed")
    run("Be careful.", 50, "completed")
    run("Be careful.", 70)
    run("Be bold.", 300, "completed")
    [query] = [each for each in examples(ROOT / "docs/sql.md", "sql") if "tokens_per_mission" in each]
    answer = lab.sql(query).query("agent == @agent.name")
    shown = answer[["missions", "tokens_per_mission", "tool_calls", "failure_rate"]]
    assert shown.values.tolist() == [[2, 200, 4, 0.5], [2, 60, 1, 0]]


def test_text_that_is_still_streaming_can_be_queried_by_many_at_once(lab, agent):
    mission = agent.spawn(steps({"say": "so far"}, {"hold": "cancel"}))
    said(lab, mission, "so far")
    query = "select text from messages where mission_id = ? and role = 'agent'"
    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda _: lab.sql(query, [mission.id]).text.tolist(), range(8)))
    assert texts == [["so far"]] * 8


def test_results_keep_their_types(lab):
    frame = lab.sql("select sum(i) as total, 1.5 as part, now() as moment from range(4) t(i)")
    assert (frame.total[0], frame.total.dtype, frame.part.dtype) == (6, "int64", "float64")
    assert frame.moment.dt.tz is not None
    assert list(lab.sql("select id, state from missions where false").columns) == ["id", "state"]


def test_a_decimal_is_the_float_that_was_written(lab):
    assert lab.sql("select 0.3, 19.99, 0.00000057").values.tolist() == [[0.3, 19.99, 0.00000057]]


def test_a_difference_of_times_is_a_duration(lab):
    query = (
        "select timestamp '2026-01-03 00:01:30.5' - timestamp '2026-01-01' as took, null::interval as open,"
        " interval 0 second as instant, interval '1 month -2 second' as calendar"
    )
    frame = lab.sql(query)
    assert frame.took.dt.total_seconds().tolist() == [2 * 86400 + 90.5]
    assert (frame.open.dtype.kind, frame.calendar[0].months) == ("m", 1)
    assert lab.history.query(query).rows == [["P2DT90.5S", None, "PT0S", "P1MT-2S"]]


def test_nested_numbers_stay_numbers_in_json(lab):
    query = "select [sum(i)], {'part': 0.5}, ['inf'::double] from range(4) t(i)"
    assert lab.history.query(query).rows == [[[6], {"part": 0.5}, ["inf"]]]


def test_parameters_stay_values(lab):
    sly = "'; drop view missions; --"
    assert lab.sql("select $text as x", {"text": sly}).x[0] == sly
    assert lab.sql("select ? + 1 as x", (numpy.int64(2),)).x[0] == 3
    assert lab.sql("from missions where started_at < ?", [datetime(2000, 1, 1, tzinfo=UTC)]).empty


@pytest.mark.parametrize(
    "query",
    [
        "describe missions",
        "summarize turns",
        "SELECT * FROM main.MISSIONS; -- all",
        "with a as (from missions), b as (from a) select (select count(*) from b)",
        "with recursive t(n) as (select 1 union all select n + 1 from t where n < 3) from t",
        "from tool_calls pivot (count(*) for status in ('failed'))",
        "select * from unnest([1, 2]) union all values (3)",
    ],
)
def test_reading_queries_pass(lab, query):
    assert len(lab.sql(query).columns) > 0


@pytest.mark.parametrize(
    "query",
    [
        "delete from store.parts",
        "select 1; select 2",
        "commit; insert into store.backends values ('x', [])",
        "with x as (delete from store.parts returning *) from x",
        "from store.agents",
        "from timon.store.agents",
        "select (select count(*) from store.prompts)",
        "describe store.parts",
        "from duckdb_settings()",
        "from duckdb_tables",
        "from (with sqlite_master as (select 1) select 1), sqlite_master",
        "with sqlite_master as (from sqlite_master) from sqlite_master",
        "from query('from store.agents')",
        "from checkpoint()",
        "show all tables",
        "set memory_limit = '1TB'",
        "attach ':memory:' as m",
        "",
    ],
)
def test_anything_else_is_refused(lab, query):
    with refused("invalid", "read-only|views are"):
        lab.sql(query)


def test_no_file_is_reached(lab, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    for query in (
        f"from '{secret}'",
        f"from read_text('{secret}')",
        f"copy missions to '{tmp_path}/out.csv'",
    ):
        with refused("invalid"):
            lab.sql(query)
    assert not (tmp_path / "out.csv").exists()


def test_mistakes_are_explained(lab):
    with refused("invalid", "syntax error"):
        lab.sql("selec 1 frm")
    with refused("invalid", "input_tokens"):
        lab.sql("select input_token from missions")
    with refused("invalid", "Conversion"):
        lab.sql("select (case when i < 500000 then '1' else 'x' end)::int from range(600000) t(i)")


def test_limits_refuse_and_a_caller_that_hangs_up_stops_its_query(own_server):
    with own_server(args=["--TimonLab.query_seconds=3", "--TimonLab.query_bytes=1000000"]) as server:
        lab = server.connect()
        with refused("quota", "over 1 MB"):
            lab.sql("from range(1000000000000)")
        with refused("quota", "stopped after 3 s"):
            lab.sql(ENDLESS)
        with refused("quota", "10,000 rows"):
            lab.history.query("from range(10001)")
    with own_server(args=["--TimonLab.query_seconds=3000"]) as server:
        # More than can run at once: the last query is answered only if these are stopped.
        for _ in range(4):
            connection = http.client.HTTPConnection("127.0.0.1", server.port)
            body, headers = json.dumps({"query": ENDLESS}), {"Authorization": f"token {server.token}"}
            connection.request("POST", "/timon/api/history/arrow", body, headers)
            server.connect().whoami()
            connection.close()
        assert server.connect().sql("select 1 as x").x[0] == 1
