SCRIPT = """
    CREATE TABLE store.texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE store.injections (
        mission_id TEXT NOT NULL, position INTEGER, name TEXT NOT NULL, kind TEXT NOT NULL, key TEXT,
        source TEXT, hash TEXT NOT NULL, tokens INTEGER NOT NULL, mode TEXT, scope TEXT, read_tokens INTEGER,
        measured BOOLEAN, note TEXT
    );
"""
