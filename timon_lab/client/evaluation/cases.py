"""The prompts and descriptions of an evaluation, in the forms that people write them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from timon_lab.model.errors import TimonError

Cases = Mapping[str, Any] | Iterable[Any]
Descriptions = Mapping[str, str | None] | Iterable[str | None] | None
CURRENT = "current"
FORMS = (
    'Write cases={"a prompt that should read the skill": True, "one that should not": False}, '
    'or {"should": [...], "should_not": [...]}, or a table with the columns prompt and should_read.'
)


class Case(NamedTuple):
    prompt: str
    should_read: bool


def _case(given: Any) -> Case:
    pair = (given.get("prompt"), given.get("should_read")) if isinstance(given, Mapping) else given
    try:
        prompt, should_read = pair
        if isinstance(prompt, str) and prompt.strip():
            answer = should_read.strip() if isinstance(should_read, str) else should_read
            return Case(prompt, TypeAdapter(bool).validate_python(answer))
    except (TypeError, ValueError, ValidationError):
        pass
    raise TimonError("invalid", f"{given!r:.200} is not a prompt with True or False. {FORMS}")


def cases_of(given: Any) -> list[Case]:
    if hasattr(given, "columns"):
        given = given.rename(columns=lambda name: str(name).strip().lower()).to_dict("records")
    elif isinstance(given, Mapping) and given.keys() <= {"should", "should_not"}:
        given = [
            (prompt, key == "should")
            for key, prompts in given.items()
            for prompt in (prompts if isinstance(prompts, list | tuple) else [prompts])
        ]
    elif hasattr(given, "items"):
        given = given.items()
    if isinstance(given, str) or not isinstance(given, Iterable) or not (cases := list(map(_case, given))):
        raise TimonError("invalid", f"There are no cases. {FORMS}")
    wanted = dict(cases)
    if both := [prompt for prompt, should_read in cases if wanted[prompt] != should_read]:
        raise TimonError("invalid", f"{both[0]!r:.200} both should and should not read the skill. Keep one.")
    return cases


def descriptions_of(given: Descriptions) -> dict[str, str | None]:
    """By label. None stands for the skill's own."""
    if given is None or isinstance(given, str):
        given = [given]
    pairs = list(given.items() if isinstance(given, Mapping) else ((text or CURRENT, text) for text in given))
    if not pairs or not all(text is None or (isinstance(text, str) and text.strip()) for _, text in pairs):
        raise TimonError(
            "invalid", "Each description is a text that is not blank, or None for the skill's own."
        )
    return {str(label): text for label, text in pairs}
