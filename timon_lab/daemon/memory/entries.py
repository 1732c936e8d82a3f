"""The notes and pitfalls that agents record, as they are stored and found."""

from collections.abc import Sequence
from typing import Any

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.store.database import Connection, Row, fetch
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.memory import EntryKind, MemoryEntry

ENTRIES_PER_AGENT = 5000
SEARCH_WORDS = 20
_PUNCTUATION = "\"'`.,;:!?()[]\u201c\u201d\u2018\u2019"
_LIVING = "store.memories e JOIN store.agents a ON a.id = e.agent_id AND a.deleted_at IS NULL"
Condition = tuple[str, Sequence[Any]]


def visible_to(agent: Agent, mission_id: str | None) -> Condition:
    """Narrowing an agent's scope hides its wider entries, and deletes none."""
    this_session = "e.agent_id = ? AND e.mission_id = ?"
    if agent.memory_scope == "session":
        return this_session, [agent.id, mission_id]
    own = f"({this_session}) OR (e.agent_id = ? AND e.scope != 'session')"
    shared = " OR e.scope = 'global'" if agent.memory_scope == "global" else ""
    return own + shared, [agent.id, mission_id, agent.id]


def select_entries(
    connection: Connection, conditions: Sequence[Condition], limit: int, query: str = ""
) -> list[MemoryEntry]:
    """Those with the most of the query first, and of those the newest. A word counts by its length."""
    typed = query.lower().split()[:SEARCH_WORDS]
    words = list(dict.fromkeys(word.strip(_PUNCTUATION) or word for word in typed))
    hits = " + ".join(f"contains(lower(e.text), ?)::INTEGER * {len(word)}" for word in words) or "1"
    where = "".join(f" AND ({sql})" for sql, _ in conditions)
    rows = fetch(
        connection,
        f"SELECT e.*, a.name AS agent, {hits} AS hits FROM {_LIVING} WHERE hits > 0{where}"
        " ORDER BY hits DESC, e.recorded_at DESC LIMIT ?",
        [*words, *(value for _, values in conditions for value in values), limit],
    )
    return [MemoryEntry(**row) for row in rows]


def select_shared(connection: Connection, limit: int) -> list[Row]:
    """Each text once. What more agents recorded comes first, and then the newest."""
    return fetch(
        connection,
        "SELECT max(e.kind) AS kind, min(e.text) AS text, list(DISTINCT a.name ORDER BY a.name) AS agents"
        f" FROM {_LIVING} WHERE e.scope = 'global' GROUP BY lower(e.text)"
        " ORDER BY count(DISTINCT e.agent_id) DESC, max(e.recorded_at) DESC LIMIT ?",
        [limit],
    )


def entry_row(
    connection: Connection, agent: Agent, mission_id: str | None, kind: EntryKind, text: str
) -> Row:
    """What is recorded again keeps its ID, and becomes the newest. A pitfall stays one."""
    same = "scope = ? AND lower(text) = lower(?) AND (scope != 'session' OR mission_id = ?)"
    [known] = fetch(
        connection,
        "SELECT count(*) AS entries, any_value(id) FILTER (same) AS id,"
        " bool_or(same AND kind = 'pitfall') AS is_pitfall"
        f" FROM (SELECT id, kind, {same} AS same FROM store.memories WHERE agent_id = ?)",
        [agent.memory_scope, text, mission_id, agent.id],
    )
    if known["id"] is None and known["entries"] >= ENTRIES_PER_AGENT:
        raise TimonError(
            "quota",
            f"{agent.name} has {ENTRIES_PER_AGENT:,} notes and pitfalls already. "
            "Remove some with `timon memory rm` or `timon memory clear`.",
        )
    return {
        "id": known["id"] or new_id(),
        "agent_id": agent.id,
        "kind": "pitfall" if known["is_pitfall"] else kind,
        "text": text,
        "scope": agent.memory_scope,
        "mission_id": mission_id,
        "recorded_at": now(),
    }
