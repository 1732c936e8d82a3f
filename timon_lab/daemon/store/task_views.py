"""The public views of tasks and reviews."""

from functools import partial

from .view_parts import Column, View, json_column, present_name

_field = partial(json_column, "t")


def _assignee(task: str) -> str:
    return present_name(f"{task}.data->>'assignee_id'", f"{task}.data->>'assignee'")


def _agent(name: str, task: str, comment: str) -> Column:
    return Column(name, _assignee(task), comment)


# A task can change hands between rounds. A picked attempt's mission goes on as that of its task.
_WORKING_MISSIONS = """(
    SELECT unnest([w.id, CASE WHEN (w.data->>'picked') = 'true' THEN w.data->>'parent_id' END]) AS task_id,
        m.id, m.started_at, a.name AS agent
    FROM store.missions m JOIN store.tasks w ON w.id = m.task_id JOIN store.agents a ON a.id = m.agent_id
    WHERE m.stage <> 'mention'
)"""

TASK_VIEWS = (
    View(
        "tasks",
        "One row per task. A code task's attempts, reviews, merges and doc task are rows under it",
        "store.tasks t",
        (
            Column("id", "t.id", "The task"),
            _field("parent_id", "The task that it is a step of; NULL for a card on the board"),
            _field("project", "Its project"),
            _field("title", "Its title"),
            _field("body", "What it asks for"),
            _field("type", "code, research, review, merge, doc or todo; for a step, also column or audit"),
            _field("flow", "full, code-self or code-group"),
            _field("task_group", "The group that it is merged with", key="group"),
            _field("status", "backlog, ready, running, blocked, done or cancelled"),
            _field("board_column", "The stage of the project's own column that holds it", key="column"),
            _field("on_stage", "For a run in a column or an audit, its stage"),
            _field("step", "Where it is in its pipeline; NULL before the start and after the end"),
            _field("round", "Its code rounds so far; for a step, the round that it belongs to", "INTEGER"),
            _agent("assignee", "t", "The agent that it is assigned to"),
            _field("priority", "Higher starts first", "INTEGER"),
            Column("depends_on", "(t.data->'after')::TEXT[]", "The tasks that it waits for"),
            _field("blocked_reason", "Why it is blocked"),
            _field("result", "What its agent said when it closed it"),
            _field("check_passed", "Whether the project's check passed when it last ran", "BOOLEAN"),
            _field("branch", "Its git branch"),
            _field("merge_sha", "The commit that brought it into the base branch"),
            _field("cost_usd", "With that of its steps, so add up only rows without a parent", "DOUBLE"),
            _field("batch_id", "The tasks that got one recap together"),
            _field("creator", "The account or agent that added it"),
            _field("owner", "The account it runs for"),
            _field("created_at", "When it was added", "TIMESTAMPTZ"),
            _field("started_at", "When it first started", "TIMESTAMPTZ"),
            _field("ended_at", "When it was done or cancelled", "TIMESTAMPTZ"),
        ),
    ),
    View(
        "reviews",
        "One row per verdict, an agent's or a person's",
        "(FROM store.tasks WHERE (data->>'verdict') IS NOT NULL AND (data->>'type') <> 'audit') t"
        " LEFT JOIN store.tasks p ON p.id = (t.data->>'parent_id')"
        f" ASOF LEFT JOIN {_WORKING_MISSIONS} c"
        " ON p.id = c.task_id AND (t.data->>'created_at')::TIMESTAMPTZ >= c.started_at",
        (
            Column("id", "t.id", "The review task"),
            _field("task_id", "The task that was reviewed", key="parent_id"),
            _field("project", "Its project"),
            _field("round", "The code round that was reviewed, from 1", "INTEGER"),
            _field("verdict", "pass or changes_requested"),
            _field("findings", "What the reviewer wrote", key="result"),
            _agent("reviewer", "t", "The agent that judged; NULL for a person"),
            _field("person", "The account that judged; NULL for an agent"),
            Column("coder", f"coalesce(c.agent, {_assignee('p')})", "The agent whose work it is"),
            _field("commit_sha", "The commit that was reviewed", key="reviewed"),
            _field("mission_id", "The reviewer's mission"),
            Column(
                "coder_mission_id",
                "coalesce(c.id, p.data->>'mission_id')",
                "The coder's mission, to join its prompt",
            ),
            _field("reviewed_at", "When the review ended", "TIMESTAMPTZ", key="ended_at"),
        ),
    ),
    View(
        "audits",
        "One row per audit that has ended",
        "(FROM store.tasks WHERE (data->>'type') = 'audit' AND (data->>'ended_at') IS NOT NULL) t",
        (
            Column("id", "t.id", "The audit's task"),
            _field("task_id", "The task or step whose run was judged", key="parent_id"),
            _field("project", "Its project"),
            Column("stage", "split_part(t.data->>'on_stage', '.', 2)", "The stage of that run"),
            _agent("agent", "t", "The agent whose run it was"),
            _field("verdict", "pass or changes_requested; NULL if it gave none"),
            _field("findings", "What the auditor wrote, or why it gave no verdict", key="result"),
            _field("mission_id", "The auditor's mission"),
            _field("audited_at", "When it ended", "TIMESTAMPTZ", key="ended_at"),
        ),
    ),
)
