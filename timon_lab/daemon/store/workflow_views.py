"""The public views of the runs of pipelines and workflows."""

from .view_parts import Column, View, json_column, present_name


def _run(noun: str, statuses: str) -> tuple[Column, ...]:
    started_by = present_name("r.data->>'$.sponsor.agent_id'", "r.data->>'$.sponsor.name'")
    return (
        Column("id", "r.id", "The run"),
        Column(noun, "d.data->>'name'", f"Its {noun}"),
        Column("status", "r.status", statuses),
        Column("input", "r.data->'input'", "What it was given"),
        Column("owner", "r.data->>'$.sponsor.account'", "The account it runs for"),
        Column("started_by", started_by, "The account or agent that started it"),
        Column("started_at", "r.started_at", "When it started"),
        json_column("r", "ended_at", "When it ended", "TIMESTAMPTZ"),
    )


_PIPELINE_RUNS = "store.pipeline_runs r JOIN store.pipelines d ON d.id = r.pipeline_id"
WORKFLOW_VIEWS = (
    View(
        "pipeline_runs",
        "One row per run of a pipeline",
        _PIPELINE_RUNS,
        _run("pipeline", "running, blocked, done or cancelled"),
    ),
    View(
        "pipeline_steps",
        "One row per step of a pipeline's run",
        f"{_PIPELINE_RUNS}, unnest(json_extract(r.data, '$.steps[*]')) s(data)",
        (
            Column("run_id", "r.id", "The run"),
            Column("pipeline", "d.data->>'name'", "Its pipeline"),
            Column("step", "s.data->>'id'", "The step's ID"),
            json_column("s", "task_id", "Its task, to join `tasks` for the result and the cost"),
            json_column("s", "status", "Its task's status"),
        ),
    ),
    View(
        "workflow_runs",
        "One row per run of a workflow",
        "store.workflow_runs r JOIN store.workflows d ON d.id = r.workflow_id",
        (
            *_run("workflow", "running, waiting, done, failed or cancelled"),
            json_column("r", "version", "The published version that it runs", "INTEGER"),
            json_column("r", "detail", "Why it failed or waits"),
            Column("outputs", "r.data->'outputs'", "What it gave, once it is done"),
        ),
    ),
    View(
        "workflow_nodes",
        "One row per node of a workflow's run",
        "store.workflow_nodes n JOIN store.workflows d ON d.id = n.workflow_id",
        (
            Column("run_id", "n.run_id", "The run"),
            Column("workflow", "d.data->>'name'", "Its workflow"),
            Column("node", "n.node", "The node's name"),
            json_column("n", "kind", "agent, task, notebook, sql, condition, approval, notify or webhook"),
            json_column("n", "state", "pending, running, waiting, done, failed, skipped or cancelled"),
            json_column("n", "detail", "Why it failed, waits or was skipped"),
            json_column("n", "input", "Its settings, with the placeholders filled", "JSON"),
            json_column("n", "output", "What it gave", "JSON"),
            Column("agent", present_name("n.data->>'agent_id'", "n.data->>'agent'"), "The agent that did it"),
            json_column("n", "mission_id", "An agent node's mission, to join `missions` for the cost"),
            json_column("n", "task_id", "A task node's task"),
            json_column("n", "notebook", "The path of a notebook node's executed copy"),
            json_column("n", "started_at", "When it started", "TIMESTAMPTZ"),
            json_column("n", "ended_at", "When it ended", "TIMESTAMPTZ"),
        ),
    ),
)
