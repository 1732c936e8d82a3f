"""All of memory behind one lock: entries, rules, and what an agent is told of them."""

import asyncio
from collections.abc import Callable, Sequence

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.credentials import refuse_credentials
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Connection, Store, insert, update
from timon_lab.daemon.vault.safe import Vault
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.memory import Digest, EntryKind, MemoryEntry, MemoryRule, RuleScope
from timon_lab.model.prompt import Injection

from .entries import Condition, entry_row, select_entries, select_shared, visible_to
from .recall import MOST_LINES, digest_of, recalled
from .rules import require_room, rules_for, select_rules


class Memory(Belongings):
    def __init__(self, store: Store, events: EventStream, agents: Agents, vault: Vault) -> None:
        self._store, self._events, self._agents, self._vault = store, events, agents, vault
        self._changing = asyncio.Lock()

    async def injections(self, agent: Agent) -> list[Injection]:
        def recall(connection: Connection) -> list[Injection]:
            digest = self._digest(connection).text if agent.memory_scope == "global" else ""
            own = "e.agent_id = ? AND e.kind = 'pitfall'", [agent.id]
            pitfalls = select_entries(connection, [visible_to(agent, None), own], MOST_LINES)
            return recalled(digest, rules_for(connection, agent), pitfalls, self._vault.mask)

        return [] if agent.memory_scope == "none" else await self._store.read(recall)

    async def digest(self) -> Digest:
        return await self._store.read(self._digest)

    async def entries(
        self, conditions: Sequence[Condition], limit: int, query: str = ""
    ) -> list[MemoryEntry]:
        return await self._store.read(lambda connection: select_entries(connection, conditions, limit, query))

    async def entry(self, entry_id: str, *conditions: Condition) -> MemoryEntry:
        for entry in await self.entries([("e.id = ?", [entry_id]), *conditions], 1):
            return entry
        raise TimonError(
            "not_found", f"There is no note or pitfall {entry_id!r}. `timon memory search` shows them."
        )

    async def record(self, agent: Agent, mission_id: str | None, kind: EntryKind, text: str) -> MemoryEntry:
        text = self._fit(f"The {kind}", text)
        async with self._changing:
            row = await self._store.read(lambda db: entry_row(db, agent, mission_id, kind, text))

            def write(connection: Connection) -> None:
                connection.execute("DELETE FROM store.memories WHERE id = ?", [row["id"]])
                insert(connection, "memories", [row])

            await self._change(write)
        return MemoryEntry(**row, agent=agent.name)

    async def forget(self, entry_id: str) -> None:
        await self._change(lambda db: db.execute("DELETE FROM store.memories WHERE id = ?", [entry_id]))

    async def clear(self, agent_id: str) -> None:
        await self._change(lambda db: db.execute("DELETE FROM store.memories WHERE agent_id = ?", [agent_id]))

    async def rules(self, agent: Agent | None) -> list[MemoryRule]:
        return await self._store.read(lambda db: rules_for(db, agent) if agent else select_rules(db))

    async def rule(self, rule_id: str) -> MemoryRule:
        for rule in await self._store.read(lambda db: select_rules(db, "r.id = ?", [rule_id])):
            return rule
        raise TimonError("not_found", f"There is no rule {rule_id!r}. `timon memory rule list` shows them.")

    async def put_rule(
        self,
        text: str,
        scope: RuleScope,
        target: str,
        author: str,
        *,
        old: MemoryRule | None = None,
        promoted: str | None = None,
    ) -> MemoryRule:
        """In place of the rule `old`, or of the entry `promoted`. The same text is never added twice."""
        text = self._fit("The rule", text)
        stored = self._agents.named(target).id if scope == "agent" else target.strip().lower()
        if not stored:
            raise TimonError("invalid", f"Name the {scope} that the rule is for.")
        async with self._changing:
            where = "r.scope = ? AND r.target = ?"
            there = await self._store.read(
                lambda connection: select_rules(connection, where, [scope, stored])
            )
            old = old or next((each for each in there if each.text == text), None)
            rule_id = old.id if old else new_id()
            require_room(text, [each for each in there if each.id != rule_id], f"{scope} {target}")
            row = {"id": rule_id, "scope": scope, "target": stored, "text": text, "author": author}

            def write(connection: Connection) -> None:
                connection.execute("DELETE FROM store.memories WHERE id = ?", [promoted])
                if old:
                    update(connection, "rules", row | {"updated_at": now()}, ["id"])
                else:
                    insert(connection, "rules", [row | {"created_at": now(), "updated_at": now()}])

            await self._change(write)
            return await self.rule(rule_id)

    async def remove_rule(self, rule_id: str) -> None:
        async with self._changing:
            await self.rule(rule_id)
            await self._change(lambda db: db.execute("DELETE FROM store.rules WHERE id = ?", [rule_id]))

    async def purge(self, agent_id: str) -> None:
        await self.clear(agent_id)
        await self._store.execute("DELETE FROM store.rules WHERE scope = 'agent' AND target = ?", [agent_id])

    def _digest(self, connection: Connection) -> Digest:
        return digest_of(select_shared(connection, MOST_LINES), self._vault.mask)

    def _fit(self, name: str, text: str) -> str:
        text = "\n".join(self._vault.mask(text.replace("\0", "")).removeprefix("\ufeff").strip().splitlines())
        if not text:
            raise TimonError("invalid", f"{name} would be empty. Write something in it.")
        refuse_credentials(name, text)
        return text

    async def _change(self, change: Callable[[Connection], object]) -> None:
        await self._store.write(change)
        self._events.publish(ChangedEvent(topic="memory"))
