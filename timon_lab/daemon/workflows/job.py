"""One node of one run, as the code that carries it out sees it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from timon_lab.daemon.core.principals import Principal

from . import templates
from .runs import Run, StoredNode

Values = dict[str, Any]
RESTARTS = 3
SOURCE = "the workflow's input or its earlier nodes"


@dataclass(frozen=True)
class Job:
    run: Run
    workflow: str
    node: StoredNode
    caller: Principal
    scope: Values
    """What its placeholders read."""
    advance: Callable[[], Awaitable[None]]

    @property
    def given(self) -> Values:
        """Its settings, with the placeholders filled."""
        return self.node.input or {}

    @property
    def title(self) -> str:
        return f"{self.workflow}: {self.node.id}"

    def marked(self, title: str, body: str) -> dict[str, str]:
        return templates.as_marked(title, body, self.scope, SOURCE)

    async def note(self, **fields: Any) -> None:
        """Returns once it is on disk."""
        if any(getattr(self.node, name) != value for name, value in fields.items()):
            self.run.change(self.node.id, **fields)
            await self.advance()

    async def waits(self, reason: str | None) -> None:
        """For a person; or, with no reason, it runs again."""
        await self.note(state="waiting" if reason else "running", detail=reason)
