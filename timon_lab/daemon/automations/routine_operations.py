import asyncio
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, FileText, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.kanban.intake import plain_text
from timon_lab.model.automations import AddTask, AgentTaskType, AutomationRun, Routine, Schedule
from timon_lab.model.errors import TimonError

from .automations import Automations
from .definitions import Definition
from .scheduler import payload_at
from .schedules import Cron
from .system import SystemRoutine

Prompt = Annotated[FileText, Field(max_length=50_000)]
RUN_SECONDS = 30


class RoutineOperations:
    def __init__(self, automations: Automations) -> None:
        self._all, self._definitions, self._rights = automations, automations.definitions, automations.rights
        checks = automations.missions.prechecks
        checks["routine.create"] = lambda caller, given: self._define(caller, None, given)
        checks["routine.update"] = lambda caller, given: self._define(
            caller, self._named(given["name"]), given
        )
        for verb in ("enable", "disable", "delete"):
            checks[f"routine.{verb}"] = lambda caller, given: self._rights.require_own(
                caller, self._named(given["name"]), "change"
            )

    @operation("routine.create", right="kanban:write", writes=True, callers="all")
    async def create(
        self,
        caller: Principal,
        name: Label,
        *,
        agent: Label,
        cron: Label,
        prompt: Prompt | None = None,
        timezone: Label | None = None,
        project: Label | None = None,
        task_type: AgentTaskType | None = None,
        enabled: bool | None = None,
        exist_ok: bool = False,
    ) -> Routine:
        """Have a task opened for an agent on a schedule, with `prompt` as its body.

        `cron` has five fields, as in "0 9 * * mon-fri", and comes every 5 minutes at most. The time zone is
        this machine's unless given. The task's type follows the agent's role; with no project it is research.
        It starts `enabled`. With `exist_ok`, a routine of that name gets what is given. What an agent sets up
        runs at no higher a mode than that agent.
        """
        given = dict(locals())
        async with self._definitions.changing:
            await self._definitions.save(after := self._define(caller, None, given))
        return self.shown(after)

    @operation("routine.update", right="kanban:write", writes=True, callers="all")
    async def update(
        self,
        caller: Principal,
        name: Label,
        *,
        new_name: Label | None = None,
        agent: Label | None = None,
        cron: Label | None = None,
        prompt: Prompt | None = None,
        timezone: Label | None = None,
        project: Label | None = None,
        task_type: AgentTaskType | None = None,
        by_role: bool = False,
        enabled: bool | None = None,
    ) -> Routine:
        """Change what is given of a routine. An empty `project` drops it, and `by_role` its `task_type`."""
        given = dict(locals())
        self._require_changeable(caller, name)
        async with self._definitions.changing:
            await self._definitions.save(after := self._define(caller, self._named(name), given))
        return self.shown(after)

    @operation("routine.list", right="kanban:read", callers="all")
    async def list_all(self, caller: Principal, *, system: bool = False) -> list[Routine]:
        """List the routines, with their next runs. With `system`, a superadmin also gets Timon's own."""
        own = self._all.system.visible(caller) if system else []
        return [*map(self.shown, self._all.visible(caller, "routine")), *map(self._all.system.shown, own)]

    @operation("routine.get", right="kanban:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Routine:
        """Show a routine."""
        if own := self._system(caller, name):
            return self._all.system.shown(own)
        return self.shown(self._rights.require_sees(caller, self._named(name)))

    @operation("routine.enable", right="kanban:write", writes=True, callers="all")
    async def enable(self, caller: Principal, name: Label) -> Routine:
        """Switch a routine on. The runs that it missed while off are not made up for."""
        self._require_changeable(caller, name)
        return self.shown(await self._all.switch(caller, "routine", name, True))

    @operation("routine.disable", right="kanban:write", writes=True, callers="all")
    async def disable(self, caller: Principal, name: Label) -> Routine:
        """Switch a routine off. A task that it has opened goes on."""
        self._require_changeable(caller, name)
        return self.shown(await self._all.switch(caller, "routine", name, False))

    @operation("routine.delete", right="kanban:write", writes=True, callers="all")
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a routine and its history. Its tasks stay."""
        self._require_changeable(caller, name)
        await self._all.remove(caller, "routine", name)

    @operation("routine.run", right="kanban:write", writes=True, callers="all")
    async def run(self, caller: Principal, name: Label) -> AutomationRun:
        """Open a routine's task now, even if it is switched off. Refused while its last task runs."""
        if own := self._system(caller, name):
            return await asyncio.shield(self._all.system.run(own, caller))
        runner, chain = self._all.runner, self._all.missions.around.agents.chain_of(caller)
        async with self._definitions.changing:
            routine = self._rights.require_sees(caller, self._named(name))
            if obstacle := runner.obstacle(routine):
                raise TimonError("conflict", f"“{routine.name}” cannot run now. {obstacle}")
            payload = payload_at(routine, self._all.clock())
            run = runner.draft(routine, "manual", payload, chain=chain, caller=caller)
            for step in filter(None, run.steps):
                self._all.effects.check(self._rights.principal(run.actor), step)
            await runner.start(run)
        await runner.wait(run, RUN_SECONDS)
        return self._all.history.shown(routine, run)

    @operation("routine.runs", right="kanban:read", callers="all", aliases=("routine history",))
    async def runs(self, caller: Principal, name: Label, *, limit: Count = 50) -> list[AutomationRun]:
        """List a routine's runs, the newest first, with those that were skipped and why."""
        if own := self._system(caller, name):
            return await self._all.system.runs(own, limit)
        return await self._all.history.runs(self._rights.require_sees(caller, self._named(name)), limit)

    @operation("routine.preview", right="kanban:read", callers="all")
    async def preview(
        self,
        caller: Principal,
        cron: Label,
        *,
        timezone: Label | None = None,
        after: datetime | None = None,
        count: Count = 5,
    ) -> list[datetime]:
        """List when a schedule would next run. An `after` without an offset is in its time zone."""
        return self._next_runs(Cron.checked(cron, timezone), after, count)

    @operation("routine.explain", right="kanban:read", callers="all")
    async def explain(self, caller: Principal, cron: Label, *, timezone: Label | None = None) -> Schedule:
        """Put a schedule into words, with its next three runs."""
        checked = Cron.checked(cron, timezone)
        return Schedule(**vars(checked), words=checked.words, next_runs=self._next_runs(checked, None, 3))

    def _next_runs(self, schedule: Cron, after: datetime | None, count: int) -> list[datetime]:
        after = after or self._all.clock()
        try:
            runs = schedule.runs(after if after.tzinfo else after.replace(tzinfo=schedule.zone))
            return [each.astimezone(schedule.zone) for each in islice(runs, count)]
        except (OverflowError, ValueError):
            raise TimonError("invalid", "That goes beyond the calendar. Give a nearer `after`.") from None

    def _named(self, name: str) -> Definition:
        return self._definitions.named("routine", name)

    def _system(self, caller: Principal, name: str) -> SystemRoutine | None:
        """A person's routine keeps its name, should one of Timon's own have it too."""
        return None if self._definitions.find("routine", name) else self._all.system.find(caller, name)

    def _require_changeable(self, caller: Principal, name: str) -> None:
        if own := self._system(caller, name):
            raise TimonError(
                "forbidden",
                f"“{own.name}” is Timon's own, and nobody changes it. `TimonPolicy`, in Jupyter's "
                "configuration, has its settings.",
            )

    def _task(self, routine: Definition) -> AddTask:
        [task] = self._all.editor.actions_of(routine)
        assert task.type == "task"
        return task

    def _define(self, caller: Principal, before: Definition | None, given: dict[str, Any]) -> Definition:
        if given.get("exist_ok"):
            before = self._definitions.find("routine", given["name"])
        name = given.get("new_name") or (before.name if before else given["name"])
        changes = {key: given.get(key) for key in ("agent", "project", "task_type")} | {
            "body": given.get("prompt")
        }
        fields = self._task(before).model_dump() if before else {"body": ""}
        fields |= {key: each for key, each in changes.items() if each is not None} | {"title": name}
        fields |= {"body": plain_text(fields["body"]), "project": fields.get("project") or None}
        if not fields["body"] or not fields["agent"].strip():
            raise TimonError("invalid", "A routine needs an `agent`, and a `prompt` that says what to do.")
        task = AddTask(**fields | ({"task_type": None} if given.get("by_role") else {}))
        settings = {key: given.get(key) for key in ("cron", "timezone", "enabled")}
        return self._all.editor.define(
            caller, "routine", before, settings | {"name": name, "actions": [task]}
        )

    def shown(self, routine: Definition) -> Routine:
        task = self._task(routine)
        return Routine(
            **self._all.common_fields(routine),
            **routine.model_dump(include={"cron", "timezone"}),
            **task.model_dump(include={"agent", "project", "task_type"}),
            prompt=task.body,
        )
