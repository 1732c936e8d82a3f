"""opencode reports a turn's last model call only, so the turn is added up from its own database."""

import logging
import sqlite3
from contextlib import closing

from timon_lab.model.missions import Usage

from ..acp.meter import Meter
from ..config_files import Json, user_folder
from ..contract import Launch
from ..usage import since

COUNTS = (
    "tokens.input",
    "tokens.cache.read",
    "tokens.cache.write",
    "tokens.output",
    "tokens.reasoning",
    "cost",
)
SUMS = ", ".join(f"total(json_extract(data, '$.{count}'))" for count in COUNTS)
log = logging.getLogger(__name__)


class DatabaseMeter(Meter):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch.state_folder)
        folder = user_folder(launch, "XDG_DATA_HOME", ".local/share") / "opencode"
        self._database = folder / (launch.environment.get("OPENCODE_DB") or "opencode.db")
        self._before: Usage | None = None

    def begin(self, session_id: str) -> None:
        self._session_id = session_id
        self._before = self._totals()

    def so_far(self) -> Usage | None:
        now = self._totals()
        return since(self._before, now) if self._before and now else None

    def finish(self, response: Json) -> Usage:
        return self.so_far() or Usage()

    def _totals(self) -> Usage | None:
        try:
            with closing(sqlite3.connect(f"{self._database.as_uri()}?mode=ro", uri=True)) as database:
                row = database.execute(
                    f"SELECT {SUMS} FROM message WHERE session_id = ?", [self._session_id]
                ).fetchone()
        except sqlite3.Error as error:
            log.warning("opencode's usage is unknown, since %s cannot be read: %s", self._database, error)
            return None
        fresh, cached, stored, written, thought, cost = row
        return Usage(
            input_tokens=fresh + cached + stored,
            cached_tokens=cached,
            output_tokens=written + thought,
            # It records zero for a model whose price it does not know.
            cost_usd=cost or None,
        )
