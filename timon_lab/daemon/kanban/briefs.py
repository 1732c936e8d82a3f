"""What each agent of the pipeline is asked."""

from collections.abc import Sequence

from timon_lab.daemon.core.wording import backticks
from timon_lab.model.diffs import Diff
from timon_lab.model.missions import Stage
from timon_lab.model.organisation import Project
from timon_lab.model.stages import AUDITOR, kind_of
from timon_lab.model.tasks import Comment, LineComment

from .work import Ending, Work

DIFF_CHARACTERS = 60_000
RESULT_CHARACTERS = 4000
COMMENTS_TOLD = 30
ENDING_TOOL: dict[Stage, str] = {"review": "task_verdict", AUDITOR: "task_verdict", "pick": "task_pick"}
_BLOCK = "If you cannot do it, call `task_block` and say what you need."
_CLOSE = f"When it is done, call `task_close` with a short result. {_BLOCK}"
_VERDICT = (
    "End with `task_verdict`: `pass` if it can go ahead as it is, or `changes_requested` with the findings "
    "that must be fixed."
)


def reminder(stage: Stage) -> str:
    tool = ENDING_TOOL.get(kind_of(stage) or "", "task_close")
    return (
        f"Reminder: your turn ended, and the task is still open. Finish your part and call `{tool}` on the "
        f"MCP server `timon`. {_BLOCK} If this turn also ends without either, the task is blocked."
    )


def go_on(task: Work) -> str:
    merged = f" Your work so far is merged already, as {task.merge_sha}." if task.merge_sha else ""
    return (
        "Timon was restarted during your last turn. What you had written to files is still there: look at "
        f"it, and go on from where it stands.{merged} This is what you were asked:\n\n"
    )


def fenced(text: str, most: int | None = None, rest: str = "") -> str:
    if most is not None and len(text) > most:
        text = f"{text[:most]}\n[Cut here.{rest}]"
    fence = backticks(text, 3)
    return f"{fence}\n{text}\n{fence}"


