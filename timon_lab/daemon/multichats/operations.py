import asyncio

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.starting import Setup, Starter
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Attachment, Mission, Origin
from timon_lab.model.multichats import MultichatStart, MultichatTemplate

from .templates import Templates

MOST_AGENTS = 12


class MultichatOperations:
    def __init__(self, missions: Missions) -> None:
        self._starter = Starter(missions)
        self._agents = missions.around.agents
        self._templates = Templates(missions.around.store, missions.around.events)

    @operation("multichat.save", right="agents:manage", writes=True, callers="all")
    async def save(
        self, caller: Principal, name: Label, agents: list[str], *, replace: bool = False
    ) -> MultichatTemplate:
        """Save a set of agents as a Multichat template. `replace` overwrites one of that name."""
        agent_ids = [agent.id for agent in self._members(agents)]
        return await self._templates.save(name, caller.account, agent_ids, replace)

    @operation("multichat.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[MultichatTemplate]:
        """List the Multichat templates."""
        return await self._templates.all()

    @operation("multichat.delete", right="agents:manage", writes=True, callers="all")
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a Multichat template. Its agents and their missions stay."""
        await self._templates.delete(name)

    @operation("multichat.spawn", right="missions:run", writes=True)
    async def spawn(
        self,
        caller: Principal,
        prompt: str,
        agents: list[str] | None = None,
        *,
        template: Label | None = None,
        attachments: list[Attachment] | None = None,
        origin: Origin = "api",
        unattended: bool = False,
    ) -> list[MultichatStart]:
        """Start one prompt on several agents, or on those of a template, and return at once.

        An agent that cannot start has an `error` in place of a `mission_id`, and the others go ahead.
        If none can, the call fails.
        """
        names = await self._chosen(agents, template)

        async def start(name: str) -> Mission | TimonError:
            try:
                order = Order(prompt, attachments or [], unattended)
                return await self._starter.spawn(caller, self._agents.named(name), order, Setup(origin))
            except TimonError as error:
                return error
            except OSError as error:
                return TimonError.from_disk(error)

        outcomes = await asyncio.gather(*map(start, names))
        errors = [each for each in outcomes if isinstance(each, TimonError)]
        if len(errors) == len(names):
            raise TimonError(errors[0].code, " ".join(dict.fromkeys(map(str, errors))))
        return [
            MultichatStart(agent=name, error=outcome.message)
            if isinstance(outcome, TimonError)
            else MultichatStart(agent=name, mission_id=outcome.id)
            for name, outcome in zip(names, outcomes, strict=True)
        ]

    async def _chosen(self, agents: list[str] | None, template: str | None) -> list[str]:
        if bool(agents) == bool(template):
            raise TimonError("invalid", "Name either some `agents` or a `template`.")
        if not template:
            return [agent.name for agent in self._members(agents or [])]
        if living := (await self._templates.named(template)).agents:
            return living
        raise TimonError("invalid", f"All agents of {template!r} were deleted. Save it again with others.")

    def _members(self, names: list[str]) -> list[Agent]:
        """In the order given, each once."""
        distinct = dict.fromkeys(name.lower() for name in names)
        if not distinct:
            raise TimonError("invalid", "Name at least one agent. `timon list` shows them.")
        if len(distinct) > MOST_AGENTS:
            raise TimonError("quota", f"A Multichat has {MOST_AGENTS} agents at most. Leave some out.")
        return [self._agents.named(name) for name in distinct]
