"""An agent's denied tools, in the shapes that CLIs' own deny lists take."""

import re

from .contract import Launch
from .tool_calls import mcp_parts


def denies(launch: Launch, tool: str) -> bool:
    """Whether the whole tool is denied. A rule for `Edit` covers `Write` too."""
    names = {tool, "Edit"} if tool == "Write" else {tool}
    return any(rule.tool in names and rule.pattern is None for rule in launch.denied_tools)


def denied_patterns(launch: Launch, tool: str) -> list[str]:
    return [rule.pattern for rule in launch.denied_tools if rule.tool == tool and rule.pattern]


def denied_commands(launch: Launch) -> list[str]:
    """The starts of denied commands, such as `git push`. A pattern with `*` inside it has none."""
    starts = [re.sub(r"[: ]\*$", "", pattern) for pattern in denied_patterns(launch, "Bash")]
    return [start for start in starts if start.strip() and "*" not in start]


def denied_tools_of(launch: Launch, server: str) -> list[str]:
    named = [mcp_parts(rule.tool) for rule in launch.denied_tools]
    return [parts[1] for parts in named if parts and parts[0] == server and "*" not in parts[1]]
