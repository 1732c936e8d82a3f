"""Saving docs, each save as a version. An edit made in another editor becomes one when Timon next looks."""

import asyncio
import hashlib
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.discretion import unmask
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection, Store, fetch, insert
from timon_lab.model.agent_history import DocChange, DocVersion, DocVersionText
from timon_lab.model.agents import Agent, Doc, DocInfo
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .credentials import without_secrets
from .docs import DocFolder, as_read, stage_of_doc

KEPT_VERSIONS = 50
_FILE = "agent_id = ? AND lower(file) = lower(?)"
_SELECT = (
    "SELECT file, version, change, coalesce(a.name, author) AS author, saved_at, size, masked {}"
    " FROM store.doc_versions LEFT JOIN store.agents a ON a.id = author_id WHERE {}"
)
_LATEST = (
    "SELECT file, version, change, hash, author FROM store.doc_versions WHERE agent_id = ?"
    " QUALIFY version = max(version) OVER (PARTITION BY lower(file))"
)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _readable(folder: DocFolder, infos: list[DocInfo]) -> list[Doc]:
    docs = []
    for info in infos:
        with suppress(TimonError, OSError):
            docs.append(folder.get(info.name))
    return docs


class Docs:
    """Rights are the caller's business: see `Agents.save_doc`."""

    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._changing = asyncio.Lock()
        self._seen: dict[str, list[DocInfo]] = {}
        self._lost: dict[str, dict[str, int]] = {}
        self.on_recorded: list[Callable[[Principal | None, str, str], None]] = []
        """Each is told who changed a doc (None for an edit on disk), the agent's ID and the file."""

    async def look(self, agent: Agent) -> list[DocInfo]:
        """The docs as they are now, with a version for each that was changed from outside."""
        async with self._changing:
            return await self._look(agent)

    async def lost(self, agent: Agent) -> list[str]:
        """The stage prompts that went from the disk without being deleted through Timon."""
        await self.look(agent)
        return sorted(self._lost[agent.id])

    async def require_none_lost(self, agent: Agent, among: Collection[str] | None = None) -> None:
        for name in await self.lost(agent):
            if among is None or name in among:
                raise TimonError(
                    "invalid",
                    f"The prompt file {Path(agent.folder, name)} is missing. Put it back, or go back to the "
                    f"general prompt with `timon agent doc rm {agent.name} {name}`.",
                )

    async def get(self, agent: Agent, file: str) -> Doc:
        await self.look(agent)

        def read() -> Doc:
            doc = DocFolder(agent.folder).get(file)
            return doc.model_copy(
                update={"text": (shown := masker.text(doc.text)), "masked": shown != doc.text}
            )

        return await asyncio.to_thread(read)

    async def save(
        self, author: Principal, agent: Agent, file: str, text: str, *, restored: bool = False
    ) -> DocInfo:
        folder, text = DocFolder(agent.folder), as_read(text)
        async with self._changing:
            await self._look(agent)
            old = await asyncio.to_thread(folder.find, file)
            if old and not restored and text == await asyncio.to_thread(masker.text, old.text):
                return DocInfo(**old.model_dump())
            given = text
            if old:
                path = Path(agent.folder, old.name)
                text = await asyncio.to_thread(unmask, given, old.text, masker.text, path)
            info = await asyncio.to_thread(folder.put, file, text, given)
            change: DocChange = "restored" if restored else "edited" if old else "created"
            await self._record(author, agent, info.name, change, text, now())
            return info

    async def remove(self, author: Principal, agent: Agent, file: str) -> None:
        folder = DocFolder(agent.folder)
        async with self._changing:
            await self._look(agent)
            if number := self._lost[agent.id].get(file.lower()):
                gone = await self.version(agent, file, number)
                await self._record(author, agent, gone.file, "deleted", gone.text, now())
                return
            old = await asyncio.to_thread(folder.find, file)
            await asyncio.to_thread(folder.remove, file)
            if old:
                await self._record(author, agent, old.name, "deleted", old.text, now())

    async def versions(self, agent: Agent, file: str | None) -> list[DocVersion]:
        await self.look(agent)
        where, values = (_FILE, [agent.id, file]) if file else ("agent_id = ?", [agent.id])
        order = "version DESC" if file else "saved_at DESC, version DESC"
        rows = await self._store.rows(_SELECT.format("", f"{where} ORDER BY {order}"), values)
        return [DocVersion(**row) for row in rows]

    async def version(self, agent: Agent, file: str, version: int) -> DocVersionText:
        query = _SELECT.format(", text", f"{_FILE} AND version = ?")
        for row in await self._store.rows(query, [agent.id, file, version]):
            # A value may have entered the vault since.
            text = await asyncio.to_thread(masker.text, row["text"])
            return DocVersionText(**row | {"text": text, "masked": row["masked"] or text != row["text"]})
        raise TimonError(
            "not_found",
            f"{agent.name} has no version {version} of {file}. The last {KEPT_VERSIONS} are kept, and "
            f"`timon agent doc version list {agent.name}` shows them.",
        )

    async def _look(self, agent: Agent) -> list[DocInfo]:
        folder = DocFolder(agent.folder)
        infos = await asyncio.to_thread(folder.describe_all)
        if infos == self._seen.get(agent.id):
            return infos
        rows = await self._store.rows(_LATEST, [agent.id])
        latest = {row["file"].lower(): row for row in rows if row["change"] != "deleted"}
        for doc in await asyncio.to_thread(_readable, folder, infos):
            last = latest.get(doc.name.lower())
            if last is None or last["hash"] != _hash(doc.text):
                await self._record(
                    None, agent, doc.name, "edited" if last else "created", doc.text, doc.modified_at
                )
        present = {info.name.lower() for info in infos}
        for name in latest.keys() - present:
            gone = await self.version(agent, name, latest[name]["version"])
            await self._record(None, agent, gone.file, "deleted", gone.text, now())
        self._lost[agent.id] = {
            name: row["version"]
            for row in rows
            if stage_of_doc(name := row["file"].lower()) and name not in present
            if name in latest or row["author"] is None
        }
        self._seen[agent.id] = infos
        return infos

    async def _record(
        self, author: Principal | None, agent: Agent, file: str, change: DocChange, text: str, at: datetime
    ) -> None:
        kept, key = await asyncio.to_thread(without_secrets, text), [agent.id, file]
        row = {"agent_id": agent.id, "file": file, "change": change, "saved_at": at}
        row |= {"author": author and author.name, "author_id": author and author.agent_id}

        def write(connection: Connection) -> None:
            [last] = fetch(connection, f"SELECT max(version) AS n FROM store.doc_versions WHERE {_FILE}", key)
            version = (last["n"] or 0) + 1
            content = {"hash": _hash(text), "size": len(text.encode()), "masked": kept != text, "text": kept}
            insert(connection, "doc_versions", [{**row, **content, "version": version}])
            if version > KEPT_VERSIONS:
                oldest = f"DELETE FROM store.doc_versions WHERE {_FILE} AND version <= ?"
                connection.execute(oldest, [*key, version - KEPT_VERSIONS])

        self._seen.pop(agent.id, None)
        await self._store.write(write)
        self._events.publish(ChangedEvent(topic="docs"))
        for listener in self.on_recorded:
            listener(author, agent.id, file)
