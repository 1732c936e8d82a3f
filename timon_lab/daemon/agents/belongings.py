"""What the nouns above keep for an agent. They refer to it by ID, so a rename or restore needs nothing."""

from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

T = TypeVar("T")


def listed_in(entry: dict[str, Any], key: str, shape: type[list[T]]) -> list[T]:
    """One of a noun's own keys in an imported entry."""
    try:
        return TypeAdapter(shape).validate_python(entry.get(key) or [])
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, (key, *problem["loc"])))
        raise TimonError("invalid", f"{where}: {problem['msg']}. Export the agent again.") from None


class Belongings:
    """Each noun overrides what concerns it."""

    async def copy(self, source: Agent, copy: Agent) -> None:
        """The agent was duplicated."""

    async def purge(self, agent_id: str) -> None:
        """The agent leaves the trash for good."""

    async def export(self, agent: Agent) -> dict[str, Any]:
        """Keys to add to the agent's entry in an export. They hold no secret.

        `notes` goes to the user instead, and says what was left out.
        """
        return {}

    async def check_import(self, caller: Principal, entry: dict[str, Any]) -> None:
        """Raises if `adopt` would refuse the entry. Nothing has been changed yet."""

    async def adopt(self, caller: Principal, agent: Agent, entry: dict[str, Any]) -> list[str]:
        """Takes its own keys from an imported entry. Returns what the user should know."""
        return []
