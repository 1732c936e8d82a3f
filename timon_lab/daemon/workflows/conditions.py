"""A condition's tests: a fixed table of comparisons. Nothing is evaluated."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from .values import converted, glimpse

ORDERINGS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}


def _same(value: Any, other: Any) -> bool:
    """Python takes True for 1."""
    return bool(value == other) and isinstance(value, bool) == isinstance(other, bool)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(_same(each, part) for each in whole)
    if isinstance(whole, str | dict):
        return converted(part, "string") in whole
    raise ValueError(f"must be text, a list or an object, not {glimpse(whole)}")


def _ordered(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    return lambda value, limit: bool(compare(converted(value, "number"), converted(limit, "number")))


TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": _same,
    "not_equals": lambda value, other: not _same(value, other),
    "contains": _contains,
    "one_of": lambda value, choices: _contains(converted(choices, "array"), value),
    **{name: _ordered(compare) for name, compare in ORDERINGS.items()},
}


def holds(settings: Mapping[str, Any]) -> bool:
    """Whether `value` passes every test that is set. Raises ValueError if one does not apply to it."""
    value, tests = settings["value"], [name for name in TESTS if name in settings]
    if not tests:
        return bool(converted(value, "boolean"))
    return all(TESTS[name](value, settings[name]) for name in tests)
