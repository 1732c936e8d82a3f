"""The public views, a stable interface. Add columns; never rename or drop one."""

from contextlib import suppress
from hashlib import sha256

import duckdb

from .audit_view import AUDIT
from .automation_views import AUTOMATION_RUNS
from .migrations import MIGRATIONS
from .prompt_views import PROMPT_VIEWS
from .task_views import TASK_VIEWS
from .view_parts import Column, View, with_agent
from .workflow_views import WORKFLOW_VIEWS


def _usage(alias: str) -> tuple[Column, ...]:
    return (
        Column("input_tokens", f"{alias}.input_tokens", "All tokens the model read, cached or not"),
        Column("cached_tokens", f"{alias}.cached_tokens", "The share of input_tokens read from a cache"),
        Column("output_tokens", f"{alias}.output_tokens", "All tokens the model wrote, thinking included"),
        Column("cost_usd", f"{alias}.cost_usd", "As the backend reported it; NULL if it reports none"),
    )


def _place(alias: str) -> tuple[Column, ...]:
    return (
        Column("mission_id", f"{alias}.mission_id", "The mission"),
        Column("agent", "a.name", "The agent's name"),
        Column("turn", f"{alias}.turn", "The turn, from 1"),
    )


_SEQ = Column("seq", "p.seq", "Order within the mission, shared by messages, tool calls and approvals")
_REASON = "Why it was interrupted, such as stopped, crashed, restart or model_error"

# A part that is still streaming has its text in `chunks`.
STREAMED_TEXT = (
    "(SELECT mission_id, seq, string_agg(text, '' ORDER BY position) AS text FROM store.chunks GROUP BY ALL)"
)

VIEWS = (
    View(
        "missions",
        "One row per conversation",
        "store.missions m JOIN store.agents a ON a.id = m.agent_id",
        (
            Column("id", "m.id", "The mission"),
            Column("agent", "a.name", "The agent's name"),
            Column("agent_id", "m.agent_id", "Tells apart agents that had the same name"),
            Column("project", "m.project", "The agent's project when the mission started"),
            Column("title", "m.title", "The start of the first message"),
            Column("backend", "m.backend", "The backend that runs it"),
            Column(
                "model",
                "(SELECT arg_max(t.model, t.turn) FROM store.turns t WHERE t.mission_id = m.id)",
                "The model of its latest turn",
            ),
            Column(
                "prompt_version",
                "coalesce((SELECT any_value(f.version) FROM store.fingerprints f WHERE f.mission_id = m.id),"
                " (SELECT any_value(left(sha256(text), 12)) FROM store.prompts p WHERE p.mission_id = m.id))",
                "A hash of its prompt, without what agents recorded: the same text gives the same version",
            ),
            Column("state", "m.state", "queued, working, waiting, turn_done, interrupted or closed"),
            Column("reason", "m.reason", _REASON),
            Column("permission_mode", "m.permission_mode", "plan, ask, accept-edits or bypass"),
            Column("cwd", "m.cwd", "The working folder"),
            Column("owner", "m.owner", "The account it runs for"),
            Column("started_by", "m.started_by", "The account or agent that started it"),
            Column(
                "origin", "m.origin", "chat, cell, map, cli, api, agent, task, workflow, reader or evaluation"
            ),
            Column("parent_id", "m.parent_id", "The mission that started it, if any"),
            Column("previous_id", "m.previous_id", "The mission whose history it carries, if any"),
            Column("batch_id", "m.batch_id", "The map that it is a row of"),
            Column("task_id", "m.task_id", "The task that it works on, or was mentioned in"),
            Column(
                "stage",
                "m.stage",
                "What it does there: code, research, review, pick, merge, doc, mention, a column's stage, "
                "or auditor.STAGE",
            ),
            Column("started_at", "m.started_at", "When it started"),
            Column("updated_at", "m.updated_at", "When it last changed"),
            Column("turns", "m.turn", "How many messages it has accepted"),
            *_usage("m"),
        ),
    ),
    View(
        "turns",
        "One row per message sent to an agent",
        with_agent("store.turns", "t"),
        (
            *_place("t"),
            Column("state", "t.state", "queued, working, done or interrupted"),
            Column("reason", "t.reason", _REASON),
            Column("detail", "t.detail", "The interruption, explained"),
            Column("model", "t.model", "The model that ran, if known"),
            Column("started_at", "t.started_at", "NULL for a message that was never sent"),
            Column("ended_at", "t.ended_at", "NULL until it ends"),
            Column("duration_ms", "date_diff('millisecond', t.started_at, t.ended_at)", "Waiting included"),
            *_usage("t"),
            Column(
                "value",
                "(SELECT any_value(r.value) FILTER (r.problem IS NULL) FROM store.results r"
                " WHERE r.mission_id = t.mission_id AND r.turn = t.turn)",
                "The typed result as JSON, if one was asked for and it fitted",
            ),
        ),
    ),
    View(
        "messages",
        "What people and agents said, without thinking or tool calls",
        with_agent("store.parts", "p")
        + f" LEFT JOIN {STREAMED_TEXT} c ON c.mission_id = p.mission_id AND c.seq = p.seq"
        + " WHERE p.kind IN ('user', 'text')",
        (
            *_place("p"),
            _SEQ,
            Column("role", "CASE p.kind WHEN 'user' THEN 'user' ELSE 'agent' END", "user or agent"),
            Column("text", "concat(p.text, c.text)", "The whole text; a tool call starts a new message"),
            Column("created_at", 'p."at"', "When it began"),
        ),
    ),
    View(
        "tool_calls",
        "One row per tool call",
        with_agent("store.parts", "p") + " WHERE p.kind = 'tool'",
        (
            *_place("p"),
            _SEQ,
            Column(
                "tool", "p.tool", "Bash, Read, Edit, Write, WebFetch, mcp__SERVER__TOOL, or the CLI's own"
            ),
            Column("kind", "p.data ->> '$.call.kind'", "shell, read, edit, search, fetch, mcp or other"),
            Column("title", "p.data ->> '$.call.title'", "The call in one line"),
            Column("status", "p.status", "running, completed, failed, denied or cancelled"),
            Column("arguments", "p.data -> '$.call.arguments'", "As JSON, with long texts cut"),
            Column("output", "p.data ->> '$.call.output'", "The result, cut with a marker if long"),
            Column("started_at", 'p."at"', "When it began"),
            Column("duration_ms", "p.duration_ms", "Until it ended, waiting for a card included"),
        ),
    ),
    View(
        "approvals",
        "One row per permission request, question or plan, whoever decided",
        with_agent("store.parts", "p") + " WHERE p.kind = 'request'",
        (
            Column("id", "p.data ->> '$.request.id'", "The request"),
            *_place("p"),
            _SEQ,
            Column("kind", "p.data ->> '$.request.kind'", "permission, question or plan"),
            Column("tool", "p.tool", "The tool asked for"),
            Column("title", "p.data ->> '$.request.title'", "The question, or the call or plan in one line"),
            Column("status", "p.status", "open, answered or expired"),
            Column(
                "answer",
                "p.data ->> '$.request.answer'",
                "allow, allow_session, allow_always, deny, accept, reject, or a question's answer",
            ),
            Column("note", "p.data ->> '$.request.note'", "What was said with the answer"),
            Column("automatic", "(p.data ->> '$.request.automatic')::BOOLEAN", "Nobody was asked"),
            Column("decided_by", "p.data ->> '$.request.decided_by'", "The account or setting that decided"),
            Column("asked_at", 'p."at"', "When it was asked"),
            Column("answered_at", "(p.data ->> '$.request.answered_at')::TIMESTAMPTZ", "When it was decided"),
        ),
    ),
    AUTOMATION_RUNS,
    AUDIT,
    *PROMPT_VIEWS,
    *TASK_VIEWS,
    *WORKFLOW_VIEWS,
)

