"""The MCP servers that Claude Code would load by itself, read from its files."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..config_files import Json, project_folders, read_settings
from ..contract import Launch

Origin = Literal["account", "user", "local", "project"]


@dataclass(frozen=True)
class OwnServer:
    name: str
    origin: Origin
    source: Path
    entry: Json = field(default_factory=dict, repr=False)

    @property
    def id(self) -> str:
        """An agent can edit a project's file, so an entry there that changes is another server."""
        digest = hashlib.sha256(
            json.dumps([str(self.source), self.entry], sort_keys=True).encode()
        ).hexdigest()
        return f"{self.origin}:{self.name}" + (f":{digest[:32]}" if self.origin == "project" else "")

    def succeeds(self, other_id: str) -> bool:
        """Whether that is this server's ID, or was before its entry changed."""
        return self.id == other_id or (
            self.origin == "project" and other_id.rpartition(":")[0] == f"project:{self.name}"
        )

    @property
    def target(self) -> str:
        """No more than the program or the host: the rest may hold a key."""
        if host := re.match(r"\w+://(?:[^/?#]*@)?([^/?#]+)", str(self.entry.get("url", ""))):
            return host[1]
        return next(iter(str(self.entry.get("command", "")).split()), "claude.ai" if not self.entry else "")

    @property
    def tool_prefix(self) -> str:
        return "mcp__" + re.sub(r"[^a-zA-Z0-9_-]", "_", self.name)


def _declared(holder: object, origin: Origin, source: Path) -> list[OwnServer]:
    entries = holder.get("mcpServers") if isinstance(holder, dict) else None
    return [
        OwnServer(name, origin, source, entry)
        for name, entry in (entries if isinstance(entries, dict) else {}).items()
        if isinstance(entry, dict) and entry
    ]


def discover(environment: Mapping[str, str], cwd: Path | None) -> list[OwnServer]:
    """Of those with one name, the one that Claude Code prefers. Raises `Interrupted` for a broken file."""
    file = (
        Path(environment.get("CLAUDE_CONFIG_DIR") or environment.get("HOME") or Path.home()) / ".claude.json"
    )
    config = read_settings(file)
    # The list of an account's connectors is Anthropic's to give. Claude Code notes those that it has used.
    connectors = config.get("claudeAiMcpEverConnected")
    found = [
        OwnServer(str(name), "account", file) for name in (connectors if isinstance(connectors, list) else ())
    ]
    found += _declared(config, "user", file)
    if cwd is not None:
        for folder in (*reversed(cwd.parents), cwd):
            found += _declared(read_settings(folder / ".mcp.json"), "project", folder / ".mcp.json")
        projects = config.get("projects")
        for folder in project_folders(cwd) if isinstance(projects, dict) else ():
            found += _declared(config["projects"].get(str(folder)), "local", file)
    return sorted({each.name: each for each in found}.values(), key=lambda each: each.name.lower())


@dataclass(frozen=True)
class Chosen:
    """What a launch needs for the servers that a person switched on."""

    on: list[OwnServer]
    off: list[OwnServer]

    @classmethod
    def of(cls, launch: Launch) -> "Chosen":
        found = discover(launch.environment, launch.cwd) if launch.own_servers else []
        # One that is spelled like a relayed server would share its approval.
        relayed = tuple(f"mcp__{each.name}__".lower() for each in launch.tool_servers)
        apart = [each for each in found if not f"{each.tool_prefix}__".lower().startswith(relayed)]
        on = [each for each in apart if each.id in launch.own_servers]
        taken = {each.name for each in launch.tool_servers}
        return cls(
            on, [each for each in found if each not in on and each.name not in taken and each.name.strip()]
        )

    @property
    def entries(self) -> Json:
        return {each.name: each.entry for each in self.on if each.entry}

    @property
    def connectors(self) -> bool:
        """A connector cannot be declared, so Claude Code must be left to look for servers itself."""
        return any(each.origin == "account" for each in self.on)


def is_switched_off(launch: Launch, tool: str) -> bool:
    """Beside a connector that is on, Claude Code also loads any that its files do not name yet."""
    prefixes = [f"mcp__{each.name}" for each in launch.tool_servers]
    prefixes += [each.tool_prefix for each in Chosen.of(launch).on]
    return not tool.startswith(tuple(f"{prefix}__" for prefix in prefixes))
