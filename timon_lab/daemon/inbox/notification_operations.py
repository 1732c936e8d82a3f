import time
from collections import defaultdict, deque
from math import ceil
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.inbox import Notification, NotificationLevel, NotificationSettings

from .notifications import BODY_CHARACTERS, KEPT, TITLE_CHARACTERS
from .post import Post
from .senders import Sender

PER_MINUTE = 10
Title = Annotated[str, Field(max_length=TITLE_CHARACTERS)]
Body = Annotated[str, Field(max_length=BODY_CHARACTERS)]
Ids = Annotated[list[str], Field(max_length=KEPT)]


class NotificationOperations:
    def __init__(self, post: Post) -> None:
        self._post, self._notifications = post, post.notifications
        self._sent: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=PER_MINUTE))

    @operation("notification.send", right="missions:run", writes=True, callers="all")
    async def send(
        self,
        caller: Principal,
        title: Title,
        body: Body = "",
        *,
        level: NotificationLevel = "info",
        task_id: Label | None = None,
        project: Label | None = None,
    ) -> Notification:
        """Tell the user something, as a notification in JupyterLab. The main orchestrator gets it as a note.

        With a `task_id`, it offers to open that task. Each sender has 10 a minute.
        """
        if not title.strip():
            raise TimonError("invalid", "The title is empty. Say in a line what happened.")
        sent, moment = self._sent[caller.agent_id or caller.account], time.monotonic()
        if len(sent) == PER_MINUTE and (wait := sent[0] + 60 - moment) > 0:
            raise TimonError(
                "quota",
                f"{caller.name} has sent {PER_MINUTE} notifications within a minute, which is the most. "
                f"Wait {ceil(wait)} s, and put the rest in one.",
            )
        sent.append(moment)
        chain = self._post.agents.chain_of(caller)
        return await self._post.notify_as(Sender.of(caller), title, body, level, task_id, project, chain)

    @operation("notification.list", right="missions:read", callers="all")
    async def list_all(
        self, caller: Principal, *, dismissed: bool = False, limit: Count = 50
    ) -> list[Notification]:
        """List your account's notifications, newest first. With `dismissed`, those are listed too."""
        return await self._notifications.latest(caller, limit, dismissed)

    @operation("notification.dismiss", right="missions:read", writes=True)
    async def dismiss(self, caller: Principal, id: Label | None = None, *, everything: bool = False) -> None:
        """Take a notification, or `everything`, off the list."""
        if (id is None) != everything:
            raise TimonError("invalid", "Name either one notification by its `id`, or pass `everything`.")
        ids = None if id is None else [id.lower()]
        if ids and await self._notifications.unknown(caller, ids):
            raise TimonError(
                "not_found", f"There is no notification {id!r}. `timon notification list` shows them."
            )
        await self._notifications.mark(caller, "dismissed", ids)

    @operation("notification.mark_shown", right="missions:read", writes=True)
    async def mark_shown(self, caller: Principal, ids: Ids) -> None:
        """Record that a page has shown these notifications, so that the next one to load does not."""
        await self._notifications.mark(caller, "shown", ids)

    @operation("notification.settings", right="agents:read", callers="all")
    async def settings(self, caller: Principal) -> NotificationSettings:
        """Show whether recaps wake the main orchestrator, or only land in its inbox."""
        return NotificationSettings(wake_main=await self._post.recaps.wakes_main())

    @operation("notification.configure", right="agents:manage", writes=True)
    async def configure(self, caller: Principal, *, wake_main: bool | None = None) -> NotificationSettings:
        """Set whether recaps wake the main orchestrator. Each wake is a turn, paid for like any other."""
        if wake_main is not None:
            await self._post.recaps.set_wakes_main(wake_main)
        return await self.settings(caller)
