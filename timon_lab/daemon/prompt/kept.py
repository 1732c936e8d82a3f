"""A mission's prompt in the database. Each distinct text is there once, masked."""

import json
from dataclasses import asdict, dataclass

from timon_lab.daemon.core.masking import MASK
from timon_lab.daemon.store.database import Connection, fetch, insert
from timon_lab.model.prompt import Injection

from .items import item_of, text_hash

COLUMNS: dict[str, str] = {
    **dict.fromkeys(("name", "kind", "key", "source", "hash", "mode", "scope", "note", "secret"), "TEXT"),
    **dict.fromkeys(("tokens", "read_tokens"), "INTEGER"),
    "measured": "BOOLEAN",
    "allowed_tools": "TEXT[]",
}
# Rows travel as one JSON value: binding each field of a thousand skills would take seconds.
_ITEMS = f"SELECT unnest(from_json(?, '{json.dumps([COLUMNS | {'position': 'INTEGER'}])}'), max_depth := 2)"
_TEXTS = """SELECT unnest(from_json(?, '[{"hash": "TEXT", "text": "TEXT"}]'), max_depth := 2)"""
WHOLE = "This mission is from a release that kept the prompt as one text."


@dataclass(frozen=True)
class Fingerprints:
    """Of a prompt without what agents recorded."""

    version: str
    """Of the masked text, for anyone to see."""
    told: str
    """Of the text in clear."""
    cache: str
    """Of that and of the catalogue skills' instructions, which shape a reply as much."""


@dataclass(frozen=True)
class BuiltPrompt:
    text: str
    """For the agent, so with its vault values."""
    items: list[Injection]
    """As they are shown and stored."""
    prints: Fingerprints

    @property
    def skill_tools(self) -> list[str]:
        rules = (rule for item in self.items for rule in item.allowed_tools)
        # A masked value would read as a wildcard.
        return list(dict.fromkeys(rule for rule in rules if MASK not in rule))


def insert_prompt(connection: Connection, mission_id: str, prompt: BuiltPrompt) -> None:
    texts = {item.hash: item.text for item in prompt.items}
    rows = [item.model_dump(include=set(COLUMNS)) | {"position": item.number} for item in prompt.items]
    connection.execute(
        f"INSERT INTO store.texts FROM ({_TEXTS}) ANTI JOIN store.texts USING (hash)",
        [json.dumps([{"hash": key, "text": text} for key, text in texts.items()])],
    )
    connection.execute(
        f"INSERT INTO store.injections BY NAME SELECT ? AS mission_id, * FROM ({_ITEMS})",
        [mission_id, json.dumps(rows)],
    )
    insert(connection, "fingerprints", [{"mission_id": mission_id, **asdict(prompt.prints)}])


def select_items(connection: Connection, mission_id: str) -> list[Injection]:
    rows = fetch(
        connection,
        "SELECT i.*, position AS number, t.text FROM store.injections i JOIN store.texts t USING (hash)"
        " WHERE mission_id = ? ORDER BY position NULLS LAST, name",
        [mission_id],
    )
    return [Injection(**row) for row in rows] or [
        item_of("The whole prompt", "whole", text).model_copy(update={"note": WHOLE})
        for text in _old_prompt(connection, mission_id)
    ]


def select_prints(connection: Connection, mission_id: str) -> Fingerprints:
    query = "SELECT version, told, cache FROM store.fingerprints WHERE mission_id = ?"
    for row in fetch(connection, query, [mission_id]):
        return Fingerprints(**row)
    digest = text_hash("".join(_old_prompt(connection, mission_id)))
    return Fingerprints(digest[:12], digest, digest)


def _old_prompt(connection: Connection, mission_id: str) -> list[str]:
    return [row["text"] for row in fetch(connection, "FROM store.prompts WHERE mission_id = ?", [mission_id])]
