from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Store
from timon_lab.model.accounts import AuditEntry, Outcome
from timon_lab.model.moments import parse_moment

from .operations import Name

CONDITIONS = {
    "account": "account = ?",
    "operation": "starts_with(operation || '.', rtrim(lower(?), '.') || '.')",
    "outcome": "outcome = ?",
    "search": "contains(lower(concat_ws(' ', operation, actor, arguments, subject, address)), lower(?))",
    "since": '"at" >= ?',
    "until": '"at" <= ?',
    "before": "id < ?",
}


class AuditOperations:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("audit.list", right="history:read")
    async def list_all(
        self,
        caller: Principal,
        *,
        account: Name | None = None,
        operation: Label | None = None,
        outcome: Outcome | None = None,
        search: Label | None = None,
        since: Label | None = None,
        until: Label | None = None,
        before: Annotated[int, Field(ge=0, lt=2**63)] | None = None,
        limit: Count = 50,
    ) -> list[AuditEntry]:
        """List who asked for which change, from where, and what came of it, the newest first.

        `operation` is a name or its start, such as `agent`. `since` and `until` are a date, an ISO time, or
        an age such as `7d`. For the next page, pass the last `id` as `before`.
        """
        given: dict[str, Any] = {
            name: value for name, value in locals().items() if name in CONDITIONS and value not in (None, "")
        }
        for name in given.keys() & {"since", "until"}:
            given[name] = parse_moment(name, given[name], end_of_day=name == "until")
        where = " AND ".join(["true", *(CONDITIONS[name] for name in given)])
        query = f"FROM store.audit WHERE {where} ORDER BY id DESC LIMIT ?"
        return [AuditEntry(**row) for row in await self._store.rows(query, [*given.values(), limit])]
