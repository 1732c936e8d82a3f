"""Choosing missions by filters and text, a page at a time."""

from dataclasses import dataclass
from typing import Any

from timon_lab.daemon.core.ownership import sees_everyones
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection, fetch
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import BUSY, Mission
from timon_lab.model.moments import parse_moment
from timon_lab.model.reports import MissionFacets, MissionOrder, MissionSummary

from .rows import no_mission, select_missions
from .sight import OWN, SEEN
from .surroundings import Surroundings

SOURCE = "store.missions m JOIN store.agents a ON a.id = m.agent_id"
SORT_COLUMNS: dict[MissionOrder, str] = {"active": "updated_at", "started": "started_at"}
# The options mean "any letter case" and "no character is special".
MATCHES = "regexp_matches({}, ?, 'il')"
SIGHT = ("visible_to", "own", "own_or_board")
CONDITIONS = {
    "visible_to": "(m.agent_id = ? OR m.origin = 'agent'"
    " AND m.parent_id IN (SELECT id FROM store.missions WHERE agent_id = ?))",
    "own": OWN,
    "own_or_board": SEEN,
    "agent_id": "m.agent_id = ?",
    "deleted_agent": "a.name = lower(?)",
    "state": "m.state = ?",
    "project": "lower(m.project) = lower(?)",
    "backend": "m.backend = lower(?)",
    "origin": "m.origin = ?",
    "exclude_origin": "m.origin <> ?",
    "exclude_origins": "m.origin NOT IN (SELECT unnest(?::TEXT[]))",
    "since": "m.started_at >= ?",
    "until": "m.started_at <= ?",
    "ids": "m.id IN (SELECT unnest(?::TEXT[]))",
    "search": f"(m.id = ? OR {MATCHES.format('m.title')} OR m.id IN ("
    f"SELECT mission_id FROM main.messages WHERE {MATCHES.format('text')}"
    f" UNION ALL SELECT mission_id FROM store.queued WHERE {MATCHES.format('text')}))",
}


@dataclass(frozen=True)
class Selection:
    """The missions that pass some `CONDITIONS`."""

    filters: dict[str, Any]
    evaluations: bool = True
    """Whether a skill's trial runs may be among them."""

    @classmethod
    async def of(cls, caller: Principal, around: Surroundings, **given: Any) -> "Selection":
        """A filter that is None or blank is not applied."""
        filters = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        filters = {name: value for name, value in filters.items() if value not in (None, "")}
        for name in filters.keys() & {"since", "until"}:
            filters[name] = parse_moment(name, filters[name], end_of_day=name == "until")
        if agent := filters.pop("agent", None):
            try:
                filters["agent_id"] = around.agents.named(agent).id
            except TimonError:
                if not await around.store.rows("SELECT id FROM store.agents WHERE name = lower(?)", [agent]):
                    raise
                filters["deleted_agent"] = agent
        if caller.agent_id:
            filters["visible_to"] = caller.agent_id
        if not sees_everyones(caller):
            filters["own_or_board" if "kanban:read" in caller.rights else "own"] = caller.account
        # Facets take no filters, and must offer the origin that shows these.
        return cls(filters, evaluations=not given or filters.get("origin") == "evaluation")

    def page(
        self, connection: Connection, order: MissionOrder, after: str | None, limit: int
    ) -> list[Mission]:
        column, (where, values) = SORT_COLUMNS[order], self._where()
        if after:
            # A place, not a count of rows, so that missions that come and go meanwhile shift nothing.
            seen, viewer = Selection({k: v for k, v in self.filters.items() if k in SIGHT})._where()
            found = fetch(connection, f"FROM store.missions m WHERE {seen} AND id = ?", [*viewer, after])
            if not found:
                raise no_mission(after)
            where += f" AND (m.{column}, m.id) < (?, ?)"
            values += [found[0][column], after]
        chosen = f"SELECT m.id FROM {SOURCE} WHERE {where} ORDER BY m.{column} DESC, m.id DESC LIMIT ?"
        missions = select_missions(connection, f"m.id IN ({chosen})", [*values, limit], limit)
        return sorted(missions, key=lambda mission: (getattr(mission, column), mission.id), reverse=True)

    def summary(self, connection: Connection) -> MissionSummary:
        figures = (
            "count(*) AS missions, count(*) FILTER (m.state IN ?) AS running,"
            " sum(input_tokens) AS input_tokens, sum(cached_tokens) AS cached_tokens,"
            " sum(output_tokens) AS output_tokens, sum(cost_usd) AS cost_usd,"
            " count(*) - count(input_tokens + output_tokens) AS unknown_tokens,"
            " count(*) - count(cost_usd) AS unknown_cost"
        )
        return MissionSummary(**self._aggregate(connection, figures, list(BUSY)))

    def facets(self, connection: Connection) -> MissionFacets:
        columns = {"agent": "a.name", "project": "m.project", "backend": "m.backend", "origin": "m.origin"}
        lists = ", ".join(f"list(DISTINCT {column}) AS {name}" for name, column in columns.items())
        found = self._aggregate(connection, lists)
        return MissionFacets(**{name: sorted(filter(None, values or ())) for name, values in found.items()})

    def _aggregate(self, connection: Connection, select: str, *first: Any) -> dict[str, Any]:
        where, values = self._where()
        return fetch(connection, f"SELECT {select} FROM {SOURCE} WHERE {where}", [*first, *values])[0]

    def _where(self) -> tuple[str, list[Any]]:
        conditions = [CONDITIONS[name] for name in self.filters]
        where = " AND ".join(["true" if self.evaluations else "m.origin <> 'evaluation'", *conditions])
        values = [value for name, value in self.filters.items() for _ in range(CONDITIONS[name].count("?"))]
        return where, values