def _joined(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def _statement(task: Work, stage: str, subject: Work) -> str:
    head = f"Task {subject.id}, {stage}, round {max(task.round, 1)}: {subject.told_title}"
    return _joined(head, subject.marked.get(subject.body, subject.body))


def _diff(diff: Diff | None, task: Work, most: int = DIFF_CHARACTERS) -> str:
    if diff is None:
        return "The folder has no git history, so look at the files themselves."
    return "The changes:\n" + fenced(diff.as_text(), most, f" `task_diff` of {task.id} has the rest.")


def _said(task: Work) -> str | None:
    return task.result and f"{task.assignee} said of it:\n{fenced(task.result, RESULT_CHARACTERS)}"


def line_remarks(lines: Sequence[LineComment]) -> str:
    def remark(each: LineComment) -> str:
        cell = f", cell {each.cell}" if each.cell else ""
        side = " of the old text" if each.side == "old" else ""
        quote = f"\n{fenced(each.quote)}" if each.quote.strip() else ""
        return f"{each.path}{cell}, line {each.line}{side}:{quote}\n{each.text}"

    return _joined(*map(remark, lines))


def comment_text(comment: Comment) -> str:
    who = f"The agent {comment.author}" if comment.by_agent else comment.author
    return f"{who} commented on the task:\n{fenced(comment.text) if comment.by_agent else comment.text}"


def with_comments(brief: str, comments: Sequence[Comment]) -> str:
    return _joined(brief, *map(comment_text, comments[-COMMENTS_TOLD:]))


def for_work(task: Work, subject: Work, project: Project | None, earlier: Sequence[Work]) -> str:
    """`earlier` are the tasks that it depends on."""
    ending = _VERDICT if task.type == "review" else _CLOSE
    if task.flow == "code-self" and task.worktree:
        ending = (
            "No one reviews this task. When the work is done, call `task_merge`, which merges it into "
            f"{task.base}. Then call `task_close` with a short result and the whole `merge_sha`. {_BLOCK}"
        )
    check = project and project.check and task.type in ("code", "doc", "merge")
    results = (
        f"It follows the task {each.told_label}, whose result was:\n{fenced(each.result, RESULT_CHARACTERS)}"
        for each in earlier
        if each.result
    )
    return _joined(
        _statement(task, task.stage, subject),
        *results,
        task.feedback,
        f"Afterwards Timon runs this check, which must pass:\n{fenced(project.check)}"
        if check and project and project.check
        else None,
        ending,
    )


def for_group(members: Sequence[Work]) -> str:
    """The body of a group's merge."""
    most = DIFF_CHARACTERS // len(members)
    described = (_joined(f"## {it.told_title}", it.body and fenced(it.body, most)) for it in members)
    return _joined("It brings in these tasks together.", *described)


def for_doc(task: Work, diff: Diff | None) -> str:
    """The body of the doc task that follows `task`."""
    return _joined(
        f"The task {task.told_label} is finished. Bring the project's documentation in line with it. "
        "If nothing needs to change, change nothing.",
        task.body and f"It asked for:\n{fenced(task.body)}",
        _said(task),
        _diff(diff, task, DIFF_CHARACTERS // 3),
    )


def for_review(review: Work, task: Work, diff: Diff | None, earlier: Sequence[Work]) -> str:
    reviews = (each for each in earlier if each.type == "review")
    asked = [each.result for each in reviews if each.verdict == "changes_requested" and each.result]
    return _joined(
        _statement(review, "review", task),
        "Review the work that was done for this task. It is in your working folder; do not change it.",
        _said(task),
        f"The last review asked for:\n{fenced(asked[-1], RESULT_CHARACTERS)}" if asked else None,
        "The project's check passes." if task.check_passed else None,
        _diff(diff, task),
        _VERDICT,
    )


def for_pick(review: Work, task: Work, attempts: Sequence[tuple[Work, Diff]]) -> str:
    described = (
        _joined(f"## Attempt {each.id}", _said(each), _diff(diff, each, DIFF_CHARACTERS // len(attempts)))
        for each, diff in attempts
    )
    return _joined(
        _statement(review, "pick", task),
        "Several agents each made an attempt at this task. Compare them; change nothing.",
        *described,
        "End with `task_pick`, naming the attempt that should go on to review, and why.",
    )


def for_merge(merge: Work, task: Work) -> str:
    if merge.resolving:
        job = (
            "Timon began a merge in your working folder, and these files conflict:\n"
            + fenced("\n".join(merge.resolving))
            + "\nEdit each so that what both sides meant survives and no conflict marker is left. In a "
            "notebook the markers are inside the cells. Change nothing else, and do not abort the merge: "
            "Timon commits it, runs the check and moves the base branch."
        )
    else:
        job = (
            f"Your working folder holds this task's work merged with {task.base}, with no conflict left. "
            "Make sure that the two fit together. Once you close, Timon runs the check and moves the base "
            "branch."
        )
    return _joined(_statement(merge, "merge", task), job, _CLOSE)


def for_column(step: Work, task: Work, name: str, diff: Diff | None, may_send_back: bool) -> str:
    back = "If its coder must change the work, call `task_verdict` with `changes_requested` and the findings."
    return _joined(
        _statement(step, "column", task),
        f"The task has entered the column “{name}” of its board, and you run there.",
        step.body and f"What you are to do in this column:\n{step.body}",
        _said(task),
        _diff(diff, task) if diff and diff.files else None,
        f"When your part is done, call `task_close` with a short result, and the task moves on. {_BLOCK}",
        back if may_send_back else None,
    )


def for_audit(audit: Work, task: Work, subject: Work, diff: Diff | None) -> str:
    """`task` is the step whose run is judged, and `subject` the task that it serves."""
    ending = task.ending or Ending()
    verdict = f", with the verdict {ending.verdict}" if ending.verdict else ""
    return _joined(
        _statement(audit, "audit", subject),
        f"Audit the run that {task.assignee} has just ended on this task, at the stage {task.stage}. Its "
        "working folder is yours, to read only.",
        f"It was to do this there:\n{fenced(task.body)}" if task.type == "column" and task.body else None,
        f"It reported{verdict}:\n{fenced(ending.text, RESULT_CHARACTERS)}",
        task.objection and f"The last audit found:\n{fenced(task.objection, RESULT_CHARACTERS)}",
        _diff(diff, subject) if diff and diff.files else None,
        _VERDICT,
    )


def with_objection(brief: str, task: Work) -> str:
    return _joined(brief, task.objection and f"An auditor sent your work back. Mend this:\n{task.objection}")


def for_mention(task: Work, comments: Sequence[Comment]) -> str:
    state = f"The task is {task.status}. {task.blocked_reason or ''}".strip()
    return _joined(
        with_comments(_joined(_statement(task, "mention", task), state, _said(task)), comments),
        "The last comment mentions you. Answer it: your reply is posted as a comment. The task is not yours "
        "to carry out. `task_diff` shows its changes.",
    )
