"""Which of a server's tools an agent has. Groups are kept as such, so they cover tools not listed yet."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from timon_lab.model.servers import GrantedGroup, ServerGrant, ToolGroup

Groups = Mapping[str, ToolGroup]
"""The group of each tool of a server."""


def annotated_group(tool: Mapping[str, Any]) -> ToolGroup:
    """MCP takes a tool that says nothing for destructive, but most say nothing, and none would be granted."""
    hints = tool.get("annotations") or {}
    if hints.get("readOnlyHint"):
        return "read"
    return "by_name" if hints.get("destructiveHint") else "write"


class Grant(BaseModel):
    model_config = ConfigDict(frozen=True)

    groups: frozenset[GrantedGroup] = frozenset()
    tools: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()

    @classmethod
    def of(cls, groups: Iterable[GrantedGroup], tools: Iterable[str], without: Iterable[str]) -> "Grant":
        withheld = frozenset(without)
        return cls(groups=frozenset(groups), tools=frozenset(tools) - withheld, without=withheld)

    def covers(self, tool: str, group: ToolGroup) -> bool:
        return tool not in self.without and (tool in self.tools or group in self.groups)

    def among(self, known: Groups) -> list[str]:
        return [tool for tool, group in known.items() if self.covers(tool, group)]

    def is_empty(self, known: Groups | None) -> bool:
        return not self.among(known) if known else not (self.groups or self.tools)

    def adding(self, tools: Collection[str]) -> "Grant":
        return Grant.of(self.groups, self.tools.union(tools), self.without.difference(tools))

    def removing(self, tools: Collection[str]) -> "Grant":
        return Grant.of(self.groups, self.tools, self.without.union(tools))

    def shown(self, server: str) -> ServerGrant:
        return ServerGrant(
            server=server, groups=sorted(self.groups), tools=sorted(self.tools), without=sorted(self.without)
        )
