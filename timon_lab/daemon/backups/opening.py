"""What happens to a home before its database is opened."""

import logging
from pathlib import Path

from timon_lab.daemon.store.formats import readable_format
from timon_lab.daemon.store.migrations import MIGRATIONS
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

from . import restoring
from .archive import opened
from .packing import pack_at_rest
from .shelf import listed

log = logging.getLogger(__name__)


def prepare(home: Home) -> None:
    """The caller holds the home. It uses the disk, so call it off the event loop."""
    restoring.finish(home)
    version = readable_format(home)
    restoring.clear_drafts(home)
    if version and version < len(MIGRATIONS):
        _back_up_before_migrating(home, version)


def _back_up_before_migrating(home: Home, version: int) -> None:
    earlier = [Path(each.path) for each in listed(home) if each.reason == "migration" and not each.problem]
    try:
        path = pack_at_rest(home, "migration").path
    except OSError as error:
        raise TimonError(
            "unavailable",
            f"This release has to upgrade the home, and cannot back it up first into {home.backups}: "
            f"{error}. Nothing was changed. Check the disk's free space and permissions.",
        ) from None
    log.info("Timon upgrades its home. As it was before, it is in %s", path)
    # Or a service whose upgrade keeps failing would fill the disk.
    for each in earlier:
        with opened(each) as (_, manifest):
            if manifest.format == version:
                each.unlink()
