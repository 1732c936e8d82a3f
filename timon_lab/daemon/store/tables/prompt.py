# `injections.position` is NULL for a file of the working folder. Missions of earlier releases have one text
# in `store.prompts` instead.
SCRIPT = """
    CREATE TABLE store.texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE store.injections (
        mission_id TEXT NOT NULL, position INTEGER, name TEXT NOT NULL, kind TEXT NOT NULL, key TEXT,
        source TEXT, hash TEXT NOT NULL, tokens INTEGER NOT NULL, mode TEXT, scope TEXT, read_tokens INTEGER,
        measured BOOLEAN, note TEXT, secret TEXT, allowed_tools TEXT[]
    );
    CREATE TABLE store.fingerprints (
        mission_id TEXT NOT NULL, version TEXT NOT NULL, told TEXT NOT NULL, cache TEXT NOT NULL
    );
    ALTER TABLE store.missions ADD COLUMN previous_id TEXT;
"""
