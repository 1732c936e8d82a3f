"""The events that a trigger can listen for, and their payloads."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal, plugin_named
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.missions.rows import chain_behind
from timon_lab.daemon.workflows.sponsor import Sponsor
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.model.automations import EventKind, EventName
from timon_lab.model.errors import TimonError
from timon_lab.model.events import Event, MissionEvent, TaskEvent
from timon_lab.model.inbox import Notification
from timon_lab.model.missions import BUSY, Mission
from timon_lab.model.pipelines import PipelineRun
from timon_lab.model.workflows import WorkflowRun

from . import filters
from .definitions import Definition, Definitions
from .rendering import values_of
from .rights import Rights
from .runner import Runner

log = logging.getLogger(__name__)

# The examples also say which fields a payload has.
TASK = {
    "id": "example",
    "title": "Fix the login page",
    "project": "shop",
    "type": "code",
    "status": "ready",
    "assignee": "shop.coder",
    "creator": "user",
    "result": None,
    "blocked_reason": None,
    "merge_sha": None,
    "cost_usd": None,
}
MISSION = {
    "id": "example",
    "agent": "shop.coder",
    "title": "Profile the import",
    "project": "shop",
    "state": "turn_done",
    "reason": None,
    "detail": None,
    "origin": "chat",
    "task_id": None,
    "cost_usd": 0.12,
}
NOTIFICATION = {
    "id": "example",
    "title": "The export is ready",
    "body": "",
    "level": "info",
    "sender": "shop.coder",
    "project": None,
    "task_id": None,
}
WORKFLOW: dict[str, Any] = {
    "id": "example",
    "name": "nightly-report",
    "status": "done",
    "detail": None,
    "outputs": {},
}
NAMING_NO_AGENT = frozenset({"id", "project", "type", "status", "state", "reason", "origin", "level", "name"})
_EXAMPLES: dict[EventName, tuple[str, dict[str, Any]]] = {
    "task.created": ("a task is added", TASK),
    "task.done": ("a task is done", TASK | {"status": "done", "result": "Fixed.", "cost_usd": 0.4}),
    "task.blocked": ("a task is blocked", TASK | {"status": "blocked", "blocked_reason": "I need a key."}),
    "task.cancelled": ("a task is cancelled", TASK | {"status": "cancelled"}),
    "mission.waiting": ("a mission waits for an answer", MISSION | {"state": "waiting"}),
    "mission.finished": ("a mission's turn ends", MISSION),
    "mission.interrupted": (
        "a mission is interrupted",
        MISSION | {"state": "interrupted", "reason": "budget", "detail": "Its budget is spent."},
    ),
    "notification.sent": ("a notification is sent", NOTIFICATION),
    "workflow.done": ("a workflow's run is done", WORKFLOW),
    "workflow.failed": (
        "a workflow's run fails",
        WORKFLOW | {"status": "failed", "detail": "A node failed."},
    ),
    "pipeline.done": ("a pipeline's run is done", {"id": "example", "name": "release", "status": "done"}),
}
EVENTS = {
    name: EventKind(name=name, when=f"When {when}", example={"event": name, name.partition(".")[0]: example})
    for name, (when, example) in _EXAMPLES.items()
}
OF_TASKS: dict[str, EventName] = {
    "done": "task.done",
    "blocked": "task.blocked",
    "cancelled": "task.cancelled",
}
OF_MISSIONS: dict[str, EventName] = {
    "waiting": "mission.waiting",
    "turn_done": "mission.finished",
    "interrupted": "mission.interrupted",
}
CUT_OFF: tuple[EventName, ...] = ("task.blocked", "mission.interrupted")


class Happenings:
    def __init__(
        self, definitions: Definitions, runner: Runner, rights: Rights, workflows: Workflows, post: Post
    ) -> None:
        self._definitions, self._runner, self._rights = definitions, runner, rights
        self._workflows, self._kanban, self._post = workflows, workflows.kanban, post
        self._tasks: dict[str, str] = {}
        self._missions: dict[str, str] = {}
        """The states of those that are busy."""
        self._pending: set[asyncio.Future[None]] = set()
        self._abandoned: dict[str, Mission] = {}
        """Those that a crash cut off. They are marked while the daemon opens, before a trigger can run."""
        self._kanban.missions.around.events.on_event.append(self._hear_early)

    def listen(self) -> None:
        self._tasks = {
            key: task.status for key, task in self._kanban.board.tasks.items() if not task.parent_id
        }
        listeners = self._kanban.missions.around.events.on_event
        listeners[listeners.index(self._hear_early)] = self._hear
        self._post.on_notified.append(self._notified)
        self._workflows.on_end.append(self._run_ended)
        self._workflows.pipelines.on_end.append(self._run_ended)
        while self._abandoned:
            key, mission = self._abandoned.popitem()
            self._missions[key] = "working"
            self._mission_changed(mission)

    async def settle(self) -> None:
        """Returns once each event so far has its runs on disk."""
        await asyncio.gather(*self._pending, return_exceptions=True)

    def _happened(
        self,
        name: EventName,
        subject: dict[str, Any],
        owner: str | None,
        chain: Chain,
        is_visible: Callable[[Principal], bool],
        plugin: str | None,
    ) -> None:
        """`is_visible` is asked of a trigger that an agent set up. `plugin` made the subject."""
        if name in CUT_OFF and self._kanban.missions.stops_under_way:
            return
        payload = masker.within({"event": name, name.partition(".")[0]: subject})
        for each in list(self._definitions.by_id.values()):
            creator = each.creator
            is_concerned = plugin == creator.plugin if creator.in_job else owner in (None, creator.account)
            if not (each.enabled and each.event == name and is_concerned):
                continue
            if not creator.agent_id or (
                not self._rights.is_gone(creator) and is_visible(self._rights.principal(creator))
            ):
                self._pending.add(firing := in_background(self._fire(each, payload, chain)))
                firing.add_done_callback(self._pending.discard)

    def _hear_early(self, event: Event) -> None:
        if isinstance(event, MissionEvent) and event.mission.state == "interrupted":
            self._abandoned[event.mission.id] = event.mission.model_copy()

    def _hear(self, event: Event) -> None:
        if isinstance(event, TaskEvent):
            self._task_changed(event)
        elif isinstance(event, MissionEvent):
            self._mission_changed(event.mission)

    def _task_changed(self, event: TaskEvent) -> None:
        before, task = self._tasks.pop(event.task_id, None), self._kanban.board.tasks.get(event.task_id)
        if event.task is None or task is None:
            return
        self._tasks[task.id] = status = event.task.status
        names: list[EventName] = [] if before else ["task.created"]
        for name in [*names, OF_TASKS[status]] if status != before and status in OF_TASKS else names:
            subject = task.model_dump(mode="json", include=set(TASK)) | {"status": status}
            self._happened(
                name,
                subject,
                task.owner,
                task.chain,
                lambda it: bool(self._kanban.access.visible(it, [task])),
                plugin_named(task.creator),
            )

    def _mission_changed(self, mission: Mission) -> None:
        before = self._missions.pop(mission.id, None)
        if mission.state in BUSY:
            self._missions[mission.id] = mission.state
        # A map has a mission for each row, and a reader is one tool call of another mission.
        counts = not mission.batch_id and mission.origin != "reader"
        if before and before != mission.state and mission.state in OF_MISSIONS and counts:
            subject = mission.model_dump(mode="json", include=set(MISSION))
            name = OF_MISSIONS[mission.state]
            agent = self._post.agents.find(self._post.agents.name_of(mission.agent_id))
            self._happened(
                name,
                subject,
                mission.owner,
                chain_behind(mission),
                lambda it: it.agent_id == mission.agent_id,
                agent.plugin if agent else None,
            )

    def _notified(self, notification: Notification, chain: Chain) -> None:
        subject = notification.model_dump(mode="json", include=set(NOTIFICATION))
        task = self._kanban.board.tasks.get(notification.task_id or "")
        owner, chain = notification.account, max(chain, task.chain if task else NO_CHAIN)
        self._happened(
            "notification.sent", subject, owner, chain, lambda _: True, plugin_named(notification.sender)
        )

    def _run_ended(self, run: WorkflowRun | PipelineRun, sponsor: Sponsor) -> None:
        noun = "workflow" if isinstance(run, WorkflowRun) else "pipeline"
        if kind := next((each for each in EVENTS if each == f"{noun}.{run.status}"), None):
            subject = run.model_dump(mode="json", include=set(WORKFLOW)) | {"name": getattr(run, noun)}
            self._happened(
                kind,
                subject,
                run.owner,
                sponsor.chain,
                lambda it: it.agent_id == sponsor.agent_id,
                sponsor.plugin if sponsor.in_job else None,
            )

    async def _fire(self, trigger: Definition, payload: dict[str, Any], chain: Chain) -> None:
        try:
            if filters.why_not(await filters.outcomes(trigger.filters, values_of(payload))):
                return
            try:
                self._runner.require_room(trigger)
            except TimonError as error:
                await self._runner.warn_of_cut(trigger, f"{error.message} It has missed events.")
                return
            async with self._definitions.changing:
                if (present := self._definitions.by_id.get(trigger.id)) and present.enabled:
                    await self._runner.start(self._runner.draft(present, "event", payload, chain=chain))
        except TimonError as error:
            log.warning("Timon could not start %s: %s", trigger.label, error)
