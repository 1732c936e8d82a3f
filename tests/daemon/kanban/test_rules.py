"""The pure parts: routes and dependencies."""

import graphlib
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from timon_lab.daemon.kanban import pipeline
from timon_lab.daemon.kanban.dependencies import cycle_through, stuck
from timon_lab.daemon.kanban.work import Work

TIMES = dict.fromkeys(("created_at", "updated_at"), datetime(2026, 1, 1, tzinfo=UTC))
OUTCOMES = {
    "work": ["passed", "unchanged"],
    "check": ["passed", "rejected"],
    "review": ["passed", "rejected"],
    "merge": ["passed", "rejected", "outdated"],
}
REVIEWED = [pipeline.FULL, pipeline.CONTEST]
ROUTES = [*REVIEWED, pipeline.SELF, pipeline.MEMBER, pipeline.GROUP_MERGE, pipeline.UNREVIEWED]


def task(key, after=(), status="ready"):
    return Work(
        id=str(key), title="T", creator="u", owner="u", after=list(map(str, after)), status=status, **TIMES
    )


@given(st.sampled_from(ROUTES), st.data())
def test_a_merge_always_follows_a_check_and_a_review_of_the_latest_work(route, data):
    step, passed = route[0], set()
    for _ in range(40):
        if step == "merge" and route in REVIEWED:
            assert passed >= {"check", "review", "approval"}
        if step == "finish":
            return
        # Only what was approved can be outdated, and a coder that merges has no approval.
        possible = [it for it in OUTCOMES.get(step, ["passed"]) if it != "outdated" or "approval" in route]
        outcome = data.draw(st.sampled_from(possible))
        passed = passed | {step} if outcome == "passed" and step != "work" else set()
        step = pipeline.following(route, step, outcome)
        assert step in (*route, "work", "rework")


graphs = st.integers(1, 7).flatmap(
    lambda size: st.tuples(*(st.sets(st.integers(0, max(n - 1, 0)), max_size=n) for n in range(size)))
)


@given(graphs, st.data())
def test_a_new_dependency_is_a_cycle_exactly_when_no_order_exists(graph, data):
    tasks = {str(n): task(n, after) for n, after in enumerate(graph)}
    keys = st.sampled_from(range(len(graph)))
    key, after = data.draw(keys), data.draw(st.sets(keys))
    try:
        graphlib.TopologicalSorter({**dict(enumerate(graph)), key: after}).prepare()
        ordered = True
    except graphlib.CycleError:
        ordered = False
    assert (cycle_through(task(key, after), tasks) is None) == ordered


@given(graphs, st.data())
def test_a_ready_task_is_stuck_exactly_when_the_others_would_not_free_it(graph, data):
    statuses = st.sampled_from(["ready", "running", "done", "blocked", "cancelled", "backlog"])
    tasks = {str(n): task(n, after, data.draw(statuses)) for n, after in enumerate(graph)}
    dependents = {key: [it.id for it in tasks.values() if key in it.after] for key in tasks}
    finishes = set()
    for each in tasks.values():
        if each.status in ("running", "done") or (each.status == "ready" and finishes >= set(each.after)):
            finishes.add(each.id)
    ready = {key for key, each in tasks.items() if each.status == "ready"}
    assert stuck(tasks.values(), tasks, dependents) == ready - finishes