# DuckDB's own catalogue would show the private tables too.
VIEW_COLUMNS = View(
    "view_columns",
    "One row per column of a public view",
    "duckdb_columns() c JOIN duckdb_views() v ON v.view_oid = c.table_oid"
    " WHERE c.schema_name = 'main' AND c.database_name = current_database() AND NOT v.internal"
    " ORDER BY c.table_name, c.column_index",
    (
        Column("view_name", "c.table_name", "The view"),
        Column("column_name", "c.column_name", "The column"),
        Column("column_type", "c.data_type", "Its DuckDB type"),
        Column("comment", "c.comment", "What the column means"),
        Column("view_comment", "v.comment", "What a row of the view is"),
    ),
)
QUERYABLE = (*VIEWS, VIEW_COLUMNS)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def create_views(connection: duckdb.DuckDBPyConnection) -> None:
    """Views hold no data and need no migration: they are made anew when they or what they stand on change."""
    statements = []
    for view in QUERYABLE:
        columns = ", ".join(f'{column.expression} AS "{column.name}"' for column in view.columns)
        statements.append(f"CREATE OR REPLACE VIEW main.{view.name} AS SELECT {columns} FROM {view.source}")
        statements.append(f"COMMENT ON VIEW main.{view.name} IS {_literal(view.comment)}")
        statements += [
            f'COMMENT ON COLUMN main.{view.name}."{column.name}" IS {_literal(column.comment)}'
            for column in view.columns
        ]
    digest = sha256(repr((statements, len(MIGRATIONS), duckdb.__version__)).encode()).hexdigest()
    with suppress(duckdb.CatalogException):
        if connection.execute("FROM store.views_digest").fetchall() == [(digest,)]:
            return
    statements.append(f"CREATE OR REPLACE VIEW store.views_digest AS SELECT '{digest}' AS digest")
    connection.execute(";".join(["BEGIN", *statements, "COMMIT"]))
