"""Which node is next: pure functions of a definition and of how its nodes have gone."""

from collections.abc import Iterable, Mapping
from typing import Any

from timon_lab.model.workflows import NodeRun, NodeState, WorkflowStatus

from .definition import Definition

OVER: tuple[NodeState, ...] = ("done", "failed", "skipped", "cancelled")
Nodes = Mapping[str, NodeRun]


def _answer(definition: Definition, run: NodeRun) -> bool | None:
    name = definition.nodes[run.id].ANSWER
    return bool((run.output or {})[name]) if name and run.state == "done" else None


def _obstacle(definition: Definition, run: NodeRun, wanted: bool) -> str | None:
    if run.state != "done":
        return f"{run.id} {'failed' if run.state == 'failed' else f'was {run.state}'}"
    answer = _answer(definition, run)
    return None if answer in (None, wanted) else f"{run.id} said {'yes' if answer else 'no'}"


def reason_to_skip(definition: Definition, nodes: Nodes, name: str) -> str | None:
    """For a node whose needs are all over. A no holds back all that follows it, unless told otherwise."""
    node = definition.nodes[name]
    obstacles = {
        other: _obstacle(definition, nodes[other], other not in node.unless)
        for other in definition.needs[name]
    }
    binding = {
        "all": list(obstacles),
        "any": [other for other in obstacles if nodes[other].state in ("failed", "cancelled")],
        "always": [],
    }[node.join]
    # Values that it merely reads must not stand in for the branches that it joins.
    branches = node.after or list(obstacles)
    if node.join == "any" and all(obstacles[other] for other in branches):
        binding += branches
    return next(filter(None, (obstacles[other] for other in (*node.when, *node.unless, *binding))), None)


def next_moves(definition: Definition, nodes: Nodes) -> tuple[list[str], dict[str, str]]:
    """The nodes to start, and those to skip with the reasons."""
    states, starting, skipped = dict(nodes), list[str](), dict[str, str]()
    for name in definition.order:
        if states[name].state == "pending" and all(states[it].state in OVER for it in definition.needs[name]):
            if reason := reason_to_skip(definition, states, name):
                skipped[name], states[name] = reason, states[name].model_copy(update={"state": "skipped"})
            else:
                starting.append(name)
    return starting, skipped


def status_of(nodes: Iterable[NodeRun]) -> WorkflowStatus:
    states = {each.state for each in nodes}
    if not states <= set(OVER):
        return "waiting" if "waiting" in states and "running" not in states else "running"
    return "cancelled" if "cancelled" in states else "failed" if "failed" in states else "done"


def scope_of(definition: Definition, given: dict[str, Any], nodes: Nodes) -> dict[str, Any]:
    """What placeholders read. A node that is not done gives nothing."""
    return {"input": given} | {name: nodes[name].output for name in definition.nodes if nodes[name].output}
