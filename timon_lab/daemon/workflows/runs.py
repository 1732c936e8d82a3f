"""A workflow's run with all that it must remember across a restart, and its rows."""

import asyncio
import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.store.database import Connection, fetch
from timon_lab.model.workflows import NodeRun, WorkflowRun, WorkflowRunCard, WorkflowStatus

from .definition import Definition
from .library import Library, Version, definition_of
from .nodes import agent_of
from .sponsor import Sponsor


class StoredNode(NodeRun):
    agent_id: str | None = None
    begun: int = 0
    """How often it has been set going. Above 1, a restart cut it off."""
    opened: bool = False
    """Its task is on the board, its notebook has been started, or a person has been asked."""
    notice: str | None = None
    """The notification that asks them."""


class StoredRun(BaseModel):
    id: str
    workflow_id: str
    version: int
    key: str | None = None
    sponsor: Sponsor
    status: WorkflowStatus = "running"
    detail: str | None = None
    input: dict[str, Any] = {}
    outputs: dict[str, Any] = {}
    started_at: datetime
    ended_at: datetime | None = None


@dataclass
class Run:
    record: StoredRun
    version: Version
    definition: Definition
    nodes: dict[str, StoredNode]
    unsaved: set[str] = field(default_factory=set)
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)
    jobs: dict[str, asyncio.Future[None]] = field(default_factory=dict)
    halted: bool = False

    def change(self, name: str, **fields: Any) -> None:
        for key, value in fields.items():
            setattr(self.nodes[name], key, value)
        self.unsaved.add(name)


class Runs:
    def __init__(self, agents: Agents, library: Library) -> None:
        self._agents, self._store, self._library = agents, agents.store, library

    def folder(self, workflow_id: str, run_id: str = "") -> Path:
        """For the executed copies of notebooks."""
        return self._agents.home.root / "workflows" / workflow_id / run_id

    async def read(self, run_id: str) -> Run:
        """As it is on disk."""
        key = (await self._library.run_row(run_id))["id"]

        def rows(connection: Connection) -> list[str]:
            found = fetch(connection, "SELECT data FROM store.workflow_runs WHERE id = ?", [key])
            found += fetch(connection, "SELECT data FROM store.workflow_nodes WHERE run_id = ?", [key])
            return [row["data"] for row in found]

        if not (found := await self._store.read(rows)):
            return await self.read(run_id)  # It has just been deleted, which the next look says.
        record, nodes = (
            StoredRun.model_validate_json(found[0]),
            map(StoredNode.model_validate_json, found[1:]),
        )
        version = self._library.named(record.workflow_id).published
        if version is None or version.number != record.version:
            [version] = await self._library.versions(record.workflow_id, record.version)
        return Run(record, version, await definition_of(version.source), {each.id: each for each in nodes})

    async def unfinished(self) -> list[Run]:
        rows = await self._store.rows(
            "SELECT id FROM store.workflow_runs WHERE status IN ('running', 'waiting') ORDER BY started_at"
        )
        return [await self.read(row["id"]) for row in rows]

    async def with_key(self, workflow_id: str, key: str) -> Run | None:
        query = "SELECT id FROM store.workflow_runs WHERE workflow_id = ? AND (data->>'key') = ?"
        rows = await self._store.rows(query, [workflow_id, key])
        return await self.read(rows[0]["id"]) if rows else None

    async def save(self, run: Run) -> None:
        """All that has changed so far, in one commit. What fails stays pending."""
        async with run.saving:
            record, names, run.unsaved = run.record, run.unsaved, set()
            row = [record.id, record.workflow_id, record.status, record.started_at, record.model_dump_json()]
            nodes = [[record.id, it, record.workflow_id, run.nodes[it].model_dump_json()] for it in names]
            has_ended, dropped = record.ended_at is not None, list[str]()

            def write(connection: Connection) -> None:
                connection.execute("INSERT OR REPLACE INTO store.workflow_runs VALUES (?, ?, ?, ?, ?)", row)
                if nodes:
                    slots, values = ", ".join(["(?, ?, ?, ?)"] * len(nodes)), sum(nodes, list[str]())
                    connection.execute(f"INSERT OR REPLACE INTO store.workflow_nodes VALUES {slots}", values)
                dropped[:] = self._library.drop_old_runs(connection, record.workflow_id) if has_ended else []
                for run_id in dropped:
                    connection.execute("DELETE FROM store.workflow_nodes WHERE run_id = ?", [run_id])

            try:
                await self._store.write(write)
            except BaseException:
                run.unsaved |= names
                raise
            self._library.announce()
        for run_id in dropped:
            await self.clear(record.workflow_id, run_id)

    async def clear(self, workflow_id: str, run_id: str = "") -> None:
        await asyncio.to_thread(shutil.rmtree, self.folder(workflow_id, run_id), ignore_errors=True)

    def card(self, record: StoredRun) -> WorkflowRunCard:
        return WorkflowRunCard(
            **record.model_dump(include=set(WorkflowRunCard.model_fields)),
            workflow=self._library.named(record.workflow_id).name,
            owner=record.sponsor.account,
            started_by=record.sponsor.shown(self._agents),
        )

    def whole(self, run: Run) -> WorkflowRun:
        def shown(name: str) -> NodeRun:
            node, named = run.nodes[name], agent_of(run.definition.nodes[name])
            agent_id = node.agent_id or run.version.source.agents.get(named or "")
            agent = self._library.name_of(agent_id) or node.agent or named
            return NodeRun(**{key: getattr(node, key) for key in NodeRun.model_fields} | {"agent": agent})

        return WorkflowRun(
            **dict(self.card(run.record)),
            input=run.record.input,
            outputs=run.record.outputs,
            nodes=list(map(shown, run.definition.nodes)),
            edges=run.definition.edges,
        )
