"""The record of who asked for which change. Rows are gathered, so that a busy second adds one commit."""

import asyncio
import json
import logging
import time
from collections.abc import Mapping
from typing import Any

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Row, Store
from timon_lab.model.accounts import AuditEntry
from timon_lab.model.errors import TimonError

from .redaction import account_of_arguments

log = logging.getLogger(__name__)

GATHER_SECONDS = 1.0
MOST_GATHERED = 500
ERROR_CHARACTERS = 300
# A page or a cell acknowledges something. The call that asked for it has a row of its own.
RECEIPTS = frozenset(
    {"notebook.page.take", "notebook.page.report", "notification.mark_shown", "client.answer_call"}
)
_TEXTS = [name for name in AuditEntry.model_fields if name not in ("id", "at")]
_SHAPE = json.dumps([{"id": "BIGINT", "at": "TIMESTAMPTZ", **dict.fromkeys(_TEXTS, "TEXT")}])
# One parameter for all rows: binding each value would hold the writer up.
_INSERT = f"INSERT INTO store.audit BY NAME SELECT unnest(from_json(?, '{_SHAPE}'), recursive := true)"


def _outcome(error: BaseException | None) -> Row:
    if error is None:
        return {"outcome": "done", "error": None}
    if not isinstance(error, TimonError):
        return {"outcome": "failed", "error": "unavailable"}
    if error.code == "forbidden":
        return {"outcome": "refused", "error": masker.text(error.message)[:ERROR_CHARACTERS]}
    # Its message may quote what was typed, and that may be a secret in the wrong place.
    return {"outcome": "failed", "error": error.code}


class Audit:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._gathered: list[Row] = []
        self._timer: asyncio.TimerHandle | None = None
        self._writing = asyncio.Lock()
        self._last_id = 0

    def record(
        self,
        caller: Principal,
        operation: Operation,
        arguments: Mapping[str, Any],
        result: object = None,
        error: BaseException | None = None,
    ) -> None:
        outcome = _outcome(error)
        if operation.name in RECEIPTS and outcome["outcome"] != "refused":
            return
        self._last_id = max(self._last_id + 1, time.time_ns() // 1000)
        subject = getattr(result, "id", None)
        self._gathered.append(
            {
                "id": self._last_id,
                "at": now().isoformat(),
                "account": caller.account,
                "actor_kind": caller.kind,
                "actor": caller.name,
                "mission_id": caller.mission_id or None,
                "operation": operation.name,
                "arguments": account_of_arguments(operation, arguments, failed=error is not None),
                "subject": subject if isinstance(subject, str) else None,
                **outcome,
                **vars(caller.origin),
            }
        )
        if len(self._gathered) == MOST_GATHERED:
            in_background(self.settle())
        elif self._timer is None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(GATHER_SECONDS, lambda: in_background(self.settle()))

    async def settle(self) -> None:
        """Returns once all that was recorded so far can be read."""
        async with self._writing:
            if self._timer is not None:
                self._timer.cancel()
            rows, self._gathered, self._timer = self._gathered, [], None
            try:
                if rows:
                    # Half of a surrogate pair, which a caller can type, is no text to DuckDB.
                    text = json.dumps(rows, ensure_ascii=False).encode(errors="replace").decode()
                    await self._store.execute(_INSERT, [text])
            except TimonError as error:
                log.error("%d rows of the audit are lost: %s", len(rows), error.message)
