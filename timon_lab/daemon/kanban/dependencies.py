"""What waits for what. Pure functions of the tasks."""

from collections.abc import Iterable, Mapping

from timon_lab.model.errors import TimonError

from .work import Work

Tasks = Mapping[str, Work]


def same_group(task: Work, other: Work) -> bool:
    both = task.in_group and other.in_group
    return both and (task.project_key, task.group) == (other.project_key, other.group)


def stacked_on(task: Work, tasks: Tasks) -> list[Work]:
    """Those of its group whose unmerged work its branch starts from."""
    earlier = (tasks[key] for key in task.after)
    return [each for each in earlier if same_group(task, each) and each.approved and not each.landed]


def taken_in(task: Work, tasks: Tasks) -> list[Work]:
    """Those whose unmerged work is merged into its branch before anything runs there."""
    return [*stacked_on(task, tasks), *(tasks[key] for key in task.members if key in tasks)]


def is_met(task: Work, dependency: Work) -> bool:
    if dependency.status == "done" or dependency.landed:
        return True
    return dependency.parked and same_group(task, dependency)


def unmet(task: Work, tasks: Tasks) -> list[Work]:
    return [tasks[each] for each in task.after if not is_met(task, tasks[each])]


def cycle_through(task: Work, tasks: Tasks) -> list[Work] | None:
    """The tasks on a way from `task` back to itself. A group is merged whole, so it is waited for whole."""
    groups: dict[tuple[str, str | None], list[Work]] | None = None

    def awaited(waiting: Work) -> Iterable[Work]:
        nonlocal groups
        for each in (task if key == task.id else tasks[key] for key in waiting.after):
            if each.in_group and not each.ended and not same_group(waiting, each):
                groups = groups or _groups([*(it for it in tasks.values() if it.id != task.id), task])
                yield from groups[each.project_key, each.group]
            elif each.status != "done":
                yield each

    came_from: dict[str, Work] = {}
    pending = [task]
    for waiting in pending:
        for each in awaited(waiting):
            if each.id == task.id:
                way = [waiting]
                while way[-1].id != task.id:
                    way.append(came_from[way[-1].id])
                return way[::-1]
            if each.id not in came_from:
                came_from[each.id] = waiting
                pending.append(each)
    return None


def require_no_cycle(task: Work, tasks: Tasks) -> None:
    if way := cycle_through(task, tasks):
        chain = " → ".join(f"“{each.title}”" for each in [*way[:10], task])
        whole = " A group is merged whole, so a task outside it waits for all of it."
        hint = whole if any(each.in_group for each in way) else ""
        raise TimonError("invalid", f"That is a cycle: {chain}.{hint} Drop one of the dependencies.")


def _groups(tasks: Iterable[Work]) -> dict[tuple[str, str | None], list[Work]]:
    groups: dict[tuple[str, str | None], list[Work]] = {}
    for each in tasks:
        if each.in_group and not each.ended:
            groups.setdefault((each.project_key, each.group), []).append(each)
    return groups


def groups_to_merge(open_tasks: Iterable[Work]) -> list[list[Work]]:
    """Those whose tasks have all closed, and that have no merge under way."""
    tasks = list(open_tasks)
    merging = {(each.project_key, each.group) for each in tasks if each.members and not each.landed}
    groups = _groups(each for each in tasks if not each.landed)
    return [
        members for key, members in groups.items() if key not in merging and all(it.parked for it in members)
    ]


def stuck(open_tasks: Iterable[Work], tasks: Tasks, dependents: Mapping[str, Iterable[str]]) -> set[str]:
    """The ready tasks that wait, however indirectly, for one that only a person can move."""

    def stands_still(task: Work) -> bool:
        return task.type == "todo" or task.status in ("backlog", "blocked", "cancelled")

    ready = {each.id: each for each in open_tasks if each.status == "ready"}
    pending = [key for key, each in ready.items() if any(map(stands_still, unmet(each, tasks)))]
    found = set(pending)
    for key in pending:
        behind = [each for each in dependents.get(key, ()) if each in ready and each not in found]
        found.update(behind)
        pending += behind
    return found
