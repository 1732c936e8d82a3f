"""Handing whole objects to an agent."""

import datetime
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

from tests.support.errors import refused
from tests.support.puppets import call, steps
from timon_lab.client.frames import write_frame
from timon_lab.client.outputs import Output
from timon_lab.client.templates import prompts_for
from timon_lab.client.values import json_text


def files_of(lab, reply):
    [sent] = [part for part in lab.mission(reply.mission_id).transcript().parts if part.kind == "user"]
    return {Path(path).name: Path(path) for path in re.findall(r"Attached file: (.+)", sent.appendix)}


def written(frame):
    summary = write_frame(frame, file := io.BytesIO())
    return pd.read_parquet(file), summary


def query(agent, sql, **data):
    return agent.run(steps(call("data_query", sql=sql)), data=data).text


def test_pandas_reads_back_the_frame_that_was_handed_over():
    index = pd.MultiIndex.from_arrays([["東京", "東京", "Αθήνα"], [1, 1, 2]], names=["city", "n"])
    frame = pd.DataFrame(
        {
            0: pd.date_range("2026-03-28", periods=3, tz="Europe/Paris"),
            1: pd.Categorical(["a", None, "b"]),
            7: pd.array([1, None, 2**60], dtype="Int64"),
        },
        index=index,
    )
    back, summary = written(frame)
    pd.testing.assert_frame_equal(back, frame)
    assert '"city": ' in summary and '"7": Int64, 1 missing' in summary and "東京" in summary


def test_what_parquet_cannot_hold_is_kept_as_text_under_distinct_names():
    columns = [[1, "two"], [1j, 2j], pd.period_range("2026-01", periods=2, freq="M"), [{}, {}], [2**70, 1]]
    frame = pd.concat(map(pd.Series, columns), axis=1).set_axis(["a", "a", "A", ("x", 1), "index"], axis=1)
    back, _ = written(frame.set_axis([5, 5]))
    assert list(back.columns) == ["a", "a_2", "A_3", "x_1", "index"]
    assert back.iloc[1].tolist() == ["two", "2j", "2026-02", "{}", "1"] and list(back.index) == [5, 5]


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame(index=range(3)), pd.DataFrame(columns=["a"])])
def test_an_empty_frame_keeps_its_length(frame):
    assert len(written(frame)[0]) == len(frame)


def test_the_summary_stays_short_for_any_frame():
    _, summary = written(pd.DataFrame([["long " * 10_000] * 300] * 5))
    assert len(summary) < 3000 and "260 more columns" in summary


def test_each_kind_of_object_arrives_whole(lab, agent, tmp_path):
    (figure := Figure()).subplots().plot([1, 2])
    (notes := tmp_path / "Notes.MD").write_text("On disk")
    cube = np.arange(8).reshape(2, 2, 2)
    data = {"cube": cube, "plot": figure, "essay": "é" * 5000, "notes": notes, "raw": b"\0\1"}
    data |= {"settings": {"alpha": np.float32(0.5), "ids": np.arange(2)}, "word": "{brief}"}
    reply = agent.run(steps({"report": "blocks"}), data=data)

    files, (*_, text, image) = files_of(lab, reply), json.loads(reply.text)
    assert list(files) == ["cube.npy", "plot.png", "essay.txt", "notes.md", "raw.bin"]
    assert (np.load(files["cube.npy"]) == cube).all() and image["mimeType"] == "image/png"
    assert [files[name].read_text() for name in list(files)[2:]] == ["é" * 5000, "On disk", "\0\1"]
    assert '{"alpha": 0.5, "ids": [0, 1]}' in text["text"] and "{brief}" in text["text"]
    assert len(text["text"]) < 3000 and not list((Path(lab.daemon.status().home) / ".uploads").iterdir())


def test_sql_joins_frames_series_arrays_arrow_tables_and_csv_files(agent, tmp_path):
    (csv := tmp_path / "e.csv").write_bytes(b"\xef\xbb\xbfv\r\n10000\r\n")
    data = {
        "a": pd.DataFrame({"v": [1]}),
        "B": pd.Series([10]),
        "c": np.array([[100]]),
        "売上": pa.table({"v": [1000]}),
    }
    sql = 'SELECT sum(a.v + b.b + c."0" + 売上.v + e.v) AS total FROM a, b, c, 売上, e'
    assert json.loads(query(agent, sql, **data, e=csv)) == {"columns": ["total"], "rows": [[11111]]}


def test_a_later_table_replaces_one_of_its_name(lab, agent):
    first = agent.run("Hello", data={"t": pd.DataFrame({"v": [1]}), "kept": pd.DataFrame({"w": [2]})})
    script = steps(call("data_query", sql="SELECT v, w FROM t, kept"))
    second = lab.mission(first.mission_id).run(script, data={"t": pd.DataFrame({"v": [9]})})
    assert json.loads(second.text)["rows"] == [[9, 2]]


