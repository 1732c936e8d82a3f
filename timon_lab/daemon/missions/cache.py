"""Finding a finished turn that was asked exactly the same."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from timon_lab.daemon.store.database import Connection, Row, fetch
from timon_lab.model.missions import Mission, RecordedTurn
from timon_lab.model.transcript import Part, ToolPart

from .messages import Order
from .rows import select_mission, select_parts
from .uploads import Uploads

# With the owner, so that no account is answered from another's mission.
SETTINGS = {"agent_id", "owner", "backend", "model", "thinking", "cwd"}
RECORDED_TURNS = """
    WITH found AS (FROM store.replies WHERE key IN (SELECT unnest(?::TEXT[]))),
    said AS (
        SELECT mission_id, turn, string_agg(text, E'\\n\\n' ORDER BY seq) AS text
        FROM store.parts SEMI JOIN found USING (mission_id, turn) WHERE kind = 'text' GROUP BY ALL
    )
    SELECT t.*, key, value, coalesce(text, '') AS text FROM found JOIN store.turns t USING (mission_id, turn)
        LEFT JOIN store.results USING (mission_id, turn) LEFT JOIN said USING (mission_id, turn)
"""


@dataclass(frozen=True)
class SoFar:
    """A conversation up to a turn."""

    parts: Sequence[Part] = ()
    results: Sequence[Row] = ()
    mission_id: str = ""

    def facts(self) -> list[object]:
        calls = {"call": {"tool", "status", "command", "paths", "url", "arguments", "output"}}
        facts: list[object] = [
            part.model_dump(include=calls if isinstance(part, ToolPart) else {"kind", "text", "appendix"})
            for part in self.parts
        ]
        # Two results that were cut may differ past the cut.
        cut = any(isinstance(part, ToolPart) and part.cut for part in self.parts)
        return [*facts, *self.results, *[self.mission_id] * cut]


def conversation_until(connection: Connection, mission_id: str, turn: int) -> SoFar:
    where, key = "mission_id = ? AND turn <= ?", [mission_id, turn]
    parts = select_parts(connection, f"{where} AND kind IN ('user', 'text', 'tool')", key)
    return SoFar(
        parts,
        fetch(connection, f"SELECT value FROM store.results WHERE {where} ORDER BY turn", key),
        mission_id,
    )


def cache_key(order: Order, mission: Mission, prompt: str, so_far: SoFar, uploads: Uploads) -> str:
    """`prompt` is the `cache` of its fingerprints."""
    facts = {
        "text": order.text,
        "attachments": [
            each.model_dump() | {"upload": each.upload and uploads.digest(each.upload)}
            for each in order.attachments
        ],
        "output": order.output_schema,
        "functions": [each.model_dump() for each in order.offer.functions],
        "variant": order.variant,
        "settings": mission.model_dump(include=SETTINGS),
        "prompt": prompt,
        "conversation": so_far.facts(),
    }
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def recorded_reply(connection: Connection, key: str) -> Mission | None:
    """The mission as if it had just accepted the message: `turn` is the one that answers it."""
    for row in fetch(connection, "FROM store.replies WHERE key = ?", [key]):
        mission = select_mission(connection, row["mission_id"])
        return mission.model_copy(update={"turn": row["turn"], "cached": True})
    return None


def recorded_turns(connection: Connection, keys: dict[str, int]) -> list[RecordedTurn]:
    """Many at once. `keys` has the position of each."""
    rows = fetch(connection, RECORDED_TURNS, [list(keys)]) if keys else []
    return [
        RecordedTurn(**row | {"position": keys[row["key"]], "value": json.loads(row["value"] or "null")})
        for row in rows
    ]
