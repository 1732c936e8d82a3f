from datetime import datetime
from typing import Literal

from .base import Record

Bundle = Literal["admin", "developer", "viewer", "none"]
Outcome = Literal["done", "refused", "failed"]


class Allowance(Record):
    """A bundle and further rights, given to an account or to a Hub group."""

    headline = ("name", "kind", "bundle", "rights", "source")

    kind: Literal["account", "group"]
    name: str
    bundle: Bundle
    rights: list[str] = []
    """Besides those of the bundle."""
    source: Literal["timon", "operator"] = "timon"
    """What the operator gave in Jupyter's configuration cannot be taken away in Timon."""


class Account(Record):
    headline = ("name", "bundle", "extra_rights", "groups", "because", "last_seen_at")

    name: str
    superadmin: bool
    """The local account, which is the server's owner, and Hub admins."""
    bundle: Bundle
    """The widest of which it has every right."""
    extra_rights: list[str]
    """Those that it has besides."""
    rights: list[str]
    groups: list[str]
    """Its Hub groups at its last visit."""
    because: list[str]
    """Where its rights come from."""
    last_seen_at: datetime | None


class RightInfo(Record):
    name: str
    allows: str
    bundles: list[Bundle]


class AuditEntry(Record):
    """A change that someone asked for, and what came of it."""

    headline = ("at", "account", "actor", "operation", "arguments", "outcome", "surface", "address")

    id: int
    """Grows with time."""
    at: datetime
    account: str
    actor_kind: Literal["user", "agent", "plugin", "system"]
    actor: str
    mission_id: str | None
    """In which an agent made the call."""
    operation: str
    arguments: str
    """As JSON, without secrets, and with only the size of a text."""
    subject: str | None
    """The ID of what the call returned."""
    outcome: Outcome
    error: str | None
    """Why it was refused, or the code of the failure."""
    surface: str
    address: str | None
    token_id: str | None
    """The saved token that was used, if one was."""
