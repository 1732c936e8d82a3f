from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.store.database import Row
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.inbox import InboxMessage, MessageSettings

from .mailboxes import Box
from .post import Post
from .senders import Sender

Limit = Annotated[int, Field(ge=1, le=200)]
Ids = Annotated[list[str], Field(min_length=1, max_length=200)]
NO_INBOX = {"system": "Timon itself sent it", "plugin": "a plugin sent it"}
NO_PLUGINS = "no_plugin_messages/{}"


def _is_open_to(caller: Principal, row: Row) -> bool:
    """A person looks into any agent's inbox, and into no other person's."""
    if caller.kind == "agent":
        return bool(row["agent_id"] == caller.agent_id)
    return row["account"] in (None, caller.account)


class MessageOperations:
    def __init__(self, post: Post) -> None:
        self._agents, self._mailboxes, self._notifications = post.agents, post.mailboxes, post.notifications

    @operation("message.send", right="missions:run", writes=True, callers="all")
    async def send(
        self,
        caller: Principal,
        to: Label,
        text: str = "",
        *,
        kind: Literal["note", "request"] = "note",
        data: Any = None,
    ) -> InboxMessage:
        """Leave a message in an agent's inbox: a note, or a request that asks for a reply.

        It holds `text`, JSON as `data`, or both. It starts no mission: the agent reads it when it next looks.
        An agent in a team writes only to its teams, its lead and the main orchestrator.
        """
        if caller.kind == "agent" and to == caller.account and to not in self._agents.names():
            raise TimonError("invalid", "Messages go to agents. Tell the user with notification_send.")
        recipient = self._agents.named(to)
        if caller.kind == "agent":
            self._agents.teams.require_may_message(self._agents.with_id(caller.agent_id), recipient)
        if caller.plugin not in (None, recipient.plugin) and not await self._takes_plugins(recipient.owner):
            raise TimonError(
                "forbidden",
                f"{recipient.name} belongs to {recipient.owner}, whose agents take no messages from plugins. "
                "That account can allow them with `timon message configure --from-plugins`.",
            )
        return await self._mailboxes.put(Box.of(recipient), Sender.of(caller), kind, text, data)

    @operation("message.receive", right="missions:read", callers="all")
    async def receive(
        self,
        caller: Principal,
        agent: Label | None = None,
        *,
        status: Literal["pending", "picked", "replied", "all"] = "pending",
        sender: Label | None = None,
        limit: Limit = 20,
    ) -> list[InboxMessage]:
        """Read the messages in your inbox, newest first. A person may name an `agent` to read its inbox.

        They stay pending until they are picked or replied to.
        """
        box = Box(caller.account) if agent is None else Box.of(self._agents.named(agent))
        if caller.kind == "agent":
            if box.agent_id not in (None, caller.agent_id):
                raise TimonError(
                    "forbidden",
                    f"{caller.name} may not read the inbox of {box.name}: an agent reads only its own. "
                    "Leave out `agent`.",
                )
            box = Box(caller.name, caller.agent_id)
        return await self._mailboxes.messages(caller, box, None if status == "all" else status, sender, limit)

    @operation("message.pick", right="missions:run", writes=True, callers="all", judged=False)
    async def pick(self, caller: Principal, ids: Ids) -> None:
        """Mark messages in an inbox as read."""
        await self._mailboxes.pick([row["id"] for row in await self._found(caller, ids)])

    @operation("message.reply", right="missions:run", writes=True, callers="all")
    async def reply(self, caller: Principal, id: Label, text: str = "", *, data: Any = None) -> InboxMessage:
        """Answer a message with `text`, JSON as `data`, or both. The reply lands in its sender's inbox."""
        [asked], sender = await self._found(caller, [id]), Sender.of(caller)
        gone = asked["sender_kind"] == "agent" and self._agents.name_of(asked["sender_id"]) is None
        if gone or asked["sender_kind"] in NO_INBOX:
            why = f"{asked['sender']} was deleted" if gone else NO_INBOX[asked["sender_kind"]]
            raise TimonError("invalid", f"Nobody would read a reply: {why}. Pick the message instead.")
        box = Box(asked["sender"], asked["sender_id"])
        reply = await self._mailboxes.put(box, sender, "reply", text, data, asked["id"])
        if box.agent_id is None and sender.kind == "agent":
            # A person has no turn in which to look.
            title = f"A reply from {sender.name} is on its Inbox page"
            await self._notifications.add_unless_recent(
                timedelta(minutes=1), sender.about(box.name), title, one_line(text, 300)
            )
        return reply

    @operation("message.settings", right="agents:read")
    async def settings(self, caller: Principal) -> MessageSettings:
        """Show whether plugins may leave messages for your account's agents."""
        return MessageSettings(from_plugins=await self._takes_plugins(caller.account))

    @operation("message.configure", right="agents:read", writes=True)
    async def configure(self, caller: Principal, *, from_plugins: bool | None = None) -> MessageSettings:
        """Set whether plugins may leave messages for your account's agents. Each reaches its own anyway."""
        if from_plugins is not None:
            allow, refuse = (
                "DELETE FROM store.settings WHERE name = ?",
                "INSERT OR IGNORE INTO store.settings VALUES (?, 'true')",
            )
            await self._agents.store.execute(
                allow if from_plugins else refuse, [NO_PLUGINS.format(caller.account)]
            )
            self._agents.events.publish(ChangedEvent(topic="messages"))
        return await self.settings(caller)

    async def _takes_plugins(self, account: str) -> bool:
        return not await self._agents.store.rows(
            "FROM store.settings WHERE name = ?", [NO_PLUGINS.format(account)]
        )

    async def _found(self, caller: Principal, ids: list[str]) -> list[Row]:
        wanted = {each.lower() for each in ids}
        rows = [row for row in await self._mailboxes.rows(caller, list(wanted)) if _is_open_to(caller, row)]
        if missing := wanted - {row["id"] for row in rows}:
            raise TimonError(
                "not_found",
                f"There is no message {min(missing)[:40]!r} in an inbox that {caller.name} reads. "
                "message.receive lists them, with their IDs.",
            )
        return rows
