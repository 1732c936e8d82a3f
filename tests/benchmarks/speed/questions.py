"""The manual's SQL questions on a history of 10 million events, through Timon and in DuckDB itself."""

import re
import shutil
import time

import duckdb

from timon_lab.home import Home

from .environments import ROOT
from .products import Timon
from .rows import Row, since

AGENTS, TASKS, MISSIONS, TURNS, PARTS = 20, 10_000, 100_000, 1_000_000, 10_000_000
# Ten parts to a turn and ten turns to a mission, spread over the last 100 days.
HISTORY = f"""
CREATE TEMP MACRO id(n) AS left(md5(n::TEXT), 12);
CREATE TEMP MACRO began(mission) AS now() - to_seconds(({MISSIONS} - mission) * 86);
CREATE TEMP TABLE model AS FROM store.missions LIMIT 1;
CREATE TEMP TABLE agent AS SELECT id, row_number() OVER () - 1 AS number
FROM store.agents WHERE name LIKE 'agent-%';

INSERT INTO store.missions SELECT model.* REPLACE (
    id(n) AS id, agent.id AS agent_id, 'closed' AS state, began(n) AS started_at, began(n) AS updated_at,
    10 AS turn, 90000 + n % 977 AS input_tokens, 4000 + n % 313 AS output_tokens, n % 89 / 100 AS cost_usd
) FROM range({MISSIONS}) each(n) JOIN agent ON agent.number = n % {AGENTS}, model ORDER BY n;
INSERT INTO store.fingerprints SELECT id(n), id(n // 5000), '', '' FROM range({MISSIONS}) each(n);

INSERT INTO store.turns
SELECT id(n // 10), n % 10 + 1, 'done', NULL, NULL, 'large', began(n // 10), began(n // 10),
    9000 + n % 977, 8000, 400 + n % 313, CASE WHEN n % 7 > 0 THEN n % 89 / 1000 END
FROM range({TURNS}) each(n);

INSERT INTO store.parts SELECT id(n // 100), n % 100, n // 10 % 10 + 1, kind, began(n // 100),
    CASE WHEN kind IN ('user', 'text') THEN 'A sentence about ' || md5(n::TEXT) END,
    CASE WHEN kind IN ('tool', 'request') THEN tool END,
    CASE kind WHEN 'request' THEN 'answered' WHEN 'tool' THEN if(hash(n) % 20 = 0, 'failed', 'completed') END,
    CASE kind WHEN 'tool' THEN n % 5000 END,
    CASE kind
        WHEN 'tool' THEN json_object('call', {{'kind': 'other', 'title': title, 'output': md5(n::TEXT)}})
        WHEN 'request' THEN json_object('request', {{
            'id': id(n), 'kind': 'permission', 'title': title, 'automatic': hash(n) % 4 > 0,
            'answer': if(hash(n) % 11 = 0, 'deny', 'allow'), 'decided_by': 'user'
        }})
        ELSE '{{}}'
    END
FROM (
    SELECT n,
        ['user', 'text', 'tool', 'tool', 'request', 'tool', 'tool', 'tool', 'text', 'end'][n % 10 + 1]
            AS kind,
        ['Bash', 'Read', 'Edit', 'Write', 'WebFetch'][(hash(n) % 5)::INTEGER + 1] AS tool,
        'pytest tests/test_' || n // 10 % 50 || '.py' AS title
    FROM range({PARTS}) each(n)
);

INSERT INTO store.injections (mission_id, position, name, kind, key, hash, tokens, measured)
SELECT id(n // 5), n % 5 + 1, 'skill-' || n % 5, 'skill', 'skill-' || n % 5, '', 50, true
FROM range({MISSIONS} * 5) each(n);
INSERT INTO store.skill_reads SELECT id(n), 1, 'skill-' || n % 3, 'SKILL.md', 'skill_get', began(n)
FROM range({MISSIONS}) each(n);

INSERT INTO store.tasks SELECT 't' || n, json_merge_patch(data, json_object(
    'id', 't' || n, 'status', 'done', 'ended_at', created, 'mission_id', id(n * 10),
    'assignee', 'agent-' || n // 2 % {AGENTS}
), if(n % 2 = 0, '{{}}', json_object(
    'parent_id', 't' || n - 1, 'type', 'review', 'verdict', if(n % 3 = 0, 'changes_requested', 'pass')
))) FROM range({TASKS}) each(n), (SELECT data, data ->> 'created_at' AS created FROM store.tasks);
"""


def questions():
    """Each with the sentence that introduces it."""
    section = (ROOT / "docs" / "sql.md").read_text().partition("## Questions")[2]
    found = re.findall(r"\n\n([^\n.:,]+)(?:[^\n]|\n(?!\n))*:\n\n```sql\n(.*?)```", section, re.DOTALL)
    assert len(found) == section.count("```sql")
    return [(re.sub(r"\[(.*)\]\(.*", r"\1", title), query) for title, query in found]


def timed(ask, query):
    start = time.perf_counter()
    return ask(query), since(start)


def measure(runs):
    with Timon.running() as timon:
        for number in range(AGENTS):
            timon.lab.agents.create(f"agent-{number}", cwd=timon.server.root, backend="streamer")
        # Rows for the others to be made from.
        timon.lab.agent("agent-0").run("Hello.")
        timon.lab.tasks.add("A task", type="todo", backlog=True)
        timon.server.stop()
        database = Home(timon.server.home).database
        with duckdb.connect(database) as connection:
            connection.execute(HISTORY)
        (folder := timon.server.root / "copy").mkdir()
        with duckdb.connect(shutil.copy(database, folder), read_only=True) as direct:
            lab = timon.server.start().connect()
            for title, query in questions():
                askers = (lab.sql, lambda query: direct.sql(query).df())
                # The first pair reads the file.
                first, *pairs = [[timed(ask, query) for ask in askers] for _ in range(runs * 2 + 1)]
                assert len(first[0][0]) == len(first[1][0]) > 0, title
                ours, theirs = ([each[1] for each in side] for side in zip(*pairs, strict=True))
                yield Row(f"SQL: {title[0].lower()}{title[1:]}", "ms", ours, "DuckDB", theirs, 1.5, plus=30)
