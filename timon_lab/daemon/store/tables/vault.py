SCRIPT = """
    CREATE TABLE store.gateways (
        name TEXT PRIMARY KEY, url TEXT NOT NULL, models TEXT[] NOT NULL, listed BOOLEAN NOT NULL,
        secret TEXT, opencode BOOLEAN NOT NULL
    );
    CREATE TABLE store.profiles (name TEXT NOT NULL, settings JSON NOT NULL, replaced BOOLEAN NOT NULL);
"""
