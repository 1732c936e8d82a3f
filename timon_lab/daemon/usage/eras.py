"""Which file a turn is counted in.

A home that is restored, copied or moved begins a new era, with a file of its own. So a copy and its original
never write over each other, and the turns that they have in common are counted once.
"""

import getpass
import os
import re
from datetime import datetime

from pydantic import BaseModel, TypeAdapter

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.store.settings import keep_setting, read_setting
from timon_lab.home import Home
from timon_lab.hub import this_hub


class Era(BaseModel):
    id: str
    name: str
    place: str
    """Differs between a home and any copy of it."""
    since: datetime | None
    """None for the first."""

    @property
    def file_name(self) -> str:
        words = re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:40].strip("-")
        return "-".join(filter(None, [words, self.id])) + ".parquet"


_ERAS = TypeAdapter(list[Era])


def default_name() -> str:
    if hub := this_hub():
        return "/".join(filter(None, [hub.user, hub.server]))
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return str(os.getuid())


async def load_eras(store: Store, home: Home, name: str) -> list[Era]:
    """The last is the present one."""
    eras = _ERAS.validate_python(await read_setting(store, "usage_eras", []))
    place = f"{home.database.stat().st_ino}:{home.root}"
    if not eras or (eras[-1].name, eras[-1].place) != (name, place):
        eras.append(Era(id=new_id(), name=name, place=place, since=now() if eras else None))
        await keep_setting(store, "usage_eras", _ERAS.dump_python(eras, mode="json"))
    return eras
