"""The projects that have a record. An agent's `project` may also be a mere label."""

import asyncio
from pathlib import Path

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.repos.git import Git, GitError
from timon_lab.daemon.store.database import Connection, Store
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.organisation import Project

from .pictures import drop_unused_pictures


def _git(folder: str, *arguments: str) -> str | None:
    """None if git is missing, or says no."""
    try:
        return Git(Path(folder), search_upwards=True).run(*arguments).text
    except (GitError, OSError):
        return None


def checked_out_branch(folder: str) -> str | None:
    head = _git(folder, "symbolic-ref", "--quiet", "HEAD")
    return head and head.removeprefix("refs/heads/")


def require_branch(folder: str, branch: str) -> str:
    listed = _git(folder, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes")
    if listed is None:
        raise TimonError(
            "invalid",
            f"{folder} is not in a git repository, so it has no branch {branch!r}. Run `git init` there.",
        )
    branches = [*listed.splitlines(), *filter(None, [checked_out_branch(folder)])]
    if branch not in branches:
        hint = did_you_mean(branch, branches) or " Create it, or choose another."
        raise TimonError("invalid", f"The repository at {folder} has no branch {branch!r}.{hint}")
    return branch


class Projects:
    """Their `pinned` agents, and those of their columns, are by ID."""

    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._by_name: dict[str, Project] = {}
        self.changing = asyncio.Lock()

    async def load(self) -> None:
        for row in await self._store.rows("FROM store.projects"):
            self._by_name[row["name"]] = Project.model_validate_json(row["settings"])

    def all(self) -> list[Project]:
        return sorted(self._by_name.values(), key=lambda project: project.name.lower())

    def find(self, name: str | None) -> Project | None:
        return self._by_name.get((name or "").strip().lower())

    def named(self, name: str) -> Project:
        if project := self.find(name):
            return project
        hint = did_you_mean(name, self._by_name) or " `timon project create` makes one."
        raise TimonError("not_found", f"There is no project named {name!r}.{hint}")

    def folder_of(self, name: str | None) -> str | None:
        return project.folder if (project := self.find(name)) else None

    async def save(self, name: str, project: Project | None) -> None:
        """None deletes it."""
        key, old = name.lower(), self.find(name)

        def write(connection: Connection) -> None:
            if project:
                row = [key, project.model_dump_json()]
                connection.execute("INSERT OR REPLACE INTO store.projects VALUES (?, ?)", row)
            else:
                connection.execute("DELETE FROM store.projects WHERE name = ?", [key])
            if old and old.picture:
                drop_unused_pictures(connection, [old.picture])

        await self._store.write(write)
        self._by_name.pop(key, None)
        self._by_name.update({key: project} if project else {})
        self._events.publish(ChangedEvent(topic="projects"))
        if (old and old.picture) != (project and project.picture):
            self._events.publish(ChangedEvent(topic="agents"))
