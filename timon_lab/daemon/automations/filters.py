"""Whether a payload passes a trigger's filters, and what a renamed agent means for them."""

import asyncio
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.outside.placeholders import ABSENT, PATH, as_text, look_up
from timon_lab.model.automations import FilterOutcome, TriggerFilter
from timon_lab.model.errors import TimonError

# RE2 takes time in proportion to these two, whatever the pattern and the text.
SEARCHED_CHARACTERS = 100_000
PROGRAM_SIZE = 3000
_searching = ThreadPoolExecutor(2, thread_name_prefix="timon-filter")


@lru_cache(maxsize=500)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 1_000_000
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        raise TimonError(
            "invalid",
            f"The regex {pattern!r} cannot be used: {error.args[0].decode(errors='replace')}. "
            "Write it in RE2's syntax, which has no look-around and no back-references.",
        ) from None
    if compiled.programsize > PROGRAM_SIZE:
        raise TimonError("invalid", f"The regex {pattern!r} is too large. Use smaller counts in {{}}.")
    return compiled


def _compared(value: Any) -> str:
    """Senders differ in how they write an accent or a whole number."""
    return normalize("NFC", as_text(int(value) if isinstance(value, float) and value.is_integer() else value))


def checked(given: TriggerFilter) -> TriggerFilter:
    field, value = given.field.strip().strip("{}"), _compared(given.value)
    if not re.fullmatch(PATH, field):
        raise TimonError("invalid", f"{given.field!r} is not a field. Give a path such as order.status.")
    if given.op == "regex":
        _compiled(value)
    return TriggerFilter(field=field, op=given.op, value=value)


def holds(each: TriggerFilter, text: str) -> bool:
    value = as_text(each.value)
    if each.op == "regex":
        return _compiled(value).search(text[:SEARCHED_CHARACTERS]) is not None
    return value == text if each.op == "equals" else value.casefold() in text.casefold()


def _outcome(each: TriggerFilter, values: dict[str, Any]) -> FilterOutcome:
    if (value := look_up(values, each.field)) is ABSENT:
        return FilterOutcome(filter=each, passed=False, found=None)
    return FilterOutcome(filter=each, passed=holds(each, text := _compared(value)), found=one_line(text, 200))


async def outcomes(filters: Sequence[TriggerFilter], values: dict[str, Any]) -> list[FilterOutcome]:
    if not any(each.op == "regex" for each in filters):
        return [_outcome(each, values) for each in filters]
    loop = asyncio.get_running_loop()
    return [await loop.run_in_executor(_searching, _outcome, each, values) for each in filters]


def why_not(found: Sequence[FilterOutcome]) -> str | None:
    """None if they all passed."""
    if (failed := next((each for each in found if not each.passed), None)) is None:
        return None
    field, op, value = failed.filter.field, failed.filter.op, failed.filter.value
    if failed.found is None:
        return f"The payload has no {field}."
    wanted = {"equals": "is not", "contains": "does not contain", "regex": "does not match"}[op]
    return f"{field} {wanted} “{value}”: it is “{one_line(failed.found, 80)}”."


def renamed(each: TriggerFilter, old: str, new: str) -> TriggerFilter | None:
    """The filter for the new name, if it spells the whole of the old one."""
    value = as_text(each.value)
    if each.op != "regex":
        is_whole = value == old if each.op == "equals" else value.lower() == old
        return each.model_copy(update={"value": new}) if is_whole else None
    if re.sub(r"\\([._-])", r"\1", value) == f"^{old}$":
        return each.model_copy(update={"value": "^" + new.replace(".", r"\.") + "$"})
    return None


def may_match(each: TriggerFilter, old: str, new: str) -> bool:
    """Whether it passes either name, or has the old one among other text."""
    spelled = re.sub(r"\\([._-])", r"\1", as_text(each.value).lower())
    is_among = re.search(rf"(?:(?<![a-z0-9])|(?<=\\[bsa])){re.escape(old)}(?![a-z0-9])", spelled)
    return bool(is_among) or holds(each, old) or (each.op != "equals" and holds(each, new))
