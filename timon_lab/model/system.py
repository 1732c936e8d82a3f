from datetime import datetime
from typing import Any, Literal

from .base import Record


class Identity(Record):
    """Who the daemon takes the caller for."""

    kind: Literal["user", "agent", "plugin", "system"]
    name: str
    account: str
    mission_id: str | None = None
    rights: list[str]
    superadmin: bool = False


class DaemonStatus(Record):
    pid: int
    url: str
    public_url: str
    """Under JupyterHub, the server's address through the proxy. Otherwise the same as `url`."""
    home: str
    version: str
    root_dir: str
    """The folder served by the Jupyter server that was called, which need not be the daemon's."""
    running_turns: int
    hub_user: str | None = None
    """Under JupyterHub, whose server this is."""
    routines_keep_server_active: bool = False
    """Whether the operator lets enabled routines keep the server from being stopped as idle."""


class McpAccess(Record):
    """How an outside MCP client gets in. The token is shown once."""

    id: str
    url: str
    token: str


class McpToken(Record):
    id: str
    label: str
    account: str
    created_at: datetime
    issued_by: str | None = None
    """Who made it for that account, if it was someone else. It has no right that they lack."""


class ExportedView(Record):
    """A view, written as a Parquet file."""

    view: str
    path: str
    rows: int
    size: int
    """In bytes."""


class Table(Record):
    columns: list[str]
    rows: list[list[Any]]
