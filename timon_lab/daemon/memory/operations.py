from collections.abc import Awaitable, Callable
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.arguments import Count, Label
from timon_lab.daemon.core.dispatch import Judge
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent, PermissionMode
from timon_lab.model.errors import TimonError
from timon_lab.model.memory import Digest, EntryKind, MemoryEntry, MemoryRule, RuleScope

from .bank import Memory
from .entries import Condition, visible_to

EntryText = Annotated[str, Field(max_length=2000)]
RuleText = Annotated[str, Field(max_length=20_000)]


def _require_memory(agent: Agent) -> Agent:
    if agent.memory_scope == "none":
        raise TimonError(
            "forbidden", f"{agent.name} has no memory: its memory scope is none. A person can change that."
        )
    return agent


class MemoryOperations:
    def __init__(
        self,
        memory: Memory,
        agents: Agents,
        judge: Judge,
        mode_of: Callable[[Principal], Awaitable[PermissionMode]],
    ) -> None:
        self._memory, self._agents, self._judge, self._mode_of = memory, agents, judge, mode_of

    @operation("memory.record", right="missions:run", writes=True, callers="all", featured=True, judged=False)
    async def record(
        self, caller: Principal, text: EntryText, *, kind: EntryKind = "note", agent: Label | None = None
    ) -> MemoryEntry:
        """Remember a note, or a pitfall: a mistake not to repeat. Later missions are told recent pitfalls."""
        if caller.kind != "agent":
            return await self._memory.record(self._for_person(caller, agent), None, kind, text)
        own = _require_memory(self._agents.with_id(caller.agent_id))
        if agent is not None and agent.lower() != own.name:
            raise TimonError(
                "forbidden",
                f"{own.name} may not write in the memory of {agent}: an agent records only its own. "
                "Leave out `agent`, or ask the user to add a rule.",
            )
        # What stays with the agent needs no card. What other agents will be told is a change like any other.
        if own.memory_scope == "global" or await self._mode_of(caller) == "plan":
            await self._judge.approve(caller, vars(self.record)["operation"], {"text": text, "kind": kind})
        return await self._memory.record(own, caller.mission_id, kind, text)

    def _for_person(self, caller: Principal, name: str | None) -> Agent:
        caller.require("memory:manage", "Writing in an agent's memory")
        if name is None:
            raise TimonError("invalid", "Say whose memory it is for, with `agent`.")
        if (agent := _require_memory(self._agents.named(name))).memory_scope == "session":
            raise TimonError(
                "invalid", f"{agent.name} remembers only within a mission. Add a rule, or widen its scope."
            )
        return agent

    @operation("memory.search", right="agents:read", callers="all", featured=True)
    async def search(
        self,
        caller: Principal,
        query: Label = "",
        *,
        kind: EntryKind | None = None,
        agent: Label | None = None,
        limit: Count = 20,
    ) -> list[MemoryEntry]:
        """Find recorded notes and pitfalls by their words. An empty query gives the newest."""
        conditions = self._within_reach(caller)
        if kind:
            conditions.append(("e.kind = ?", [kind]))
        if agent:
            conditions.append(("e.agent_id = ?", [self._agents.named(agent).id]))
        return await self._memory.entries(conditions, limit, query)

    @operation("memory.rm", right="missions:run", writes=True, callers="all")
    async def remove(self, caller: Principal, id: Label) -> None:
        """Forget a note or pitfall. An agent forgets only its own."""
        entry = await self._memory.entry(id, *self._within_reach(caller))
        own = caller.kind == "agent" and self._agents.named(entry.agent).id == caller.agent_id
        if not own and "memory:manage" not in caller.rights:
            raise TimonError(
                "forbidden",
                f"{caller.name} may not remove what {entry.agent} recorded: that needs the right "
                "memory:manage. Ask a person who has it.",
            )
        await self._memory.forget(id)

    @operation("memory.clear", right="memory:manage", writes=True)
    async def clear(self, caller: Principal, agent: str) -> None:
        """Forget all of an agent's notes and pitfalls. Its rules stay."""
        await self._memory.clear(self._agents.named(agent).id)

    @operation("memory.promote", right="memory:manage", writes=True)
    async def promote(
        self,
        caller: Principal,
        id: Label,
        *,
        scope: RuleScope = "agent",
        target: Label | None = None,
        text: RuleText | None = None,
    ) -> MemoryRule:
        """Turn a pitfall or note into a rule, reworded as `text` if that is given.

        The target defaults to the agent that recorded it, or to that agent's project or role.
        """
        entry = await self._memory.entry(id)
        agent = self._agents.named(entry.agent)
        target = target or {"agent": agent.name, "project": agent.project, "role": agent.role}[scope]
        if not target:
            raise TimonError("invalid", f"{agent.name} has no {scope}. Name one as the target.")
        wording = entry.text if text is None else text
        return await self._memory.put_rule(wording, scope, target, caller.name, promoted=id)

    @operation("memory.digest", right="agents:read")
    async def digest(self, caller: Principal) -> Digest:
        """Show the global digest: what agents with global memory are told of each other's entries."""
        return await self._memory.digest()

    @operation("memory.rule.put", right="memory:manage", writes=True)
    async def put_rule(
        self,
        caller: Principal,
        text: RuleText,
        *,
        scope: RuleScope | None = None,
        target: Label | None = None,
        id: Label | None = None,
    ) -> MemoryRule:
        """Add a rule for a project, role or agent, or with `id`, change one. New missions are told it."""
        old = None if id is None else await self._memory.rule(id)
        if old and scope in (None, old.scope):
            scope, target = old.scope, old.target if target is None else target
        if scope is None or target is None:
            raise TimonError("invalid", "Say who it is for: a `scope` (project, role or agent) and `target`.")
        return await self._memory.put_rule(text, scope, target, caller.name, old=old)

    @operation("memory.rule.list", right="agents:read", callers="all")
    async def list_rules(self, caller: Principal, *, agent: str | None = None) -> list[MemoryRule]:
        """List the curated rules: all, or those of an agent, its role and its project."""
        return await self._memory.rules(self._agents.named(agent) if agent else None)

    @operation("memory.rule.rm", right="memory:manage", writes=True)
    async def remove_rule(self, caller: Principal, id: Label) -> None:
        """Remove a rule."""
        await self._memory.remove_rule(id)

    def _within_reach(self, caller: Principal) -> list[Condition]:
        if caller.kind != "agent":
            return []
        return [visible_to(_require_memory(self._agents.with_id(caller.agent_id)), caller.mission_id)]
