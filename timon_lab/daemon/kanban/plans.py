"""Checking the tasks that an agent proposes, and adding those that a person accepts."""

import json
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import count

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.missions.plan_cards import Admission
from timon_lab.daemon.store.database import Connection
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission
from timon_lab.model.requests import Plan, PlannedTask

from .board import Board
from .intake import Draft, Intake, plain_text
from .work import Work

TOLD_CHARACTERS = 2000


def _key(text: str) -> str:
    return plain_text(text).lower()


def _by_key(tasks: Sequence[PlannedTask], reserved: Sequence[PlannedTask]) -> dict[str, PlannedTask]:
    """A task without a key gets the first number that neither these nor the `reserved` use."""
    taken = {_key(each.key) for each in (*tasks, *reserved)}
    numbers = (str(number) for number in count(1) if str(number) not in taken)
    keyed: dict[str, PlannedTask] = {}
    for task in tasks:
        if (key := _key(task.key) or next(numbers)) in keyed:
            raise TimonError("invalid", f"Two tasks have the key {key!r}. Give each its own.")
        after = list(dict.fromkeys(filter(None, map(_key, task.after))))
        keyed[key] = task.model_copy(update={"key": key, "after": after})
    return keyed


def _dependencies_first(tasks: dict[str, PlannedTask]) -> list[str]:
    graph = {key: [each for each in task.after if each in tasks] for key, task in tasks.items()}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        chain = " → ".join(f"“{one_line(tasks[key].title, 80)}”" for key in reversed(error.args[1]))
        raise TimonError("invalid", f"That is a cycle: {chain}. Drop one of the dependencies.") from None


def _as_understood(task: PlannedTask, work: Work) -> PlannedTask:
    """Its flow is left out where the group implies it, so that an edit of the group is enough."""
    fields = work.model_dump(include={"title", "body", "assignee", "group"})
    return task.model_copy(update=fields | {"flow": work.flow if work.flow == "code-self" else None})


def changes(proposed: Sequence[PlannedTask], accepted: Sequence[PlannedTask]) -> Iterator[str]:
    def told(task: PlannedTask, names: Sequence[str]) -> str:
        values = (json.dumps(getattr(task, name), ensure_ascii=False) for name in names)
        return ", ".join(
            f"{n} = {one_line(it, TOLD_CHARACTERS)}" for n, it in zip(names, values, strict=True)
        )

    before, kept = {each.key: each for each in proposed}, {each.key for each in accepted}
    yield from (f"Removed “{each.title}”" for each in proposed if each.key not in kept)
    for task in accepted:
        old = before.get(task.key) or PlannedTask(key=task.key, title=task.title)
        differing = [name for name, value in task if value != getattr(old, name)]
        if task.key not in before:
            yield f"Added “{task.title}”" + (f": {told(task, differing)}" if differing else "")
        elif differing:
            yield f"Changed “{old.title}”: {told(task, differing)}"


class Plans:
    def __init__(self, agents: Agents, board: Board, intake: Intake) -> None:
        self._agents, self._board, self._intake = agents, board, intake

    def proposal(self, caller: Principal, project: str, summary: str, tasks: list[PlannedTask]) -> Plan:
        """Raises if the agent could not add one of the tasks itself."""
        name = self._agents.projects.named(project.strip()).name
        checked = self._checked(caller, name, _by_key(tasks, ()))
        return Plan(project=name, summary=plain_text(summary), tasks=[task for task, _ in checked])

    def admission(
        self, caller: Principal, mission: Mission, plan: Plan, edited: list[PlannedTask] | None
    ) -> Admission:
        if "kanban:write" not in caller.rights:
            lack = f"Accepting a plan needs the right kanban:write, which {caller.name} does not have."
            raise TimonError("forbidden", f"{lack} Ask a person who has it.")
        keyed = _by_key(plan.tasks if edited is None else edited, plan.tasks)
        checked = self._checked(caller, self._agents.projects.named(plan.project).name, keyed)
        shared = {
            "planned": True,
            "batch_id": new_id(),
            "creator": mission.agent,
            "creator_id": mission.agent_id,
            "origin_mission": mission.id,
            "owner": mission.owner,
            "highest_mode": None,
        }
        # Older tasks start first, so their ages follow the order of the plan.
        works = [work.model_copy(update=shared | {"created_at": now()}) for _, work in checked]
        rows, tasks = [[each.id, each.model_dump_json()] for each in works], [task for task, _ in checked]

        def save(connection: Connection) -> None:
            connection.executemany("INSERT OR IGNORE INTO store.tasks VALUES (?, ?)", rows)

        def start() -> None:
            # A task that they wait for may have been deleted while they were being saved.
            known = {each.id for each in works} | self._board.tasks.keys()
            for work in works:
                work.after = [each for each in work.after if each in known]
                self._intake.admit(work)

        accepted = {
            "tasks": tasks,
            "task_ids": [each.id for each in works],
            "changes": list(changes(plan.tasks, tasks)),
        }
        return Admission(plan.model_copy(update=accepted), save, start)

    def _checked(
        self, caller: Principal, project: str, tasks: dict[str, PlannedTask]
    ) -> list[tuple[PlannedTask, Work]]:
        """In the order given."""
        if not tasks:
            raise TimonError("invalid", "A plan needs at least one task.")
        works: dict[str, Work] = {}
        for key in _dependencies_first(tasks):
            task = tasks[key]
            try:
                after = [works[each].id if each in works else self._existing(each) for each in task.after]
                draft = Draft(**task.model_dump(exclude={"key", "after"}), project=project, after=after)
                works[key] = self._intake.prepare(caller, draft, {it.id: it for it in works.values()})
            except TimonError as error:
                which = f"Task {list(tasks).index(key) + 1}, “{one_line(task.title, 80)}”"
                raise TimonError(error.code, f"{which}: {error.message}") from None
        return [(_as_understood(task, works[key]), works[key]) for key, task in tasks.items()]

    def _existing(self, task_id: str) -> str:
        if task_id not in self._board.tasks:
            raise TimonError(
                "invalid",
                f"It comes after {one_line(task_id, 80)!r}, which is neither a key in this plan nor the ID "
                "of a task. Take that out of its `after`, or correct it.",
            )
        return task_id
