"""The public view of the runs of routines and triggers."""

from functools import partial

from .view_parts import Column, View, json_column

_field = partial(json_column, "r")

AUTOMATION_RUNS = View(
    "automation_runs",
    "One row per run of a routine or a trigger; the last 200 of each status are kept for each",
    "store.automation_runs r JOIN store.automations a ON a.id = r.automation_id"
    " LEFT JOIN store.agents s ON s.id = (r.data->>'started_by_id')",
    (
        Column("id", "r.id", "The run"),
        Column("kind", "a.kind", "routine or trigger"),
        Column("name", "a.data->>'name'", "The routine or trigger, by its present name"),
        Column("automation_id", "a.id", "Its ID"),
        _field("cause", "schedule, webhook, event or manual"),
        Column(
            "status", "r.status", "running, done, failed, skipped or cut; done means that its actions are"
        ),
        _field("detail", "What it did, or why it did not"),
        _field("task_id", "The first task that it opened, to join `tasks`"),
        Column("actions", "r.data->'actions'", "What came of each action, as JSON"),
        Column("payload", "r.data->'payload'", "What it was given, as JSON; null if over 64,000 characters"),
        _field("chain", "Its place among the runs that led to one another, from 1", "INTEGER"),
        _field("owner", "The account it ran for"),
        Column(
            "started_by",
            "coalesce(s.name, r.data->>'started_by')",
            "The account or agent that asked for it, or automation",
        ),
        Column("started_at", "r.started_at", "When it started"),
        _field("ended_at", "When its last action ended", "TIMESTAMPTZ"),
    ),
)