def test_a_query_only_reads_the_attached_tables_and_its_result_is_bounded(agent, tmp_path):
    (other := tmp_path / "other.csv").write_text("private\n1\n")
    refusals = {
        f"FROM '{other}'": "disabled by configuration",
        f"COPY t TO '{tmp_path}/out.csv'": "Send one SELECT",
        "FROM t": "over 1,000 rows",
        "FROM missing": "The tables are: t.",
    }
    script = steps(*(call("data_query", sql=sql) for sql in refusals))
    said = agent.run(script, data={"t": pd.DataFrame({"v": range(1001)})}).text
    assert [hint for hint in refusals.values() if hint not in said] == []
    assert "No table is attached" in query(agent, "SELECT 1")


@pytest.mark.parametrize(
    ("data", "hint"),
    [
        (pd.DataFrame(), "Give the data a name"),
        ({"../up": 1}, "cannot name data"),
        ({"a": 1, "A": 2}, "letter case"),
        ({"model": object()}, "Pass a DataFrame"),
        ({"rows": iter([1])}, "make it a list"),
        ({"file": Path("/no/such/file")}, "cannot be read"),
    ],
)
def test_bad_data_is_refused_with_the_fix(agent, data, hint):
    with refused("invalid", hint):
        agent.run("Go", data=data)


def test_values_are_not_bent_on_their_way_to_sql(agent):
    noon = datetime.datetime(2026, 3, 31, 12)
    frame = pd.DataFrame(
        {
            "days": [noon.date(), noon],
            "words": [b"x", "é"],
            "zones": pd.Series([noon.astimezone(datetime.UTC), noon], dtype=object),
            "swapped": np.array([1, 2], dtype=">i4"),
            "ratio": [1, np.inf],
        }
    )
    said = query(
        agent, "FROM t, a WHERE swapped = 2 AND id > 0", t=frame, a=pa.table({"id": [None, 2**60 + 1]})
    )
    assert json.loads(said)["rows"] == [[str(noon), "é", str(noon), 2, "inf", 2**60 + 1]]
    times = pd.DataFrame(
        {"at": pd.to_datetime([noon]).tz_localize("Asia/Tokyo"), "took": pd.to_timedelta([1], "s")}
    )
    assert "AT TIME ZONE 'Asia/Tokyo'" in written(times)[1] and "a count of that unit" in written(times)[1]


def test_nested_values_keep_their_labels_and_one_order():
    nested = {
        "by": pd.Series({"north": 5, "south": pd.NA}),
        "rows": pd.DataFrame({"v": range(3)}),
        "set": [set("cab")],
    }
    assert json.loads(json_text(nested, most_rows=2)) == {
        "by": {"north": 5, "south": None},
        "rows": {"index": [0, 1], "columns": ["v"], "data": [[0], [1]], "cut": "3 rows in all"},
        "set": [["a", "b", "c"]],
    }


def test_numpys_times_and_short_floats_keep_their_meaning(lab):
    days = np.array(["2026-03-31", "NaT"], dtype="datetime64[ns]")
    values = [days, days[0], np.timedelta64(2 * 10**9, "ns"), np.float32(0.1)]
    midnight = "2026-03-31T00:00:00"
    assert json.loads(json_text(values)) == [[midnight, None], midnight, "PT2S", 0.1]
    assert json_text(np.array([10**12 + 5], "m8[ns]")) == '["1000000000005 nanoseconds"]'
    assert lab.sql("select day(?::timestamp) as day", [days[0]]).day[0] == 31
    assert prompts_for(pd.DataFrame({"p": pd.array([0.1, None], "Float32")}), "{p}") == ["0.1", "(missing)"]


@pytest.mark.parametrize("whole", [2**60 + 1, 2**63 + 1])
def test_a_gap_in_a_returned_table_rounds_no_whole_number(whole):
    frame = Output(pd.DataFrame).parse([{"id": whole, "ok": True}, {"id": None, "ok": None}])
    assert (str(frame.id[0]), frame.id.isna().tolist()) == (str(whole), [False, True])
    assert frame[frame.ok].index.tolist() == [0]


def test_a_csv_keeps_its_dates_as_typed(agent, tmp_path):
    (csv := tmp_path / "days.csv").write_bytes(b"day;units\r\n01/02/2026;3\n03/04/2026;4\r\n")
    assert json.loads(query(agent, "FROM t", t=csv))["rows"] == [["01/02/2026", 3], ["03/04/2026", 4]]
