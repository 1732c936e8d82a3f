"""Finding a finished turn that was asked exactly the same."""

import hashlib
import json
from collections.abc import Sequence

from timon_lab.daemon.store.database import Connection, fetch
from timon_lab.model.missions import Mission
from timon_lab.model.transcript import Part, TextPart, UserPart

from .messages import Order
from .rows import select_mission, select_parts
from .uploads import Uploads

SETTINGS = {"agent_id", "owner", "backend", "model", "thinking", "cwd"}


def conversation_until(connection: Connection, mission_id: str, turn: int) -> list[Part]:
    where = "mission_id = ? AND turn <= ? AND kind IN ('user', 'text', 'tool')"
    return select_parts(connection, where, [mission_id, turn])


def cache_key(
    order: Order, mission: Mission, system_prompt: str, so_far: Sequence[Part], uploads: Uploads
) -> str:
    """`system_prompt` is whatever the prompt builder gave, so all that goes into a prompt counts."""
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
        "prompt": system_prompt,
        "conversation": [
            part.model_dump(include={"kind", "text", "appendix"})
            for part in so_far
            if isinstance(part, UserPart | TextPart)
        ],
    }
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def recorded_reply(connection: Connection, key: str) -> Mission | None:
    """The mission as if it had just accepted the message: `turn` is the one that answers it."""
    for row in fetch(connection, "FROM store.replies WHERE key = ?", [key]):
        mission = select_mission(connection, row["mission_id"])
        return mission.model_copy(update={"turn": row["turn"], "cached": True})
    return None
