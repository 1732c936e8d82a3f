"""Timon's own routines, such as the nightly backup. They call no model, and keep no server running.

They are declared in code, not stored, so nothing can change them, and no list of definitions has them.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.inbox.senders import SYSTEM
from timon_lab.model.automations import AutomationRun, Routine
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .history import History
from .scheduler import LOOK_SECONDS
from .schedules import STEP_BACK, Cron, zone_name

log = logging.getLogger(__name__)

SETTLING = timedelta(minutes=1)
"""After a start, what is overdue waits this long, so that it never competes with the first page."""
RETRY = timedelta(hours=1)
QUIET = timedelta(days=1)
OWNER = "system"


@dataclass(frozen=True)
class SystemRoutine:
    id: str
    name: str
    about: str
    cron: str
    job: Callable[[], Awaitable[str]]
    """Returns what it did, in words."""

    @property
    def schedule(self) -> Cron:
        return Cron(self.cron, zone_name(None))


class SystemRoutines:
    def __init__(self, history: History, post: Post) -> None:
        self._history, self._post, self._store = history, post, post.agents.store
        self.declared: list[SystemRoutine] = []
        """Those that are due together run in this order."""
        self._started_at = self._home_made_at = now()
        self._running: dict[str, asyncio.Future[AutomationRun]] = {}
        self._clockwork: asyncio.Future[None] | None = None

    async def load(self) -> None:
        [first] = await self._store.rows("SELECT min(ran_at) AS ran_at FROM store.migrations")
        self._home_made_at = first["ran_at"]

    def start(self) -> None:
        self._clockwork = in_background(self._keep_time())

    async def stop(self) -> None:
        """A run that is cut short is not recorded, so it is still due at the next start."""
        going = [each for each in (self._clockwork, *self._running.values()) if each]
        for each in going:
            each.cancel()
        await asyncio.gather(*going, return_exceptions=True)

    def visible(self, caller: Principal) -> list[SystemRoutine]:
        return self.declared if caller.superadmin else []

    def find(self, caller: Principal, name: str) -> SystemRoutine | None:
        key = name.strip().casefold()
        return next((each for each in self.visible(caller) if key in (each.id, each.name.casefold())), None)

    def next_run(self, routine: SystemRoutine) -> datetime:
        last_at, status = self._history.latest.get(routine.id, (self._home_made_at, None))
        # A clock that was once far ahead must not put it off until then.
        self._started_at = min(self._started_at, moment := now())
        if last_at > moment + STEP_BACK:
            return self._started_at + SETTLING
        due = next(routine.schedule.runs(last_at))
        return max(min(due, last_at + RETRY) if status == "failed" else due, self._started_at + SETTLING)

    async def run_due(self, moment: datetime) -> None:
        for each in self.declared:
            if self.next_run(each) <= moment and each.id not in self._running:
                await self.run(each)

    def run(self, routine: SystemRoutine, caller: Principal | None = None) -> asyncio.Future[AutomationRun]:
        if routine.id in self._running:
            raise TimonError("conflict", f"“{routine.name}” cannot run now. Its last run has not ended.")
        running = self._running[routine.id] = in_background(self._perform(routine, caller))
        running.add_done_callback(lambda _: self._running.pop(routine.id))
        return running

    async def runs(self, routine: SystemRoutine, limit: int) -> list[AutomationRun]:
        query = (
            "SELECT data FROM store.automation_runs WHERE automation_id = ? ORDER BY started_at DESC LIMIT ?"
        )
        rows = await self._store.rows(query, [routine.id, limit])
        return [AutomationRun.model_validate_json(row["data"]) for row in rows]

    def shown(self, routine: SystemRoutine) -> Routine:
        last_run_at, last_status = self._history.latest.get(routine.id, (None, None))
        schedule = routine.schedule
        return Routine(
            id=routine.id,
            name=routine.name,
            system=True,
            enabled=True,
            when=schedule.words,
            next_run=self.next_run(routine).astimezone(schedule.zone),
            last_run_at=last_run_at,
            last_status=last_status,
            owner=OWNER,
            creator=OWNER,
            created_at=self._home_made_at,
            updated_at=self._home_made_at,
            agent="",
            prompt=routine.about,
            cron=schedule.cron,
            timezone=schedule.timezone,
        )

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            try:
                await self.run_due(now())
            except TimonError as error:
                log.warning("A run of one of Timon's own routines was not recorded: %s", error)

    async def _perform(self, routine: SystemRoutine, caller: Principal | None) -> AutomationRun:
        run = AutomationRun(
            id=new_id(),
            kind="routine",
            automation_id=routine.id,
            name=routine.name,
            cause="manual" if caller else "schedule",
            status="failed",
            owner=OWNER,
            started_by=caller.name if caller else OWNER,
            started_at=now(),
        )
        try:
            run.detail, run.status = await routine.job(), "done"
        except TimonError as error:
            run.detail = error.message
        except OSError as error:
            run.detail = TimonError.from_disk(error).message
        except Exception:
            log.exception("%s failed", routine.name)
            run.detail = "Timon met an error of its own. The server's log has the details."
        run.ended_at = now()
        # First in memory: on a full disk it must not be tried again at every look.
        self._history.note(run)
        await self._store.write(self._history.adding(run, None))
        self._post.agents.events.publish(ChangedEvent(topic="routines"))
        if run.status == "failed" and caller is None:
            log.warning("%s failed: %s", routine.name, run.detail)
            # Not through `Post.notify`, which would wake the main orchestrator.
            body = f"{run.detail} It is tried again each hour."
            await self._post.notifications.add_unless_recent(
                QUIET, SYSTEM, f"{routine.name} failed", body, "error"
            )
        return run
