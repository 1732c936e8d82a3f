"""A program that was written against a release keeps working."""

import pytest

from tests.promises.interface import RECORD, broken, present


def test_all_that_was_released_is_still_there():
    assert broken(RECORD.read_text(), present()) == []


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("operation a = x", "operation b = x", "it is gone"),
        ("operation a = x y", "operation a = x", "y is gone"),
        ("operation a = x", "operation a = x!", "x is now required"),
        ("takes A = x", "takes A = x y!", "y is now required"),
        ("python f() = x@1 y@2", "python f() = x@1 z@2 y@3", "y has moved"),
        ("python f() = x@1", "python f() = x", "x has moved"),
        ("command c = ARGUMENT@1 ARGUMENT@2", "command c = ARGUMENT@1", "ARGUMENT2 is gone"),
        ("operation a = x:'on'|'off'", "operation a = x:'on'", "x is no longer 'off'"),
        ("operation a = ->:A", "operation a = ->:A|None", "-> may now be None"),
        ("gives A = x:str", "gives A = x:str|None", "x may now be None"),
        ("view v = x:BIGINT", "view v = x:DOUBLE", "x is no longer BIGINT"),
    ],
)
def test_a_break_is_named(before, after, problem):
    assert broken(before, after)[0] == f"{before.partition(' =')[0]}: {problem}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("operation a = x@1!:str", "operation a = x@1:str|None y@2 z\noperation b = x!"),
        ("gives A = x:'on'", "gives A = x:'on'|'off' y:int|None"),
        ("python f() = x", "python f() = x@1"),
    ],
)
def test_an_addition_passes(before, after):
    assert broken(before, after) == []
