"""A typed result: asking for it, checking it, and sending it back when it does not fit."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic_core import from_json

from timon_lab.daemon.core.wording import one_line
from timon_lab.model.errors import TimonError

Schema = dict[str, Any]
TRIES = 3
SCHEMA_CHARACTERS = 100_000
HOW = (
    "call the tool `result_submit` (MCP server `timon`) with it as `value`. "
    "If you have no such tool, end your reply with only that JSON, in a code block."
)


def result_request(schema: Schema) -> str:
    """What is added to the message. Raises if the schema is not one."""
    from jsonschema import Draft202012Validator, SchemaError

    if len(text := json.dumps(schema, ensure_ascii=False)) > SCHEMA_CHARACTERS:
        raise TimonError(
            "quota", f"The output's schema is over {SCHEMA_CHARACTERS:,} characters. Ask for less."
        )
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise TimonError("invalid", f"The output's schema is not a JSON Schema: {error.message}") from None
    wanted = f"A program waits for your result, which must fit this JSON Schema:\n{text}"
    return f"\n\n{wanted}\nWhen you have it, {HOW}"


def schema_problem(schema: Schema, value: Any) -> str | None:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        # An empty registry, so that no `$ref` is fetched.
        errors = list(islice(Draft202012Validator(schema, registry=Registry()).iter_errors(value), 10))
    except (Unresolvable, RecursionError, re.error) as error:
        return f"The schema cannot be applied: {one_line(str(error), 200)}"
    lines = (f"value{error.json_path[1:]}: {one_line(error.message, 300)}" for error in errors)
    return "\n".join(lines) or None


def _parsed(text: str) -> list[Any]:
    """The JSON that the text is, or else the JSON in its last code block."""
    # A fence may be anywhere, unless a string in the JSON holds one: that one never starts a line.
    for candidate in (text, *text.split("```")[-2:-1], *re.split(r"(?m)^[ \t]*`{3,}", text)[-2:-1]):
        with suppress(ValueError):
            return [from_json(re.sub(r"(?i)^json\b", "", candidate), allow_inf_nan=False)]
    return []


class ResultDesk:
    """Takes one turn's result. The first value and two corrections are looked at."""

    def __init__(self, schema: Schema, check: Callable[[Any], Awaitable[str | None]]) -> None:
        self.value: Any = None
        self.problem: str | None = "No result was handed in."
        self._schema, self._check = schema, check
        self._tries = 0
        self._submitted = False
        self._checking = asyncio.Lock()

    @property
    def accepted(self) -> bool:
        return self.problem is None

    @property
    def wanting(self) -> bool:
        return not self.accepted and self._tries < TRIES

    async def submit(self, value: Any) -> None:
        async with self._checking:
            if not self.wanting and not self.accepted:
                raise TimonError("conflict", "No tries are left. End your turn, and say what went wrong.")
            # Models often pass an object as a string of JSON.
            problem = await self._try([value, *(_parsed(value) if isinstance(value, str) else [])])
            self._submitted = True
        if problem:
            more = self.wanting or self.accepted
            then = "Correct it and call result_submit again." if more else "No tries are left. End your turn."
            raise TimonError("invalid", f"The value does not fit.\n{problem}\n{then}")

    async def read_answer(self, text: str) -> str | None:
        """For an agent that stopped talking with no result. Returns what to send back to it, if anything."""
        if parsed := _parsed(text.strip()):
            await self._try(parsed)
        elif text.strip() and json.dumps(text.strip()) in json.dumps(self._schema):
            # One of its choices. Other prose is no result, not even a string: it may be a refusal.
            await self._try([text.strip()])
        else:
            self.value = self.value if self._submitted else text.strip()
            self._tries += 1
        return f"I have no result that fits.\n{self.problem}\nCorrect it, and {HOW}" if self.wanting else None

    async def _try(self, readings: list[Any]) -> str | None:
        """Keeps the first reading that fits, or else the last with its problem."""
        for reading in readings:
            if (problem := await self._check(reading)) is None:
                break
        self._tries += 1  # Only now: a call that gave up on the check is made again.
        if problem is None or not self.accepted:
            self.value, self.problem = reading, problem
        return problem
