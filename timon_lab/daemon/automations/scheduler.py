"""Starting what is due. The time of each next run is stored, so downtime leaves one run due, not many."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from timon_lab.daemon.core.waiting import set_within

from . import filters
from .definitions import Definition, Definitions
from .rendering import values_of
from .runner import Runner

log = logging.getLogger(__name__)

LOOK_SECONDS = 20.0
"""The event loop's timers stand still while a computer sleeps, so the clock is read this often."""
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ON_TIME = timedelta(seconds=30)


def payload_at(definition: Definition, moment: datetime) -> dict[str, Any]:
    local = moment.astimezone(definition.schedule.zone if definition.schedule else None)
    return {
        "time": local.isoformat(timespec="seconds"),
        "date": local.date().isoformat(),
        "weekday": WEEKDAYS[local.weekday()],
    }


class Scheduler:
    def __init__(self, definitions: Definitions, runner: Runner, clock: Callable[[], datetime]) -> None:
        self._definitions, self._runner, self._clock = definitions, runner, clock

    async def run(self) -> None:
        while True:
            self._definitions.changed.clear()
            await self.start_due()
            moment = self._clock()
            ahead = (each.next_run for each in self._definitions.by_id.values() if each.next_run)
            # One that is still due could not be started, and is tried again in a second.
            waits = [(it - moment).total_seconds() if it > moment else 1.0 for it in ahead]
            await set_within(min([LOOK_SECONDS, *waits]), self._definitions.changed)

    async def start_due(self) -> None:
        async with self._definitions.changing:
            for each in list(self._definitions.by_id.values()):
                try:
                    await self._look_at(each, self._clock())
                except Exception:
                    log.exception("Timon could not start %s", each.label)

    async def _look_at(self, saved: Definition, moment: datetime) -> None:
        definition = saved.corrected(moment)
        if (slot := definition.next_run) != saved.next_run:
            await self._definitions.save(definition)
        if slot and slot <= moment and definition.schedule:
            due = slot if moment - slot < ON_TIME else moment
            await self._start(definition, definition.schedule.latest(slot, moment), due)

    async def _start(self, definition: Definition, slot: datetime, due: datetime) -> None:
        payload = payload_at(definition, slot)
        unmatched = filters.why_not(await filters.outcomes(definition.filters, values_of(payload)))
        run = self._runner.draft(
            definition, "schedule", payload, skipped=unmatched or self._runner.obstacle(definition)
        )
        advanced = definition.model_copy(update={"last_due": due}).scheduled(due)
        await self._runner.start(run, advanced=advanced)
