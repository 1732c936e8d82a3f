from datetime import datetime
from typing import Any, Literal

from .base import Record

MessageKind = Literal["note", "request", "reply"]
MessageStatus = Literal["pending", "picked", "replied"]
SenderKind = Literal["agent", "person", "plugin", "system"]
NotificationLevel = Literal["info", "success", "warning", "error"]


class InboxMessage(Record):
    """Something left for an agent or a person to read. It starts no mission."""

    headline = ("id", "sender", "to", "kind", "status", "text", "data")

    id: str
    to: str
    sender: str
    sender_kind: SenderKind
    kind: MessageKind
    text: str
    data: Any = None
    """JSON that came with the text, or in its place."""
    status: MessageStatus = "pending"
    reply_to: str | None = None
    """The message that it answers."""
    sent_at: datetime


class Notification(Record):
    headline = ("id", "level", "title", "body", "sender", "sent_at")

    id: str
    title: str
    body: str = ""
    level: NotificationLevel = "info"
    task_id: str | None = None
    project: str | None = None
    workflow_id: str | None = None
    account: str = "user"
    """Whom it is for. The local account's also go to those who may act for everyone."""
    sender: str
    sender_kind: SenderKind
    sent_at: datetime
    shown: bool = False
    """A JupyterLab page has shown it."""
    dismissed: bool = False


class MessageSettings(Record):
    from_plugins: bool
    """Plugins may leave messages for the account's agents."""


class NotificationSettings(Record):
    wake_main: bool
    """A recap starts a turn of the main orchestrator. Otherwise it only lands in its inbox."""
