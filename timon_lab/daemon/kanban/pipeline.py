"""Which step follows which: a pure function of the task's kind and of how the last step went.

A step that does not apply, such as the check of a project that has none, passes at once.
"""

from typing import Literal

from timon_lab.model.organisation import Project
from timon_lab.model.tasks import Step

from .work import Work

Outcome = Literal["passed", "unchanged", "rejected", "outdated"]
Route = tuple[Step, ...]

_FROM_WORK: Route = ("work", "check", "review", "approval", "merge", "doc", "finish")
FULL: Route = ("prepare", *_FROM_WORK)
CONTEST: Route = ("attempts", "pick", *_FROM_WORK)
ATTEMPT: Route = ("prepare", "work", "check", "finish")
SELF: Route = ("prepare", "work", "merge", "finish")
MEMBER: Route = ("prepare", "work", "check", "group", "finish")
GROUP_MERGE: Route = ("prepare", "approval", "merge", "doc", "finish")
UNREVIEWED: Route = ("prepare", "work", "approval", "merge", "finish")
REVIEWED: Route = ("prepare", "work", "check", "review", "approval", "merge", "finish")
READING: Route = ("work", "finish")


def route_of(task: Work) -> Route:
    if task.type == "code":
        if task.is_attempt or task.attempts:
            return ATTEMPT if task.is_attempt else CONTEST
        return {"full": FULL, "code-self": SELF, "code-group": MEMBER}[task.flow]
    if task.members:
        return GROUP_MERGE
    if task.type in ("doc", "merge"):
        return REVIEWED if task.reviewed_anyway else UNREVIEWED
    return READING


def is_supervised(project: Project) -> bool:
    """A person lets each merge through, here or in a pull request, so no coder merges by itself."""
    return project.approval or project.delivery == "pull_request"


def following(route: Route, step: Step, outcome: Outcome) -> Step:
    """`outdated` means that commits came after the approval."""
    if outcome == "unchanged":
        return "finish"
    if outcome == "rejected":
        return "rework"
    if outcome == "outdated":
        return "check" if "review" in route else "approval"
    if step == "rework":
        return "work"
    # A group's merge has work only when its check has failed.
    return route[route.index(step) + 1] if step in route else route[1]
