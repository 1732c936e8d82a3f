# A deleted agent's row stays for its missions' sake; it can be restored while `store.trash` has it.
# What earlier releases deleted starts its time in the trash with the upgrade.
SCRIPT = """
    CREATE TABLE store.doc_versions (
        agent_id TEXT NOT NULL, file TEXT NOT NULL, version INTEGER NOT NULL, change TEXT NOT NULL,
        author TEXT, author_id TEXT, saved_at TIMESTAMPTZ NOT NULL, hash TEXT NOT NULL, size INTEGER NOT NULL,
        masked BOOLEAN NOT NULL, text TEXT NOT NULL
    );
    CREATE TABLE store.agent_history (
        agent_id TEXT NOT NULL, version INTEGER NOT NULL, change TEXT NOT NULL, author TEXT NOT NULL,
        author_id TEXT, saved_at TIMESTAMPTZ NOT NULL, name TEXT NOT NULL, settings JSON NOT NULL
    );
    INSERT INTO store.agent_history
        SELECT id, 1, 'created', owner, NULL, created_at, name, settings FROM store.agents;
    CREATE TABLE store.trash (agent_id TEXT NOT NULL, since TIMESTAMPTZ NOT NULL, deleted_by TEXT);
    INSERT INTO store.trash SELECT id, now(), NULL FROM store.agents WHERE deleted_at IS NOT NULL;
    CREATE TABLE store.pictures (version TEXT PRIMARY KEY, media_type TEXT NOT NULL, data BLOB NOT NULL);
    CREATE TABLE store.roles (name TEXT PRIMARY KEY, settings JSON NOT NULL);
    CREATE TABLE store.projects (name TEXT PRIMARY KEY, settings JSON NOT NULL);
"""
