"""Curated rules. A rule that would not fit is refused, so none is ever left out of a prompt."""

from collections.abc import Sequence

from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.daemon.store.database import Connection, fetch
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.memory import MemoryRule

RULE_TOKENS = 1000
"""For each project, role and agent."""


def select_rules(
    connection: Connection, where: str = "true", values: Sequence[object] = ()
) -> list[MemoryRule]:
    """The widest scope first, and within one the oldest. An agent is stored by ID and shown by name."""
    rows = fetch(
        connection,
        "SELECT r.* REPLACE (coalesce(a.name, r.target) AS target) FROM store.rules r"
        " LEFT JOIN store.agents a ON r.scope = 'agent' AND a.id = r.target"
        f" WHERE a.deleted_at IS NULL AND ({where})"
        " ORDER BY list_position(['project', 'role', 'agent'], r.scope), coalesce(a.name, r.target),"
        " r.created_at",
        values,
    )
    return [MemoryRule(**row, tokens=estimate_tokens(row["text"])) for row in rows]


def rules_for(connection: Connection, agent: Agent) -> list[MemoryRule]:
    project, role = ((each or "").lower() for each in (agent.project, agent.role))
    where = "(r.scope, r.target) IN (('project', ?), ('role', ?), ('agent', ?))"
    return select_rules(connection, where, [project, role, agent.id])


def require_room(text: str, others: Sequence[MemoryRule], holder: str) -> None:
    total = estimate_tokens(text) + sum(each.tokens for each in others)
    if total > RULE_TOKENS:
        raise TimonError(
            "quota",
            f"The rules of {holder} would take about {total:,} tokens, and the cap is {RULE_TOKENS:,}. "
            "Shorten or remove a rule, or put long instructions in a skill.",
        )
