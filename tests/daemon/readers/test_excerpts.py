import json
import os
import re

import pytest

from tests.support.errors import refused
from timon_lab.daemon.backends.claude.reading import read_rules
from timon_lab.daemon.backends.reading import ReadLimit
from timon_lab.daemon.backends.tool_calls import file_call
from timon_lab.daemon.missions.matching import denying_rule
from timon_lab.daemon.readers.access import _is_free
from timon_lab.daemon.readers.excerpts import MOST_BYTES, excerpt


@pytest.mark.parametrize(
    "content",
    [
        "a\ncafé\nc\n".encode(),
        "a\r\ncafé\r\nc".encode("utf-8-sig"),
        "a\rcafé\rc\r".encode(),
        "a\r\ncafé\r\nc\r\n".encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (file := tmp_path / "notes").write_bytes(content)
    assert excerpt(file).text == "1\ta\n2\tcafé\n3\tc"
    assert vars(excerpt(file, 2, 99)) == {"text": "2\tcafé\n3\tc", "first_line": 2, "last_line": 3}


def test_a_file_too_large_for_the_reader_is_refused_with_the_longest_range_that_fits(tmp_path):
    (file := tmp_path / "huge.log").write_text(("x" * 99 + "\n") * 9000)
    with refused("quota", "has 900 KB, and the reader takes 400 KB.*first_line=7 ") as caught:
        excerpt(file, 7)
    last = int(re.search(r"last_line=(\d+)", caught.value.message)[1])
    assert excerpt(file, 7, last).last_line == last
    with refused("quota"):
        excerpt(file, 7, last + 1)

    file.write_text("x" * (MOST_BYTES + 1) + "\nshort\n")
    with refused("quota", "Line 1 alone is longer"):
        excerpt(file)
    assert excerpt(file, 2).text == "2\tshort"


def test_what_is_no_text_or_has_no_such_lines_says_so(tmp_path):
    for name, content in {"empty": b"", "binary": b"a\0b", "two": b"a\nb\n"}.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe")
    for name, lines, code, words in [
        ("empty", (), "invalid", "is empty"),
        ("binary", (), "invalid", "is not text"),
        ("two", (3,), "invalid", "ends at line 2"),
        ("two", (2, 1), "invalid", "is before first_line"),
        ("pipe", (), "not_found", "no ordinary file"),
        ("absent", (), "not_found", "does not exist"),
    ]:
        with refused(code, words):
            excerpt(tmp_path / name, *lines)


def test_the_limit_counts_what_one_read_takes_and_leaves_alone_what_no_reader_can_read(tmp_path):
    for name, content in {"a.log": b"123456789\n" * 30, "a.PNG": b"x" * 300, "a.bin": b"\0" * 300}.items():
        (tmp_path / name).write_bytes(content)
    limit = ReadLimit(100, "No.")
    ranges = [(1, None), (1, 10), (1, 11), (20, None), (21, None)]
    assert [limit.refuses(tmp_path / "a.log", *each) for each in ranges] == [True, False, True, True, False]
    assert not any(limit.refuses(tmp_path / name, 1, None) for name in ("a.PNG", "a.bin", "absent"))


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        ("data/sales.csv", "free"),
        ("secrets/deep/key", "denied"),
        ("src/id.pem", "denied"),
        ("hr/pay.csv", "asked"),
        ("app/.env.local", "asked"),
        ("home/vault", "asked"),
        ("../elsewhere", "asked"),
    ],
)
def test_only_what_claude_code_would_read_unasked_needs_no_card(tmp_path, path, outcome):
    permissions = {"deny": ["Bash(rm *)", "Read(./secrets/**)", "Read(*.pem)"], "ask": ["Read(/hr/**)"]}
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text(json.dumps({"permissions": permissions}))
    rules, file = read_rules(tmp_path), (tmp_path / path).resolve()
    call = file_call("1", "Read", tmp_path, [str(file)])
    free = _is_free(call, file, tmp_path, tmp_path / "home", rules)
    assert (
        "denied" if denying_rule(call, rules.denied, tmp_path) else "free" if free else "asked"
    ) == outcome
