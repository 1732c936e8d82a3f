"""Missions, turns and parts as they are stored, and read back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.prompt.items import prompt_text
from timon_lab.daemon.prompt.kept import select_items
from timon_lab.daemon.skills.received import Received
from timon_lab.daemon.store.database import Connection, Row, fetch
from timon_lab.daemon.store.views import STREAMED_TEXT
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission, Turn, TurnResult
from timon_lab.model.transcript import Part, RequestPart, ToolPart

from .messages import Message

QUEUED_PREVIEW = 200
PART_COLUMNS = {"seq", "turn", "kind", "at", "text"}
_PART: TypeAdapter[Part] = TypeAdapter(Part, config={"defer_build": True})


@dataclass
class Stored:
    """What it takes to go on with a mission."""

    mission: Mission
    system_prompt: str
    skills: Received
    session_id: str | None = None
    last_seq: int = 0
    runs: int = 0
    unfinished_turns: list[Turn] = field(default_factory=list)
    unfinished_parts: list[Part] = field(default_factory=list)
    queued: dict[int, Message] = field(default_factory=dict)


def chain_behind(mission: Mission | None) -> Chain:
    return Chain(mission.chain, mission.chain_trail) if mission else NO_CHAIN


def mission_row(mission: Mission, session_id: str | None) -> Row:
    return mission.model_dump(exclude={"agent", "queued", "cached"}) | {"session_id": session_id}


def part_row(mission_id: str, part: Part) -> Row:
    row = {name: getattr(part, name, None) for name in ("seq", "turn", "kind", "at", "text", "duration_ms")}
    tool = status = None
    if isinstance(part, ToolPart):
        tool, status = part.call.tool, str(part.call.status)
    elif isinstance(part, RequestPart):
        tool, status = part.request.call.tool if part.request.call else None, part.request.status
    data = part.model_dump_json(exclude=PART_COLUMNS)
    return row | {"mission_id": mission_id, "tool": tool, "status": status, "data": data}


def select_missions(connection: Connection, where: str, values: Sequence[Any], limit: int) -> list[Mission]:
    return _select(connection, f"{where} ORDER BY m.updated_at DESC LIMIT ?", [*values, limit])


def _select(connection: Connection, which: str, values: Sequence[Any]) -> list[Mission]:
    rows = fetch(
        connection,
        "SELECT m.*, a.name AS agent FROM store.missions m JOIN store.agents a ON a.id = m.agent_id"
        f" WHERE {which}",
        values,
    )
    queued = fetch(
        connection,
        f"SELECT mission_id, turn, left(text, {QUEUED_PREVIEW}) AS text FROM store.queued ORDER BY turn",
    )
    return [
        Mission(**row, queued=[each for each in queued if each["mission_id"] == row["id"]]) for row in rows
    ]


def no_mission(mission_id: str) -> TimonError:
    return TimonError("not_found", f"There is no mission {mission_id!r}. `timon mission list` shows them.")


def select_mission(connection: Connection, mission_id: str) -> Mission:
    if found := _select(connection, "m.id = ?", [mission_id]):
        return found[0]
    raise no_mission(mission_id)


def select_parts(
    connection: Connection, where: str, values: Sequence[Any], limit: int | None = None
) -> list[Part]:
    """The last `limit` parts that match, oldest first."""
    rows = fetch(
        connection,
        'SELECT p.seq, p.turn, p.kind, p."at", concat(p.text, c.text) AS text, p.data'
        f" FROM (FROM store.parts WHERE {where} ORDER BY mission_id DESC, seq DESC LIMIT ?) p"
        f" LEFT JOIN {STREAMED_TEXT} c USING (mission_id, seq) ORDER BY p.mission_id, p.seq",
        [*values, limit],
    )
    return [_PART.validate_python(json.loads(row["data"]) | row) for row in rows]


def select_turn(connection: Connection, mission_id: str, turn: int) -> TurnResult:
    key = [mission_id, turn]
    found = fetch(connection, "FROM store.turns WHERE mission_id = ? AND turn = ?", key)
    if not found:
        raise TimonError("not_found", f"Mission {mission_id} has no turn {turn}.")
    said = select_parts(connection, "mission_id = ? AND turn = ? AND kind = 'text'", key)
    result = TurnResult(**found[0], text="\n\n".join(getattr(part, "text", "") for part in said))
    for row in fetch(connection, "FROM store.results WHERE mission_id = ? AND turn = ?", key):
        result.value, result.value_problem = json.loads(row["value"]), row["problem"]
    return result


def select_stored(connection: Connection, mission_id: str) -> Stored:
    def own(select: str, table: str, rest: str = "") -> list[Row]:
        return fetch(
            connection, f"SELECT {select} FROM store.{table} WHERE mission_id = ? {rest}", [mission_id]
        )

    queued = {
        row.pop("turn"): Message(**row) for row in own("* EXCLUDE mission_id", "queued", "ORDER BY turn")
    }
    items = select_items(connection, mission_id)
    return Stored(
        mission=select_mission(connection, mission_id),
        system_prompt=prompt_text(items),
        skills=Received.within(items),
        session_id=fetch(connection, "FROM store.missions WHERE id = ?", [mission_id])[0]["session_id"],
        last_seq=own("coalesce(max(seq), 0) AS seq", "parts")[0]["seq"],
        runs=own("count(started_at) AS runs", "turns")[0]["runs"],
        unfinished_turns=[
            Turn(**row)
            for row in own("*", "turns", "AND state IN ('queued', 'working')")
            if row["turn"] not in queued
        ],
        unfinished_parts=select_parts(
            connection, "mission_id = ? AND status IN ('running', 'open')", [mission_id]
        ),
        queued=queued,
    )


def fold_streamed_text(connection: Connection) -> None:
    """Close the parts that were still streaming when the daemon last stopped."""
    if fetch(connection, "FROM store.chunks LIMIT 1"):
        connection.execute(
            f"UPDATE store.parts p SET text = concat(p.text, c.text) FROM {STREAMED_TEXT} c"
            " WHERE c.mission_id = p.mission_id AND c.seq = p.seq; DELETE FROM store.chunks"
        )
