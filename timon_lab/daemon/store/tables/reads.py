SCRIPT = """
    CREATE TABLE store.skill_reads (
        mission_id TEXT NOT NULL, turn INTEGER NOT NULL, skill TEXT NOT NULL, file TEXT NOT NULL,
        via TEXT NOT NULL, read_at TIMESTAMPTZ NOT NULL
    );
"""
