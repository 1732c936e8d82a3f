"""The workflows: their drafts, and the versions that people have published."""

import asyncio
import json
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.stages import require_valid_for
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import CHAT
from timon_lab.model.workflows import DraftProblem, WorkflowGraph

from .definition import Definition, read_definition
from .document import CHARACTERS, tidied
from .nodes import Node, NotebookNode, TaskNode, agent_of
from .shelf import Shelf, Shelved
from .source import Source, agent_items, name_in
from .sponsor import Sponsor


class Version(BaseModel):
    number: int
    source: Source
    folder: str
    published_by: str
    published_at: datetime


class StoredWorkflow(Shelved):
    draft: Source
    revision: int = 1
    editor: Sponsor
    folder: str
    published: Version | None = None


def notebook_path(folder: str, node: NotebookNode) -> Path:
    return Path(folder, Path(node.path).expanduser() if node.path.startswith("~/") else node.path)


async def definition_of(source: Source) -> Definition:
    return await asyncio.to_thread(read_definition, source.text)


class Library(Shelf[StoredWorkflow]):
    def __init__(self, agents: Agents) -> None:
        super().__init__(agents, "workflow", StoredWorkflow)

    async def source(self, text: str, earlier: Source | None = None) -> Source:
        """A name that was read before its agent's rename still means that agent."""
        if len(text := tidied(text)) > CHARACTERS:
            raise TimonError("quota", f"A workflow has {CHARACTERS:,} characters at most. Split it.")
        if masker.holds(text):
            raise TimonError("invalid", "The draft holds a value from the vault. Take it out.")
        known = dict(earlier.agents) if earlier else {}
        names = set(map(name_in, await asyncio.to_thread(agent_items, text)))
        known |= {name: agent.id for name in names if (agent := self._agents.find(name))}
        return Source(text=text, agents={name: key for name, key in known.items() if name in names})

    async def present(self, source: Source) -> str:
        return await asyncio.to_thread(source.present, self.name_of)

    def agent(self, source: Source, name: str) -> Agent:
        """A new agent takes the place of a deleted one that had its name."""
        return self._agents.named(self.name_of(source.agents.get(name)) or name)

    async def graph(self, source: Source, folder: str) -> WorkflowGraph:
        """With the agents, projects and notebooks that are not there among its problems."""
        definition = await definition_of(Source(text=await self.present(source)))
        absent = await asyncio.to_thread(lambda: list(_absent_notebooks(definition, folder)))
        return definition.graph([*self._absent_names(definition), *absent])

    async def publish(self, caller: Principal, workflow: StoredWorkflow) -> Version:
        """The caller holds `changing`. A draft that is published already stays that version."""
        if problems := (await self.graph(workflow.draft, workflow.folder)).problems:
            lines = " ".join(f"Line {each.line}: {each.message}" for each in problems[:5])
            raise TimonError("invalid", f"{workflow.name} cannot be published. {lines}")
        if workflow.published and not await self.differs(workflow):
            return workflow.published
        version = Version(
            number=workflow.published.number + 1 if workflow.published else 1,
            source=await self.source(await self.present(workflow.draft)),
            folder=workflow.folder,
            published_by=caller.name,
            published_at=now(),
        )
        draft = await self._with_present_agents(workflow.draft)
        workflow = workflow.model_copy(update={"draft": draft, "published": version, "updated_at": now()})

        def write(connection: Connection) -> None:
            row = [workflow.id, version.number, version.model_dump_json()]
            connection.execute("INSERT INTO store.workflow_versions VALUES (?, ?, ?)", row)
            kept = [workflow.model_dump_json(), workflow.id]
            connection.execute("UPDATE store.workflows SET data = ? WHERE id = ?", kept)

        await self._store.write(write)
        self.by_id[workflow.id] = workflow
        self.announce()
        return version

    async def differs(self, workflow: StoredWorkflow) -> bool:
        if (version := workflow.published) is None or version.folder != workflow.folder:
            return True
        same = workflow.draft == version.source
        return not same and await self.present(workflow.draft) != await self.present(version.source)

    async def versions(self, workflow_id: str, number: int | None = None) -> list[Version]:
        rows = await self._store.rows(
            "SELECT data FROM store.workflow_versions WHERE workflow_id = $1 AND $2 IN (0, version)"
            " ORDER BY version DESC",
            [workflow_id, number or 0],
        )
        return [Version.model_validate_json(row["data"]) for row in rows]

    async def follow_rename(self, agent: Agent, old_name: str) -> None:
        """Where only its old name pointed at it: it took a deleted agent's place, or came after the draft.

        The caller holds `changing`.
        """
        for workflow in self.all():
            draft, published = (after := workflow.model_copy(deep=True)).draft, after.published
            for source in (draft, published.source) if published else (draft,):
                source.agents = self.passed_to(agent, old_name, source.agents)
            if old_name not in draft.agents and old_name in draft.text.lower():
                items = await asyncio.to_thread(agent_items, draft.text)
                draft.agents |= {name: agent.id for name in map(name_in, items) if name == old_name}
            if after != workflow:
                await self.keep(after)
        named = "SELECT workflow_id, version, data->'$.source.agents' AS agents FROM store.workflow_versions"
        for row in await self._store.rows(named):
            if (agents := self.passed_to(agent, old_name, before := json.loads(row["agents"]))) != before:
                await self._store.execute(
                    "UPDATE store.workflow_versions SET data = json_merge_patch(data, ?)"
                    " WHERE workflow_id = ? AND version = ?",
                    [json.dumps({"source": {"agents": agents}}), row["workflow_id"], row["version"]],
                )

    async def _with_present_agents(self, source: Source) -> Source:
        """An agent may have been made since the text was saved. Without its ID, no rename is followed."""
        agents = dict(source.agents)
        for name in map(name_in, await asyncio.to_thread(agent_items, source.text)):
            if agent := self._agents.find(self.name_of(source.agents.get(name)) or name):
                agents[name] = agent.id
        return Source(text=source.text, agents=agents)

    def _absent_names(self, definition: Definition) -> Iterator[DraftProblem]:
        for name, node in definition.nodes.items():
            project = node.project if isinstance(node, TaskNode) else None
            for setting, value, look_up in (
                ("agent", agent_of(node), partial(self._require_fit, node)),
                ("project", project, self._agents.projects.named),
            ):
                try:
                    if value:
                        look_up(value)
                except TimonError as error:
                    line = definition.root.line_of(("nodes", name, setting))
                    yield DraftProblem(line=line, message=error.message)

    def _require_fit(self, node: Node, agent: str) -> None:
        require_valid_for(self._agents.named(agent), node.type if isinstance(node, TaskNode) else CHAT)


def _absent_notebooks(definition: Definition, folder: str) -> Iterator[DraftProblem]:
    for name, node in definition.nodes.items():
        if isinstance(node, NotebookNode) and not _is_file(path := notebook_path(folder, node)):
            yield DraftProblem(
                line=definition.root.line_of(("nodes", name, "path")),
                message=f"There is no notebook {path}. Give a path from {folder}, or a whole one.",
            )


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
