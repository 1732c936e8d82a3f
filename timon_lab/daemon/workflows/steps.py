"""A pipeline's steps: checking them, and what their tasks' statuses come to. Pure functions."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.kanban.intake import plain_text
from timon_lab.model.errors import TimonError
from timon_lab.model.pipelines import PipelineStatus, PipelineStep, StepRun
from timon_lab.model.tasks import ENDED

from .templates import INPUT, LITERAL, references

STEPS = 25


def _key(text: str) -> str:
    return plain_text(text).lower()


def in_order(steps: Sequence[PipelineStep]) -> list[str]:
    """Each after those that it depends on."""
    try:
        return list(TopologicalSorter({each.id: each.deps_on for each in steps}).static_order())
    except CycleError as error:
        chain = " → ".join(error.args[1])
        raise TimonError("invalid", f"That is a cycle: {chain}. Drop one of the dependencies.") from None


def checked_steps(given: Sequence[PipelineStep]) -> list[PipelineStep]:
    """With IDs in lower case."""
    if not 1 <= len(given) <= STEPS:
        raise TimonError("invalid", f"A pipeline has 1 to {STEPS} steps, not {len(given)}.")
    steps: dict[str, PipelineStep] = {}
    for number, step in enumerate(given, 1):
        if not (key := _key(step.id)) or not key.isprintable():
            raise TimonError("invalid", f"Step {number} needs an `id`, such as research.")
        if key in steps:
            raise TimonError("invalid", f"Two steps have the ID {key!r}. Give each its own.")
        tidy = {"id": key, "prompt": plain_text(step.prompt), "agent": _key(step.agent or "") or None}
        steps[key] = step.model_copy(update=tidy | {"deps_on": list(dict.fromkeys(map(_key, step.deps_on)))})
    for key, step in steps.items():
        if fault := _fault(step, list(steps)):
            raise TimonError("invalid", f"Step {key} {fault}")
    in_order(list(steps.values()))
    return list(steps.values())


def _fault(step: PipelineStep, known: list[str]) -> str | None:
    if not step.prompt:
        return "needs a `prompt` that says what to do."
    for other in (each for each in step.deps_on if each not in known):
        hint = did_you_mean(other, known) or f" The steps are: {', '.join(known)}."
        return f"depends on {one_line(other, 64)!r}, which is not a step.{hint}"
    for path in (path for _, path in references(step.prompt) if path.partition(".")[0] != INPUT):
        results = "A step is given the results of its `deps_on` anyway."
        return f"has {{{{{one_line(path, 80)}}}}}, but only {{{{input.name}}}} is filled. {results} {LITERAL}"
    return None


def input_keys(steps: Sequence[PipelineStep]) -> list[str]:
    paths = (path.split(".") for step in steps for _, path in references(step.prompt))
    return list(dict.fromkeys(path[1] for path in paths if len(path) > 1))


def status_of(steps: Sequence[StepRun]) -> PipelineStatus:
    """A step that has a `detail` waits for a person."""
    by_id, moving = {each.id: each for each in steps}, False
    if all(each.status in ENDED for each in steps):
        return "done" if all(each.status == "done" for each in steps) else "cancelled"
    for step in (each for each in steps if each.status not in ENDED and not each.detail):
        moving |= step.status == "running" or all(by_id[other].status == "done" for other in step.deps_on)
    return "running" if moving else "blocked"
