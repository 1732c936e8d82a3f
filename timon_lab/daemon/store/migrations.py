"""The database's tables. Append a migration to change them; never edit one that was released.

There are no foreign keys or extra indexes, because DuckDB refuses to alter tables that have them.
"""

import duckdb

from timon_lab.model.errors import TimonError

MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE store.agents (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT NOT NULL, settings JSON NOT NULL,
        created_at TIMESTAMPTZ NOT NULL, deleted_at TIMESTAMPTZ
    );
    CREATE TABLE store.backends (name TEXT PRIMARY KEY, command TEXT[] NOT NULL);
    CREATE TABLE store.missions (
        id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, project TEXT, title TEXT NOT NULL,
        state TEXT NOT NULL, reason TEXT, detail TEXT,
        backend TEXT NOT NULL, model TEXT, thinking TEXT, cwd TEXT NOT NULL, permission_mode TEXT NOT NULL,
        owner TEXT NOT NULL, started_by TEXT NOT NULL, origin TEXT NOT NULL, parent_id TEXT,
        started_at TIMESTAMPTZ NOT NULL, updated_at TIMESTAMPTZ NOT NULL, turn INTEGER NOT NULL,
        input_tokens BIGINT, cached_tokens BIGINT, output_tokens BIGINT, cost_usd DOUBLE,
        context_used BIGINT, context_size BIGINT, open_requests INTEGER NOT NULL, session_id TEXT
    );
    CREATE TABLE store.prompts (mission_id TEXT NOT NULL, text TEXT NOT NULL);
    CREATE TABLE store.turns (
        mission_id TEXT NOT NULL, turn INTEGER NOT NULL, state TEXT NOT NULL, reason TEXT, detail TEXT,
        model TEXT, started_at TIMESTAMPTZ, ended_at TIMESTAMPTZ,
        input_tokens BIGINT, cached_tokens BIGINT, output_tokens BIGINT, cost_usd DOUBLE
    );
    CREATE TABLE store.queued (
        mission_id TEXT NOT NULL, turn INTEGER NOT NULL, text TEXT NOT NULL, sender TEXT NOT NULL,
        attachments TEXT[] NOT NULL, appendix TEXT NOT NULL
    );
    CREATE TABLE store.parts (
        mission_id TEXT NOT NULL, seq INTEGER NOT NULL, turn INTEGER NOT NULL, kind TEXT NOT NULL,
        "at" TIMESTAMPTZ NOT NULL, text TEXT, tool TEXT, status TEXT, duration_ms BIGINT, data JSON NOT NULL
    );
    CREATE TABLE store.chunks (
        mission_id TEXT NOT NULL, seq INTEGER NOT NULL, position BIGINT NOT NULL, text TEXT NOT NULL
    );
    CREATE TABLE store.permissions (
        id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, account TEXT NOT NULL, reach TEXT NOT NULL,
        covers TEXT NOT NULL, granted_at TIMESTAMPTZ NOT NULL
    );
    """,
    """
    CREATE TABLE store.multichats (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT NOT NULL, agent_ids TEXT[] NOT NULL,
        created_at TIMESTAMPTZ NOT NULL
    );
    """,
    """
    ALTER TABLE store.missions ADD COLUMN depth INTEGER DEFAULT 0;
    ALTER TABLE store.missions ADD COLUMN batch_id TEXT;
    CREATE TABLE store.results (
        mission_id TEXT NOT NULL, turn INTEGER NOT NULL, value JSON NOT NULL, problem TEXT
    );
    CREATE TABLE store.replies (key TEXT NOT NULL, mission_id TEXT NOT NULL, turn INTEGER NOT NULL);
    CREATE TABLE store.budgets (
        scope TEXT NOT NULL, target TEXT NOT NULL, per TEXT NOT NULL, tokens BIGINT, usd DOUBLE, runs BIGINT
    );
    CREATE TABLE store.settings (name TEXT PRIMARY KEY, value JSON NOT NULL);
    """,
    """
    ALTER TABLE store.missions ADD COLUMN profile TEXT;
    ALTER TABLE store.missions ADD COLUMN highest_mode TEXT;
    ALTER TABLE store.missions ADD COLUMN skill_tools TEXT[] DEFAULT [];

    -- A deleted agent's row stays for its missions' sake. It can be restored while the trash has it.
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

    -- `position` is NULL for a file of the working folder. Older missions have one text in store.prompts.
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

    CREATE TABLE store.skill_attachments (
        skill TEXT NOT NULL, scope TEXT NOT NULL, target TEXT NOT NULL, mode TEXT NOT NULL
    );

    CREATE TABLE store.skill_reads (
        mission_id TEXT NOT NULL, turn INTEGER NOT NULL, skill TEXT NOT NULL, file TEXT NOT NULL,
        via TEXT NOT NULL, read_at TIMESTAMPTZ NOT NULL
    );

    CREATE TABLE store.memories (
        id TEXT PRIMARY KEY, agent_id TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL,
        scope TEXT NOT NULL, mission_id TEXT, recorded_at TIMESTAMPTZ NOT NULL
    );
    CREATE TABLE store.rules (
        id TEXT PRIMARY KEY, scope TEXT NOT NULL, target TEXT NOT NULL, text TEXT NOT NULL,
        author TEXT NOT NULL, created_at TIMESTAMPTZ NOT NULL, updated_at TIMESTAMPTZ NOT NULL
    );

    -- JSON, all but the names and IDs. A server's headers, variables and tokens are in the vault.
    CREATE TABLE store.tool_servers (id TEXT NOT NULL, definition TEXT NOT NULL, tools TEXT);
    CREATE TABLE store.server_grants (agent_id TEXT NOT NULL, server_id TEXT NOT NULL, "grant" TEXT NOT NULL);
    CREATE TABLE store.grant_templates (name TEXT NOT NULL, grants TEXT NOT NULL);
    CREATE TABLE store.outside_servers (agent_id TEXT NOT NULL, outside_id TEXT NOT NULL);

    CREATE TABLE store.gateways (
        name TEXT PRIMARY KEY, url TEXT NOT NULL, models TEXT[] NOT NULL, listed BOOLEAN NOT NULL,
        secret TEXT, opencode BOOLEAN NOT NULL
    );
    CREATE TABLE store.profiles (name TEXT NOT NULL, settings JSON NOT NULL, replaced BOOLEAN NOT NULL);
    """,
    """
    -- A message is for an agent or for an account. A `notice` is one that Timon delivered.
    CREATE TABLE store.inbox (
        id TEXT NOT NULL, agent_id TEXT, account TEXT, sender TEXT NOT NULL, sender_kind TEXT NOT NULL,
        sender_id TEXT, kind TEXT NOT NULL, text TEXT NOT NULL, data JSON, status TEXT NOT NULL,
        reply_to TEXT, notice BOOLEAN NOT NULL, sent_at TIMESTAMPTZ NOT NULL
    );
    CREATE TABLE store.notifications (
        id TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL, level TEXT NOT NULL, task_id TEXT,
        project TEXT, sender TEXT NOT NULL, sender_kind TEXT NOT NULL, sender_id TEXT,
        sent_at TIMESTAMPTZ NOT NULL, shown BOOLEAN DEFAULT false, dismissed BOOLEAN DEFAULT false
    );
    CREATE TABLE store.recap_missions (
        agent_id TEXT, owner TEXT, mission_id TEXT NOT NULL, PRIMARY KEY (agent_id, owner)
    );

    CREATE TABLE store.tasks (id TEXT PRIMARY KEY, data JSON NOT NULL);
    CREATE TABLE store.task_comments (task_id TEXT NOT NULL, author_id TEXT, data JSON NOT NULL);
    ALTER TABLE store.missions ADD COLUMN task_id TEXT;
    ALTER TABLE store.missions ADD COLUMN stage TEXT;
    ALTER TABLE store.missions ADD COLUMN workspace TEXT;
    """,
    """
    CREATE TABLE store.preferences (account TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (account, key));
    """,
    """
    ALTER TABLE store.missions ADD COLUMN chain INTEGER DEFAULT 0;
    CREATE TABLE store.automations (id TEXT PRIMARY KEY, kind TEXT NOT NULL, data JSON NOT NULL);
    CREATE TABLE store.automation_runs (
        id TEXT PRIMARY KEY, automation_id TEXT NOT NULL, status TEXT NOT NULL,
        started_at TIMESTAMPTZ NOT NULL, data JSON NOT NULL
    );
    -- What a trigger has taken. It outlasts the runs, so that a late repeat is still known.
    CREATE TABLE store.deliveries (
        trigger_id TEXT NOT NULL, key TEXT NOT NULL, run_id TEXT NOT NULL, received_at TIMESTAMPTZ NOT NULL
    );
    """,
    """
    CREATE TABLE store.pipelines (id TEXT PRIMARY KEY, data JSON NOT NULL);
    CREATE TABLE store.pipeline_runs (
        id TEXT PRIMARY KEY, pipeline_id TEXT NOT NULL, status TEXT NOT NULL,
        started_at TIMESTAMPTZ NOT NULL, data JSON NOT NULL
    );
    CREATE TABLE store.workflows (id TEXT PRIMARY KEY, data JSON NOT NULL);
    CREATE TABLE store.workflow_versions (workflow_id TEXT NOT NULL, version INTEGER, data JSON NOT NULL);
    CREATE TABLE store.workflow_runs (
        id TEXT PRIMARY KEY, workflow_id TEXT NOT NULL, status TEXT NOT NULL,
        started_at TIMESTAMPTZ NOT NULL, data JSON NOT NULL
    );
    CREATE TABLE store.workflow_nodes (
        run_id TEXT, node TEXT, workflow_id TEXT NOT NULL, data JSON NOT NULL, PRIMARY KEY (run_id, node)
    );
    """,
    """
    CREATE TABLE store.poles (id TEXT PRIMARY KEY, settings JSON NOT NULL);
    CREATE TABLE store.teams (id TEXT PRIMARY KEY, settings JSON NOT NULL);
    """,
    """
    ALTER TABLE store.notifications ADD COLUMN workflow_id TEXT;
    """,
    """
    CREATE TABLE store.accounts (
        name TEXT PRIMARY KEY, hub_groups TEXT[] NOT NULL DEFAULT [],
        hub_admin BOOLEAN NOT NULL DEFAULT false, last_seen_at TIMESTAMPTZ
    );
    CREATE TABLE store.allowances (
        kind TEXT NOT NULL, name TEXT NOT NULL, bundle TEXT NOT NULL, rights TEXT[] NOT NULL
    );
    CREATE TABLE store.audit (
        id BIGINT NOT NULL, "at" TIMESTAMPTZ NOT NULL, account TEXT NOT NULL, actor_kind TEXT NOT NULL,
        actor TEXT NOT NULL, mission_id TEXT, operation TEXT NOT NULL, arguments TEXT NOT NULL,
        outcome TEXT NOT NULL, error TEXT, surface TEXT NOT NULL, address TEXT, token_id TEXT
    );
    """,
    """
    CREATE TABLE store.skill_makers (skill TEXT PRIMARY KEY, plugin TEXT NOT NULL);
    """,
    """
    ALTER TABLE store.audit ADD COLUMN subject TEXT;
    ALTER TABLE store.notifications ADD COLUMN account TEXT DEFAULT 'user';
    """,
    """
    CREATE TABLE store.plugins (id TEXT PRIMARY KEY, data JSON NOT NULL);
    CREATE TABLE store.plugin_state (
        plugin_id TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (plugin_id, key)
    );
    """,
    """
    ALTER TABLE store.missions ADD COLUMN launcher TEXT;
    """,
    """
    ALTER TABLE store.inbox ADD COLUMN private_to TEXT;
    """,
    """
    ALTER TABLE store.missions ADD COLUMN chain_trail TEXT DEFAULT '';
    """,
)


def format_version(connection: duckdb.DuckDBPyConnection) -> int:
    known = "SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'store' AND table_name = 'migrations'"
    if not connection.execute(known).fetchall()[0][0]:
        return 0
    return int(connection.execute("SELECT coalesce(max(version), 0) FROM store.migrations").fetchall()[0][0])


def newer_home(version: int, known: int = len(MIGRATIONS)) -> TimonError:
    return TimonError(
        "unavailable",
        f"This Timon home was written by a newer release (format {version}; this one reads up to {known}). "
        "Upgrade Timon Lab, set TIMON_HOME to another folder, or go back with `timon backup restore`.",
    )


def migrate(connection: duckdb.DuckDBPyConnection, migrations: tuple[str, ...] = MIGRATIONS) -> None:
    version = format_version(connection)
    if version > len(migrations):
        raise newer_home(version, len(migrations))
    for number, script in enumerate(migrations[version:], start=version + 1):
        connection.begin()
        connection.execute("CREATE SCHEMA IF NOT EXISTS store")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS store.migrations (version INTEGER, ran_at TIMESTAMPTZ)"
        )
        connection.execute(script)
        connection.execute("INSERT INTO store.migrations VALUES (?, now())", [number])
        connection.commit()
