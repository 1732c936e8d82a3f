"""What the daemon does for its operator: backups, retention, usage files and metrics."""

import asyncio
import logging

from timon_lab.model.errors import TimonError

from .automations.automations import Automations
from .backups.erasing import refuse_if_erased
from .backups.live import Backups
from .backups.routines import Nightly, own_minute
from .kanban.kanban import Kanban
from .usage.export import Usage
from .usage.metrics import Metrics

log = logging.getLogger(__name__)

LAST_EXPORT_SECONDS = 5.0
"""A Hub gives a server ten seconds to stop."""


class Upkeep:
    def __init__(self, kanban: Kanban, automations: Automations) -> None:
        around = kanban.missions.around
        self.backups, self.usage = Backups(around), Usage(around)
        self.nightly, self.metrics = Nightly(self.backups, kanban), Metrics(kanban, automations)
        around.before_message.append(refuse_if_erased)
        minute = own_minute(around.home, self.usage.name)
        automations.system.declared += [*self.nightly.routines(minute), *self.usage.routines(minute)]

    async def close(self) -> None:
        """Once the last turn has ended, and before the store closes."""
        self.metrics.stop()
        if self.usage.folder:
            try:
                await asyncio.wait_for(self.usage.export(None), LAST_EXPORT_SECONDS)
            except (TimonError, TimeoutError) as error:
                log.warning("Usage is exported at the next start: %s", str(error) or "it took too long now.")
