# Each `grant`, `grants` and `definition` is JSON. `tools` is too, and NULL until the server has listed them.
# A server's headers, variables and tokens are in the vault.
SCRIPT = """
    CREATE TABLE store.tool_servers (id TEXT NOT NULL, definition TEXT NOT NULL, tools TEXT);
    CREATE TABLE store.server_grants (agent_id TEXT NOT NULL, server_id TEXT NOT NULL, "grant" TEXT NOT NULL);
    CREATE TABLE store.grant_templates (name TEXT NOT NULL, grants TEXT NOT NULL);
    CREATE TABLE store.outside_servers (agent_id TEXT NOT NULL, outside_id TEXT NOT NULL);
"""
