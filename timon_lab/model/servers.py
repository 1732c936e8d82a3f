"""MCP servers that users attach to agents."""

from datetime import datetime
from typing import Any, Literal

from .base import Record

Transport = Literal["stdio", "http", "sse"]
GrantedGroup = Literal["read", "write"]
ToolGroup = Literal["read", "write", "by_name"]
ServerState = Literal["unchecked", "up", "down", "needs_sign_in"]


class ServerTool(Record):
    headline = ("name", "group", "description")

    name: str
    description: str = ""
    group: ToolGroup
    annotated: ToolGroup
    """The group that the server's own annotations put it in."""


class McpServer(Record):
    headline = ("name", "transport", "state", "agents", "problem")

    name: str
    description: str = ""
    transport: Transport
    command: list[str] = []
    cwd: str | None = None
    env: dict[str, str] = {}
    """Secrets read as `***`."""
    url: str | None = None
    headers: dict[str, str] = {}
    """Secrets read as `***`."""
    issuer: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    scopes: list[str] = []
    signed_in: bool = False
    default_groups: list[GrantedGroup]
    state: ServerState
    problem: str | None = None
    checked_at: datetime | None = None
    tools: list[ServerTool] | None = None
    """As last listed. None until they have been."""
    agents: list[str] = []
    plugin: str | None = None
    """The plugin that created it."""


class ServerGrant(Record):
    """Some of a server's tools: those in `groups` and those in `tools`, but none in `without`."""

    server: str
    groups: list[GrantedGroup] = []
    tools: list[str] = []
    without: list[str] = []


class ServerAttachment(ServerGrant):
    headline = ("agent", "stage", "server", "count", "groups", "tools", "without", "state")

    agent: str
    stage: str | None = None
    """If it holds on this stage alone."""
    attached: bool = True
    """False once no tool is left."""
    granted: list[str] | None
    """The tools that this comes to. None until the server's tools have been listed."""
    count: str
    """Such as `3/12`."""
    state: ServerState


class GrantTemplate(Record):
    name: str
    grants: list[ServerGrant]


class OutsideServer(Record):
    """A server that Claude Code would load by itself."""

    headline = ("name", "origin", "on", "source", "target")

    id: str
    name: str
    origin: Literal["account", "user", "local", "project"]
    source: str
    """The file that names it."""
    target: str
    """Its program or host."""
    on: bool
    """For the agent that was asked about."""
    agents: list[str]
    """Those that have it switched on."""


class SignIn(Record):
    url: str
    """Open it in a browser."""


class RelayedTools(Record):
    tools: list[dict[str, Any]]
    """As MCP lists them."""


class RelayedResult(Record):
    result: dict[str, Any]
    """As MCP returns it."""
