"""The entries of an agent's allowed and denied tools: `Bash`, `Bash(git log *)`, `Edit(docs/*)`."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from timon_lab.model.errors import TimonError

SHARED_TOOLS = ("Bash", "Read", "Edit", "Write", "WebFetch")
RULE_CHARACTERS = 4000
_SPELLING = {tool.lower(): tool for tool in SHARED_TOOLS}
_RULE = re.compile(r"([\w.*-]+)\s*(?:\((.+)\))?", re.DOTALL)
_SECOND_RULE = re.compile(r"[^()]*\)")


@dataclass(frozen=True)
class ToolRule:
    tool: str
    pattern: str | None = None

    @classmethod
    def parse(cls, text: str) -> "ToolRule":
        if len(text) > RULE_CHARACTERS:
            raise TimonError(
                "invalid", f"A tool rule has {RULE_CHARACTERS:,} characters at most. Shorten it with a `*`."
            )
        match = _RULE.fullmatch(text.strip())
        if match is None or "\0" in text or _SECOND_RULE.match(match[2] or ""):
            raise TimonError(
                "invalid",
                f"{text!r} is not a tool rule. Write one tool, such as Bash, "
                "or a tool and a pattern, such as Bash(git log *). Give each rule an entry of its own.",
            )
        rule = cls(_SPELLING.get(match[1].lower(), match[1]), match[2] and match[2].strip())
        if rule.pattern is not None and rule.tool not in SHARED_TOOLS:
            takers = ", ".join(SHARED_TOOLS)
            raise TimonError("invalid", f"Only {takers} take a pattern. Write {rule.tool} alone.")
        if rule.tool == "WebFetch" and re.search(r"[/:\s]", (rule.pattern or "").removeprefix("domain:")):
            raise TimonError("invalid", f"{rule} must name only a host, such as WebFetch(example.org).")
        return rule

    def names(self, tool: str) -> bool:
        """By its name, a wildcard, or its MCP server."""
        tool, named = tool.lower(), self.tool.lower()
        return fnmatchcase(tool, named) or tool.startswith(f"{named}__")

    def __str__(self) -> str:
        return self.tool if self.pattern is None else f"{self.tool}({self.pattern})"
