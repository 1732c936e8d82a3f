"""What a waiting cell offers an agent, and the calls that come back to it."""

from typing import Annotated, Any, Literal

from pydantic import Field

from .base import Record
from .tools import Illustrated

# Providers allow 64 characters, the CLI's own prefix included.
FUNCTION_NAME = r"^[A-Za-z_][A-Za-z0-9_]{0,47}$"
UPLOAD_BYTES = 4_000_000_000


class Function(Record):
    name: Annotated[str, Field(pattern=FUNCTION_NAME)]
    description: Annotated[str, Field(max_length=10_000)]
    parameters: dict[str, Any]
    """A JSON Schema."""
    fingerprint: str = ""
    """Changes with its code, so that a cached reply does not outlive it."""


class Offer(Record):
    """What the sender of a message will serve, through `client.next_calls`, until the turn ends."""

    functions: Annotated[list[Function], Field(max_length=50)] = []
    kernel: bool = False
    """It runs the agent's code."""
    checks_results: bool = False
    """It validates the result, in place of the schema."""


class Call(Record):
    id: str
    kind: Literal["function", "run", "inspect", "check"]
    name: str
    arguments: dict[str, Any]
    token: str | None = None
    """With it, the agent's code acts as the agent. It ends with the call."""


class CallResult(Illustrated):
    text: str = ""
    failed: bool = False


class Calls(Record):
    calls: list[Call]
    over: bool
    """The turn has ended."""


class Upload(Record):
    id: str
    size: int


class Batch(Record):
    id: str
