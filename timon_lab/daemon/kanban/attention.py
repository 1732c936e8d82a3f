"""The warning that a task needs a person, which is withdrawn once it no longer does."""

import asyncio
import logging

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.inbox.post import Post
from timon_lab.model.errors import TimonError

from .board import Board
from .work import Work

log = logging.getLogger(__name__)


class Attention:
    def __init__(self, board: Board, post: Post) -> None:
        self._board, self._post = board, post
        self._asked: set[str] = set()
        self._in_order = asyncio.Lock()

    def recall(self) -> None:
        """After a restart."""
        self._asked = {key for key in self._board.open if self._is_needed(key)}

    def ask(self, task: Work, title: str, body: str) -> None:
        """In place of any earlier warning about it."""
        self._asked.add(task.id)
        in_background(self._replace(task.id, (title, body, task.project, task.owner)))

    def look(self) -> None:
        for key in [key for key in self._asked if not self._is_needed(key)]:
            self._asked.remove(key)
            in_background(self._replace(key, None))

    def _is_needed(self, key: str) -> bool:
        task = self._board.open.get(key)
        return task is not None and (
            task.status == "blocked"
            or task.rests_in_column
            or any(each.open_requests for each in self._board.family(task))
        )

    async def _replace(self, task_id: str, warning: tuple[str, str, str | None, str] | None) -> None:
        async with self._in_order:
            try:
                await self._post.notifications.withdraw_warnings(task_id)
                if warning:
                    title, body, project, owner = warning
                    await self._post.notify(
                        title, body, level="warning", task_id=task_id, project=project, account=owner
                    )
            except TimonError as error:
                log.warning("News of a task was not delivered: %s", error)
