"""The history of an agent's settings: a copy after each change, compared when it is read."""

import json
from itertools import pairwise
from typing import Any

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.store.database import Connection, Row, fetch, insert
from timon_lab.model.agent_history import ChangedSetting, SettingsChange, SettingsVersion
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

from .settings import SETTINGS

_BLANK = {name: field.default for name, field in Agent.model_fields.items() if not field.is_required()}


def record(connection: Connection, row: Row, change: SettingsChange, author: Principal) -> None:
    """`row` is the agent's, as it is being saved."""
    [last] = fetch(
        connection, "SELECT max(version) AS n FROM store.agent_history WHERE agent_id = ?", [row["id"]]
    )
    entry = {"agent_id": row["id"], "version": (last["n"] or 0) + 1, "change": change, "saved_at": now()}
    entry |= {
        "author": author.name,
        "author_id": author.agent_id,
        "name": row["name"],
        "settings": row["settings"],
    }
    insert(connection, "agent_history", [entry])


def _values(row: Row) -> dict[str, Any]:
    saved = _BLANK | json.loads(row["settings"])
    return {name: saved[name] for name in SETTINGS}


def _brief(value: Any) -> str:
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return one_line(text, 40) or "(none)"


def _by_stage(values: dict[str, Any]) -> dict[str, Any]:
    """With each setting of each stage apart, so that a change names the one that it touched."""
    stages = values["stage_settings"].items()
    apart = {f"{stage}.{name}": it for stage, own in stages for name, it in own.items() if it}
    return {name: it for name, it in values.items() if name != "stage_settings"} | apart


def select_versions(connection: Connection, agent: Agent, limit: int) -> list[SettingsVersion]:
    """Newest first."""
    names = {row["id"]: row["name"] for row in fetch(connection, "SELECT id, name FROM store.agents")}
    query = "FROM store.agent_history WHERE agent_id = ? ORDER BY version DESC LIMIT ?"
    rows = fetch(connection, query, [agent.id, limit + 1])

    def shown(row: Row | None) -> dict[str, Any]:
        if row is None:
            return _BLANK
        values = {"name": row["name"], **_values(row)}
        listed = values["orchestrates"]
        return values | {
            "reports_to": names.get(values["reports_to"]),
            "orchestrates": listed and sorted(names[each] for each in listed),
        }

    def version(row: Row, earlier: Row | None) -> SettingsVersion:
        before, after = _by_stage(shown(earlier)), _by_stage(shown(row))
        changes = [
            ChangedSetting(setting=name, before=before.get(name), after=value)
            for name, value in (after | dict.fromkeys(sorted(before.keys() - after.keys()))).items()
            if value != before.get(name)
        ]
        summary = "; ".join(
            f"{each.setting}: {_brief(each.before)} → {_brief(each.after)}" for each in changes
        )
        author = names.get(row["author_id"], row["author"])
        return SettingsVersion(
            **row | {"author": author}, changes=changes, summary=summary if earlier else ""
        )

    return [version(row, earlier) for row, earlier in pairwise([*rows, None]) if row][:limit]


def select_settings(connection: Connection, agent: Agent, version: int) -> dict[str, Any]:
    """With other agents by ID."""
    for row in fetch(
        connection, "FROM store.agent_history WHERE agent_id = ? AND version = ?", [agent.id, version]
    ):
        return _values(row)
    raise TimonError(
        "not_found",
        f"The settings of {agent.name} have no version {version}. "
        f"`timon agent history list {agent.name}` shows them.",
    )
