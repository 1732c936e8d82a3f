SCRIPT = """
    CREATE TABLE store.memories (
        id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
        scope TEXT NOT NULL, mission_id TEXT, recorded_at TIMESTAMPTZ NOT NULL
    );
    CREATE TABLE store.rules (
        id TEXT PRIMARY KEY, scope TEXT NOT NULL, target TEXT NOT NULL, text TEXT NOT NULL,
        author TEXT NOT NULL, created_at TIMESTAMPTZ NOT NULL, updated_at TIMESTAMPTZ NOT NULL
    );
"""
