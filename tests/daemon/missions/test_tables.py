import asyncio

import pytest

from timon_lab.daemon.missions.tables import Tables

CASES = {
    "late decimals": ("a\n" + "0\n" * 30_000 + "0.25\n" * 4, "SELECT sum(a) FROM t", [[1]]),
    "late quotes": ("a,b\n" + "1,x\n" * 30_000 + '2,"y, ""z"""\n', "FROM t WHERE a = 2", [[2, 'y, "z"']]),
    "doubled quotes": ('a,b\n1,"x ""y"""\n', "FROM t", [[1, 'x "y"']]),
    "empty": ("", "SELECT count(*) FROM t", [[0]]),
    "years as names": ("region,2022,2023\nnorth,10,20\nsouth,30,40\n", 'SELECT sum("2023") FROM t', [[60]]),
    "long IDs": (f"a\n{10**19}\n{10**19 + 1}\n", "FROM t", [[10**19], [10**19 + 1]]),
    "a title and semicolons": ("Sales\na;b\n1;x, y\n2;z\n", "SELECT a, b FROM t", [[1, "x, y"], [2, "z"]]),
    "dates, codes and hashes": ("a,b,c\n#1,01/02/2026,007\n", "FROM t", [["#1", "01/02/2026", "007"]]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_csv_is_read_as_it_was_written(tmp_path, case):
    content, sql, rows = CASES[case]
    (folder := tmp_path / "it's").mkdir()
    (folder / "t.csv").write_text(content)
    assert asyncio.run(Tables().query(tmp_path, sql)).rows == rows
