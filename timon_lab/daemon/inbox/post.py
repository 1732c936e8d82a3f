"""How the rest of the daemon tells an agent, or the user, that something happened."""

from collections.abc import Callable, Mapping
from datetime import timedelta

from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.principals import LOCAL_ACCOUNT
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.agents import Agent, PermissionMode
from timon_lab.model.errors import TimonError
from timon_lab.model.inbox import Notification, NotificationLevel

from .mailboxes import Box, Mailboxes
from .notifications import Notifications
from .recaps import Recaps
from .senders import SYSTEM, Sender


def _as_note(notification: Notification) -> str:
    about = {"Task": notification.task_id, "Project": notification.project}
    lines = [f"Notification ({notification.level}): {notification.title}", notification.body]
    return "\n".join(filter(None, [*lines, *(f"{label}: {name}" for label, name in about.items() if name)]))


class Post:
    def __init__(self, missions: Missions) -> None:
        around = missions.around
        self.agents, self.recaps = around.agents, Recaps(missions)
        self.mailboxes = Mailboxes(around.store, around.events)
        self.notifications = Notifications(around.store, around.events)
        around.agents.belongings.append(self.mailboxes)
        self.on_notified: list[Callable[[Notification, Chain], None]] = []
        """Each is also told the triggers that led to the notification."""
        self.marked_titles: Callable[[str | None, str], str] = lambda _, text: text
        """Marks the outside text in a task's title, wherever a text about that task quotes it."""

    async def note(
        self, to: Agent, text: str, *, sender: str = "system", sender_id: str | None = None
    ) -> None:
        """`sender` is an agent's name if `sender_id` is given, and otherwise an account or "system"."""
        person = SYSTEM if sender == SYSTEM.name else Sender("person", sender)
        await self.mailboxes.put_notice(
            Box.of(to), Sender("agent", sender, sender_id) if sender_id else person, text
        )

    async def notify(
        self,
        title: str,
        body: str = "",
        *,
        level: NotificationLevel = "info",
        task_id: str | None = None,
        project: str | None = None,
        chain: Chain = NO_CHAIN,
        account: str = LOCAL_ACCOUNT,
    ) -> None:
        await self.notify_as(SYSTEM.about(account), title, body, level, task_id, project, chain)

    async def notify_as(
        self,
        sender: Sender,
        title: str,
        body: str,
        level: NotificationLevel,
        task_id: str | None,
        project: str | None,
        chain: Chain = NO_CHAIN,
        marked: Mapping[str, str] | None = None,
        workflow_id: str | None = None,
        notification_id: str | None = None,
    ) -> Notification:
        """The main orchestrator reads the `marked` title and body, where they hold outside text."""
        notification = await self.notifications.add(
            sender, title, body, level, task_id, project, workflow_id, notification_id
        )
        for listener in self.on_notified:
            listener(notification, chain)
        if self.agents.main().id != sender.agent_id:
            # The whole title, as the stored one may be cut inside its quotes.
            quoting = {"title": " ".join(title.split()), "body": notification.body}
            marked = marked or {key: self.marked_titles(task_id, text) for key, text in quoting.items()}
            await self.copy_to_main(notification.model_copy(update=marked), sender)
        return notification

    async def copy_to_main(self, notification: Notification, sender: Sender) -> None:
        box = Box.of(self.agents.main())
        await self.mailboxes.put_notice(box, sender, _as_note(notification), private_to=sender.account)

    async def wake(
        self,
        agent: Agent,
        text: str,
        *,
        owner: str,
        mission_id: str | None = None,
        highest_mode: PermissionMode | None = None,
        chain: Chain = NO_CHAIN,
    ) -> None:
        """Leaves the text in the agent's inbox, and starts a turn with it without waiting for its end."""
        await self.note(agent, text)
        if agent.id == self.agents.main().id and not await self.recaps.wakes_main():
            return
        try:
            await self.recaps.deliver(agent.id, text, owner, mission_id, highest_mode, chain)
        except TimonError as error:
            title = f"{agent.name} could not be woken for a recap"
            if self.agents.name_of(agent.id):
                body = f"{error.message} Its recaps wait in its inbox."
                await self.notifications.add_unless_recent(
                    timedelta(hours=1), SYSTEM.about(owner), title, body, "warning"
                )
