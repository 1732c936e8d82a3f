SCRIPT = """
    CREATE TABLE store.skill_attachments (
        skill TEXT NOT NULL, scope TEXT NOT NULL, target TEXT NOT NULL, mode TEXT NOT NULL
    );
"""
