"""The saved agents. Few and often asked for, so they are all kept in memory too."""

import asyncio
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Row, Store, insert, update
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .belongings import Belongings
from .docs import SYSTEM_PROMPT, DocFolder, require_fit
from .names import name_problem

COLUMNS = {"id", "name", "owner", "created_at"}
CLEARABLE = ("role", "project", "model", "thinking", "reports_to", "profile", "fallback_profile")


def require_folder(cwd: str) -> str:
    cwd = os.path.expanduser(cwd)  # noqa: PTH111 (pathlib raises for an unknown user)
    if Path(cwd).is_absolute() and Path(cwd).is_file():
        raise TimonError("invalid", f"{cwd} is a file. Choose a folder, such as {Path(cwd).parent}.")
    if not Path(cwd).is_absolute():
        raise TimonError("invalid", f"The working folder must be an absolute path, and {cwd!r} is not.")
    if not Path(cwd).is_dir():
        raise TimonError("invalid", f"The working folder {cwd} does not exist. Create it, or choose another.")
    return str(Path(cwd))


class Agents:
    def __init__(self, home: Home, store: Store, events: EventStream, backends: Backends) -> None:
        self._home, self._store, self._events, self._backends = home, store, events, backends
        self._by_id: dict[str, Agent] = {}
        self._changing = asyncio.Lock()
        self.belongings: list[Belongings] = []
        self.checks: list[Callable[[dict[str, Any]], dict[str, Any]]] = []
        """From the nouns above: each takes changed settings, and returns them checked."""

    async def load(self) -> None:
        rows = await self._store.rows("SELECT * FROM store.agents WHERE deleted_at IS NULL")
        names = {row["id"]: row["name"] for row in rows}
        for row in rows:
            settings = json.loads(row["settings"])
            settings["folder"] = str(self._home.agents / settings["folder"])
            settings["reports_to"] = names.get(settings["reports_to"])
            self._by_id[row["id"]] = Agent(**settings, **{name: row[name] for name in COLUMNS})

    def all(self) -> list[Agent]:
        return sorted(self._by_id.values(), key=lambda agent: agent.name)

    def names(self) -> set[str]:
        return {agent.name for agent in self._by_id.values()}

    def with_id(self, agent_id: str | None) -> Agent:
        if agent_id not in self._by_id:
            raise TimonError(
                "not_found", "This mission's agent was deleted. Start a mission with another agent."
            )
        return self._by_id[agent_id]

    def named(self, name: str) -> Agent:
        for agent in self._by_id.values():
            if agent.name == name.lower():
                return agent
        hint = did_you_mean(name, self.names()) or " `timon list` shows them all."
        raise TimonError("not_found", f"There is no agent named {name!r}.{hint}")

    async def create(self, name: str, owner: str, prompt: str, settings: dict[str, Any]) -> Agent:
        async with self._changing:
            if problem := name_problem(name, self.names()):
                raise problem
            require_fit("The prompt", prompt)
            agent_id = new_id()
            folder = self._home.agents / name
            if folder.exists():
                folder = folder.with_name(f"{name}-{agent_id}")
            settings = self._checked(name, {"backend": self._backends.default_name(), **settings})
            agent = Agent(
                id=agent_id, name=name, owner=owner, created_at=now(), folder=str(folder), **settings
            )
            await asyncio.to_thread(DocFolder(folder).put, SYSTEM_PROMPT, prompt)
            row = self._row(agent)
            await self._store.write(lambda connection: insert(connection, "agents", [row]))
            return self._keep(agent)

    async def update(self, name: str, prompt: str | None, settings: dict[str, Any]) -> Agent:
        async with self._changing:
            agent = self.named(name)
            changes = self._checked(agent.name, settings)
            if changes.get("backend", agent.backend) != agent.backend:
                # One CLI's model names mean nothing to another.
                changes = {"model": None, "thinking": None, **changes}
            if prompt is not None:
                await asyncio.to_thread(DocFolder(agent.folder).put, SYSTEM_PROMPT, prompt)
            agent = agent.model_copy(update=changes)
            row = self._row(agent)
            await self._store.write(lambda connection: update(connection, "agents", row, ["id"]))
            return self._keep(agent)

    async def delete(self, name: str) -> Agent:
        async with self._changing:
            agent = self.named(name)
            await self._store.execute(
                "UPDATE store.agents SET deleted_at = ? WHERE id = ?", [now(), agent.id]
            )
            del self._by_id[agent.id]
            for report in self._by_id.values():
                if report.reports_to == agent.name:
                    report.reports_to = None
            self._events.publish(ChangedEvent(topic="agents"))
            if Path(agent.folder).exists():
                self._home.trash.mkdir(exist_ok=True)
                Path(agent.folder).rename(self._home.trash / f"{agent.name}-{agent.id}")
            return agent

    def _keep(self, agent: Agent) -> Agent:
        self._by_id[agent.id] = agent
        self._events.publish(ChangedEvent(topic="agents"))
        return agent

    def _row(self, agent: Agent) -> Row:
        # By ID and by relative path, so that agents can be renamed and the home can move.
        settings = agent.model_dump(mode="json", exclude=COLUMNS) | {
            "folder": Path(agent.folder).name,
            "reports_to": agent.reports_to and self.named(agent.reports_to).id,
        }
        return agent.model_dump(include=COLUMNS) | {"settings": json.dumps(settings)}

    def _checked(self, name: str, settings: dict[str, Any]) -> dict[str, Any]:
        checked = dict(settings)
        checked.update({key: settings[key].strip() or None for key in CLEARABLE if key in settings})
        if "cwd" in checked:
            checked["cwd"] = require_folder(checked["cwd"])
        if "backend" in checked:
            checked["backend"] = self._backends.get(checked["backend"].lower()).describe().name
        for key in checked.keys() & {"allowed_tools", "denied_tools"}:
            checked[key] = [str(ToolRule.parse(rule)) for rule in checked[key] if rule.strip()]
        if checked.get("reports_to"):
            checked["reports_to"] = self._lead_of(name, checked["reports_to"])
        for check in self.checks:
            checked = check(checked)
        return checked

    def _lead_of(self, name: str, lead: str) -> str:
        above: str | None = self.named(lead).name
        while above is not None:
            if above == name:
                raise TimonError(
                    "invalid", f"{name} cannot report to {lead}: the line would lead back to {name}."
                )
            above = self.named(above).reports_to
        return self.named(lead).name
