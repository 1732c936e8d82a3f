"""What the demo does at each stage of a task. It judges and merges nothing but its own kind of work."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from .playground import FOLDER, NAMED, add_comment, add_line, is_inside, keep_both_sides
from .tools import Refused, read, use
from .wire import Json, Stage

STATEMENT = re.compile(r"^Task (\w+), (\w+), round (\d+): (.*)$", re.MULTILINE)
COMMENT = re.compile(r".+ commented on the task:\n")
CONFLICTING = re.compile(r"these files conflict:\n`{3,}\n(.*?)\n`{3,}\n", re.DOTALL)
ATTEMPT = re.compile(r"^## Attempt (\w+)$", re.MULTILINE)
CELL = re.compile(r"\bcell (\d{1,4})\b", re.IGNORECASE)
CHANGELOG = f"{FOLDER}/CHANGES.md"
SIGNATURE = "Demo, no model: "
ASK_A_MODEL = "Reassign it to an agent with a model, or decide yourself."
MERGE_TRIES = 5


@dataclass(frozen=True)
class Job:
    stage: Stage
    task_id: str
    round: int
    title: str
    message: str

    def end(self, tool: str, field: str, text: str, **more: str | None) -> None:
        use(self.stage, tool, **{field: SIGNATURE + text}, **more)
        self.stage.say(text)

    def close(self, text: str, **more: str | None) -> None:
        self.end("task_close", "result", text, **more)

    def own_changes(self, task_id: str) -> list[Json]:
        """Raises unless every changed file is in the demo's folder."""
        diff = read(self.stage, "task_diff", task_id=task_id)
        paths = [path for each in diff["files"] for path in (each["path"], each["old_path"]) if path]
        # In git, a note says that files are left out.
        if (diff["base"] and diff["note"]) or not paths or not all(map(is_inside, paths)):
            raise Refused(f"I judge only changes that I can see are all in `{FOLDER}/`. {ASK_A_MODEL}")
        return list(diff["files"])

    def resolve(self, paths: list[str]) -> None:
        if not all(map(is_inside, paths)):
            raise Refused(f"I resolve conflicts only in `{FOLDER}/`. {ASK_A_MODEL}")
        for path in paths:
            keep_both_sides(self.stage, f"{FOLDER}/{PurePosixPath(path).name}")


def _merge_own_work(job: Job) -> str | None:
    job.stage.say("No one reviews this task, so I ask Timon to merge it.\n\n")
    for _ in range(MERGE_TRIES):
        merged = use(job.stage, "task_merge")
        if merged["merge_sha"] or "nothing to merge" in merged["next_step"]:
            return str(merged["merge_sha"] or "") or None
        if conflicts := re.match(r"Resolve the conflicts in (.+), then call", merged["next_step"]):
            job.resolve(conflicts[1].split(", "))
        elif "under way" not in merged["next_step"]:
            break
    raise Refused("My change could not be merged. The task's thread says why.")


def code(job: Job) -> None:
    task = read(job.stage, "task_get", task_id=job.task_id)
    asked = f"{job.title}\n{task['body']}"
    name = named[0] if (named := NAMED.search(asked)) else f"{FOLDER}/{job.task_id}.md"
    line = f"Task: {job.title}" if job.round == 1 else f"Round {job.round}: the task came back to me."
    # Another coder may have worked on this branch before.
    if task["flow"] == "code-self" and read(job.stage, "task_diff", task_id=job.task_id)["files"]:
        job.own_changes(job.task_id)
    if name.endswith(".ipynb"):
        number = int(cell[1]) if (cell := CELL.search(asked)) else 1
        add_comment(job.stage, name, number, line)
        did = f"I added a comment to cell {number} of `{name}`"
    else:
        add_line(job.stage, name, line)
        did = f"I added a line to `{name}`"
    sha = _merge_own_work(job) if task["flow"] == "code-self" and task["worktree"] else None
    job.close(f"{did}, in place of the real work.", merge_sha=sha)


def review(job: Job) -> None:
    new = [each["path"] for each in job.own_changes(job.task_id) if each["change"] == "added"]
    if new and job.round == 1:
        findings = f"Add a second line to `{new[0]}`. I send each new file back once, to show a second round."
        job.end("task_verdict", "findings", findings, verdict="changes_requested")
    else:
        job.end("task_verdict", "findings", f"I pass it, as it changes only `{FOLDER}/`.", verdict="pass")


def pick(job: Job) -> None:
    attempts = ATTEMPT.findall(job.message)
    sizes = {each: sum(file["added"] for file in job.own_changes(each)) for each in attempts}
    smallest = min(attempts, key=sizes.__getitem__)
    job.end("task_pick", "reason", "I pick the first of the smallest changes.", attempt_id=smallest)


def merge(job: Job) -> None:
    if listed := CONFLICTING.findall(job.message):
        job.resolve(paths := listed[-1].splitlines())
        job.close(f"I kept both sides in {', '.join(f'`{path}`' for path in paths)}.")
    else:
        job.own_changes(job.task_id)
        job.close(f"It changes only `{FOLDER}/`, so it can go in.")


def doc(job: Job) -> None:
    if (job.stage.cwd / FOLDER).is_dir():
        add_line(job.stage, CHANGELOG, job.title.removeprefix("Document: "))
        job.close(f"I listed it in `{CHANGELOG}`.")
    else:
        job.close("I cannot write documentation, so I changed nothing.")


def research(job: Job) -> None:
    job.close("I looked nothing up. An agent with a model would report its findings here.")


def column(job: Job) -> None:
    job.close("I looked at nothing. An agent with a model would follow the column's instructions here.")


def audit(job: Job) -> None:
    """Like its reviews, this vouches for nothing but the demo's own work."""
    if f"```\n{SIGNATURE}" not in job.message:
        raise Refused("I audit only the demo's own runs. Give the auditor a backend with a model.")
    job.end("task_verdict", "findings", "I pass it, as it is the demo's own run.", verdict="pass")


def mention(job: Job) -> None:
    task = read(job.stage, "task_get", task_id=job.task_id)
    step = f", at the step {task['step']} of round {task['round']}" if task["step"] else ""
    job.stage.say(
        f"I am the demo agent and have no model, so all I can tell you is that this task is {task['status']}"
        f"{step}."
    )


STAGES: dict[str, Callable[[Job], None]] = {
    each.__name__: each for each in (code, review, pick, merge, doc, research, column, audit, mention)
}


def about_a_task(stage: Stage, message: str) -> bool:
    """False for a message that is not from the pipeline."""
    if COMMENT.match(message):
        stage.say("I got the comment. I have no model, so it changes nothing.")
        return True
    if not (found := STATEMENT.search(message)) or found[2] not in STAGES:
        return False
    job = Job(stage, found[1], int(found[3]), found[4], message)
    try:
        STAGES[found[2]](job)
    except (Refused, OSError, UnicodeError) as refusal:
        try:
            job.end("task_block", "reason", str(refusal))
        except Refused:
            stage.say(f"I got no further. {refusal}")
    return True
