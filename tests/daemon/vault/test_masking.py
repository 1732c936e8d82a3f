import json
import logging
import shlex
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timon_lab.daemon.core.masked_logs import mask_logs
from timon_lab.daemon.core.masking import Masker, masker
from timon_lab.daemon.core.wording import one_line

AWKWARD = "pä\"ss\\wo'rd/9 ☃x-end"
PEM = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END KEY-----\n"


def hiding(*values):
    made = Masker()
    made.hide("test", values)
    return made


def streamed(made, chunks):
    shown, held = [], ""
    for chunk in chunks:
        text, held = made.split(held + chunk)
        shown.append(text)
    return "".join(shown) + made.ending(held)


@pytest.mark.parametrize(
    ("write", "masked"),
    [
        (str, "***"),
        (json.dumps, '"***"'),
        (lambda value: json.dumps(value, ensure_ascii=False), '"***"'),
        (lambda value: json.dumps(json.dumps(value)), r'"\"***\""'),
        (quote, "***"),
        (repr, "'***'"),
        (shlex.quote, "'***'"),
        (lambda value: one_line(f"use {value}", 15), "use ***…"),
    ],
)
def test_a_value_is_masked_as_programs_write_it(write, masked):
    assert hiding(AWKWARD).text(write(AWKWARD)) == masked


def test_each_line_of_a_private_key_is_masked_wherever_it_stands():
    numbered = "".join(f"{number}\t{line}\r\n" for number, line in enumerate(PEM.splitlines()))
    assert (
        hiding(PEM).text(numbered) == "0\t-----BEGIN KEY-----\r\n1\t***\r\n2\t***\r\n3\t-----END KEY-----\r\n"
    )


def test_overlapping_values_leave_no_piece_of_either():
    assert hiding("abcdefgh", "efghijkl", "cdefgh").text("-abcdefghijkl-") == "-***-"


def test_json_stays_json_when_a_value_is_spelled_like_a_number():
    masked = hiding("123456").json('{"tokens": 123456, "said": "pin 123456"}')
    assert json.loads(masked) == {"tokens": 123456, "said": "pin ***"}


@given(
    st.lists(st.sampled_from(["abcdef1", "abcdef1234", "234xyzq", "abc", "ab", " ", "1", "xyzq"])),
    st.lists(st.integers(0, 80)),
)
def test_a_stream_reads_the_same_however_it_is_cut(pieces, cuts):
    made, text = hiding("abcdef1", "abcdef1234", "234xyzq"), "".join(pieces)
    edges = [0, *sorted(cuts), len(text) + 80]
    assert streamed(made, [text[start:end] for start, end in pairwise(edges)]) == made.text(text)


def test_a_stream_holds_back_only_what_may_start_a_value():
    assert hiding("tok-0123456789").split("x" * 10_000 + " took tok-01") == (
        "x" * 10_000 + " took ",
        "tok-01",
    )


def test_a_stream_that_stops_inside_a_value_does_not_show_most_of_it():
    made = hiding("tok-0123456789abcdef")
    assert streamed(made, ["key ", "tok-0123456789a"]) == "key ***"
    assert streamed(made, ["tick ", "tok"]) == "tick tok"


def test_logs_are_masked_with_their_tracebacks(caplog):
    mask_logs()
    masker.hide("test", [AWKWARD])
    try:
        logging.getLogger("any").error("GET /?q=%s", quote(AWKWARD), exc_info=KeyError(AWKWARD))
    finally:
        masker.hide("test", [])
    assert "GET /?q=***\nKeyError: '***'" in caplog.text
