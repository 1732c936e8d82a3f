"""The parts of routines and triggers, put together."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from typing import Any

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.workflows.library import StoredWorkflow
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.model.agents import Agent

from .definitions import Definition, Definitions, Kind
from .editing import Editor
from .effects import Effects, signing_key
from .happenings import EVENTS, Happenings
from .history import History, Run
from .inbound import Inbound, secret_key
from .renames import Renames
from .rights import Rights
from .runner import Runner
from .scheduler import Scheduler
from .system import SystemRoutines


class Automations:
    def __init__(
        self, workflows: Workflows, post: Post, dispatch: Dispatch, clock: Callable[[], datetime]
    ) -> None:
        kanban = workflows.kanban
        self.missions, self.clock, around = kanban.missions, clock, kanban.missions.around
        self.definitions = definitions = Definitions(around.agents)
        self.history = history = History(around.agents, kanban.board)
        self.effects = effects = Effects(workflows, post, dispatch)
        self.rights = rights = Rights(around.agents, around.accounts)
        self.runner = runner = Runner(definitions, history, effects, rights, post, clock)
        self.editor = Editor(around.agents, definitions, effects, rights, clock)
        self.scheduler = Scheduler(definitions, runner, clock)
        self.happenings = Happenings(definitions, runner, rights, workflows, post)
        self.inbound = Inbound(definitions, history, runner, effects.secrets)
        self.renames = Renames(definitions, rights, workflows, post)
        self.system = SystemRoutines(history, post)
        self._post = post
        workflows.on_deleted.append(self._warn_of_lost_workflow)
        self._unfinished: list[Run] = []
        self._clockwork: asyncio.Future[None] | None = None

    @property
    def busy(self) -> bool:
        return bool(self.runner.active)

    @property
    def has_work_ahead(self) -> bool:
        """A schedule or a webhook needs the daemon to be there, with no one having to call it."""
        return any(each.enabled and each.source != "event" for each in self.definitions.by_id.values())

    async def load(self) -> None:
        await self.definitions.load()
        await self.system.load()
        self._unfinished = await self.history.load(self.clock())

    def start(self) -> None:
        self.happenings.listen()
        while self._unfinished:
            self.runner.resume(self._unfinished.pop(0))
        self._clockwork = in_background(self.scheduler.run())
        self.system.start()

    async def stop(self) -> None:
        """Events and deliveries are still recorded, and their runs go on at the next start."""
        if self._clockwork:
            async with self.definitions.changing:
                self._clockwork.cancel()
        await self.runner.cancel()
        await self.system.stop()

    def visible(self, caller: Principal, kind: Kind) -> list[Definition]:
        return [each for each in self.definitions.of_kind(kind) if self.rights.may_see(caller, each)]

    def needing(self, caller: Principal, agent: Agent) -> list[str]:
        """The names of those that would fail without this agent."""
        seen = (*self.visible(caller, "routine"), *self.visible(caller, "trigger"))
        return [each.name for each in seen if agent.id in (each.creator.agent_id, *each.agent_ids.values())]

    async def switch(self, caller: Principal, kind: Kind, name: str, enabled: bool) -> Definition:
        async with self.definitions.changing:
            after = self.editor.switched(caller, self.definitions.named(kind, name), enabled)
            await self.definitions.save(after)
        return after

    async def remove(self, caller: Principal, kind: Kind, name: str) -> None:
        async with self.definitions.changing:
            removed = self.rights.require_own(caller, self.definitions.named(kind, name), "delete")
            await self.definitions.remove(removed)
        await self.runner.cancel(removed.id)
        for key in (secret_key(removed), signing_key(removed)):
            await self.effects.secrets.drop(key)

    def common_fields(self, definition: Definition) -> dict[str, Any]:
        """Those of an `Automation`."""
        last_run_at, last_status = self.history.latest.get(definition.id, (None, None))
        schedule, next_run = definition.schedule, definition.next_run
        when = EVENTS[definition.event].when if definition.event else f"On the webhook {definition.slug}"
        return definition.model_dump(include={"id", "name", "enabled", "created_at", "updated_at"}) | {
            "when": schedule.words if schedule else when,
            "next_run": schedule and next_run and next_run.astimezone(schedule.zone),
            "last_run_at": last_run_at,
            "last_status": last_status,
            "owner": definition.creator.account,
            "creator": self.rights.name_of(definition.creator),
            "plugin": definition.creator.plugin,
            "highest_mode": definition.creator.highest_mode,
        }

    async def _warn_of_lost_workflow(self, workflow: StoredWorkflow) -> None:
        """Or its owner would first hear of it from a run that fails, perhaps at night."""
        names = (workflow.id, workflow.name.casefold())
        for trigger in self.definitions.of_kind("trigger"):
            if any(
                it.type == "workflow" and it.workflow.strip().casefold() in names for it in trigger.actions
            ):
                await self._post.notify(
                    f"The workflow of {trigger.label} was deleted",
                    f"Its runs fail until {workflow.name} is published again, or it is given another.",
                    level="warning",
                    account=trigger.creator.account,
                )
