"""Starting a run, or saying why not, and seeing its actions through. It is on disk before any of them."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.inbox.senders import SYSTEM
from timon_lab.daemon.outside.placeholders import as_text
from timon_lab.model.automations import Action, ActionOutcome, AutomationStatus, Cause
from timon_lab.model.errors import TimonError

from .definitions import Definition, Definitions
from .effects import Effects
from .history import History, Run
from .rendering import Step, literal, rendered
from .rights import UNATTENDED, Rights

log = logging.getLogger(__name__)

LONGEST_CHAIN = 5
REPEATS = 10
"""In all the branches of a chain. Only loops count, so each of a plan's many tasks still gets its run."""
PER_MINUTE = 120
AT_ONCE = 4
"""Of one trigger's runs. The others wait their turn."""
WAITING = 200
BLOCKED_TASKS = 3
KEPT_PAYLOAD = 64_000
QUIET = timedelta(hours=1)
SOURCES = {"schedule": "a schedule", "webhook": "a webhook", "event": "an event's payload"}
INTERRUPTED = "Timon stopped while it ran. A script is not run again."


class Runner:
    def __init__(
        self,
        definitions: Definitions,
        history: History,
        effects: Effects,
        rights: Rights,
        post: Post,
        clock: Callable[[], datetime],
    ) -> None:
        self._definitions, self._history, self._effects = definitions, history, effects
        self._rights, self._post, self._clock = rights, post, clock
        self.active: dict[str, dict[str, asyncio.Future[None]]] = {}
        """By automation and run."""
        self._places: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(AT_ONCE))
        self._recent: defaultdict[str, deque[datetime]] = defaultdict(lambda: deque(maxlen=PER_MINUTE))
        self._warned: dict[str, datetime] = {}
        self._stopping = False

    def step(self, definition: Definition, action: Action, payload: dict[str, Any]) -> Step:
        is_literal = definition.kind == "routine"
        step = literal(action) if is_literal else rendered(action, payload, SOURCES[definition.source])
        step.agent_id = definition.agent_ids.get(action.agent or "") if action.type == "task" else None
        return step

    def require_room(self, definition: Definition) -> None:
        """Counts one more run, unless the trigger has had all that it may."""
        recent, moment = self._recent[definition.id], self._clock()
        if len(recent) == PER_MINUTE and timedelta() <= moment - recent[0] < timedelta(minutes=1):
            raise TimonError("quota", f"It has had {PER_MINUTE} runs within a minute, which is the most.")
        if len(self.active.get(definition.id, ())) >= WAITING:
            raise TimonError("quota", f"{WAITING} of its runs have not ended yet, which is the most.")
        recent.append(moment)

    def obstacle(self, definition: Definition) -> str | None:
        """Why a routine, or a trigger on a schedule, does not start now."""
        if definition.id in self.active:
            return "Its last run has not ended."
        tasks = self._effects.open_tasks(definition) if definition.kind == "routine" else []
        if going := [each for each in tasks if each.status in ("ready", "running") or each.hold]:
            return f"Its last task, {going[0].id}, has not ended."
        if sum(each.status == "blocked" for each in tasks) >= BLOCKED_TASKS:
            return f"{BLOCKED_TASKS} of its tasks are blocked. Retry or cancel them, and it goes on."
        return None

    def draft(
        self,
        definition: Definition,
        cause: Cause,
        payload: dict[str, Any],
        *,
        chain: Chain = NO_CHAIN,
        caller: Principal | None = None,
        skipped: str | None = None,
    ) -> Run:
        """A run that is not recorded yet. `chain` is that of what led to it."""
        actor = self._rights.runner(definition, caller)
        onward = chain.through(definition.id, run_id := new_id())
        run = Run(
            id=run_id,
            kind=definition.kind,
            automation_id=definition.id,
            name=definition.name,
            cause=cause,
            payload=payload if len(as_text(payload)) <= KEPT_PAYLOAD else None,
            chain=onward.length,
            trail=onward.trail,
            owner=actor.account,
            started_by=caller.name if caller else UNATTENDED,
            started_by_id=caller.agent_id if caller else None,
            started_at=self._clock(),
            actor=actor,
        )
        if skipped:
            return self._ended(run, "skipped", skipped)
        if chain.length >= LONGEST_CHAIN:
            return self._ended(run, "cut", f"{LONGEST_CHAIN} runs in a row led to it, which is the most.")
        run.repeats_in = chain.first_run if chain.has_passed(definition.id) else None
        for action in definition.actions:
            try:
                step, outcome = self.step(definition, action, payload), ActionOutcome(type=action.type)
                self._rights.require_may_act(self._rights.principal(actor), action)
            except TimonError as error:
                step, outcome = None, ActionOutcome(type=action.type, status="failed", detail=error.message)
            run.steps.append(step)
            run.actions.append(outcome)
        return run

    async def start(self, run: Run, *, key: str | None = None, advanced: Definition | None = None) -> None:
        """The caller holds `Definitions.changing`. A schedule is `advanced` in the same transaction."""
        if (definition := self._definitions.by_id.get(run.automation_id)) is None:
            raise TimonError("not_found", f"The {run.kind} “{run.name}” has been deleted.")
        if run.repeats_in and await self._history.repeats(run.repeats_in) >= REPEATS:
            run.repeats_in, run.actions = None, []
            self._ended(run, "cut", f"Its chain has looped {REPEATS} times, which is the most.")
        adding = self._history.adding(run, key)
        await (
            self._definitions.save(advanced, adding) if advanced else self._post.agents.store.write(adding)
        )
        self._history.note(run)
        self._definitions.announce(run.kind)
        if run.status == "cut":
            await self.warn_of_cut(definition, f"{run.detail} See whether one of its actions fires it.")
        self.resume(run)

    def resume(self, run: Run) -> None:
        if run.status == "running" and not self._stopping:
            self.active.setdefault(run.automation_id, {})[run.id] = in_background(self._drive(run))

    async def wait(self, run: Run, seconds: float) -> None:
        if driver := self.active.get(run.automation_id, {}).get(run.id):
            await asyncio.wait([driver], timeout=seconds)

    async def cancel(self, automation_id: str | None = None) -> None:
        """The runs of one that is deleted, or those of all until the next start."""
        self._stopping |= automation_id is None
        keys = [key for key in self.active if automation_id in (None, key)]
        drivers = [driver for key in keys for driver in self.active.pop(key).values()]
        for driver in drivers:
            driver.cancel()
        await asyncio.gather(*drivers, return_exceptions=True)

    async def warn_of_cut(self, definition: Definition, why: str) -> None:
        """No trigger hears of it, since that could be the very loop."""
        title = f"Timon held back {definition.label}"
        if self._is_news(title):
            sender = SYSTEM.about(definition.creator.account)
            await self._post.copy_to_main(
                await self._post.notifications.add(sender, title, why, "warning"), sender
            )

    async def _drive(self, run: Run) -> None:
        try:
            async with self._places[run.automation_id]:
                if definition := self._definitions.by_id.get(run.automation_id):
                    await self._act(definition, run)
        except TimonError as error:
            log.warning("A run of %s was not recorded, and goes on at the next start: %s", run.name, error)
        finally:
            with suppress(KeyError):
                del self.active[run.automation_id][run.id]
                if not self.active[run.automation_id]:
                    del self.active[run.automation_id]

    async def _act(self, definition: Definition, run: Run) -> None:
        for index, (step, outcome) in enumerate(zip(run.steps, run.actions, strict=True)):
            if step is None or outcome.status in ("done", "failed"):
                continue
            if step.type == "script" and outcome.status == "running":
                outcome.status, outcome.detail = "failed", INTERRUPTED
                continue
            outcome.status = "running"
            if index or step.type == "script":
                await self._record(run)
            run.actions[index] = await self._perform(definition, run, step)
            run.task_id = run.task_id or run.actions[index].task_id
        failed = [each for each in run.actions if each.status == "failed"]
        detail = failed[0].detail if failed else "; ".join(each.detail for each in run.actions)
        await self._record(self._ended(run, "failed" if failed else "done", detail))
        title = f"A run of {definition.label} failed"
        if failed and run.cause != "manual" and self._is_news(title):
            # Without the reason, which may quote a payload to the main orchestrator.
            body = f"Its {failed[0].type} action failed. Its history says why."
            await self._post.notify(title, body, level="error", chain=run.handed_on, account=run.owner)

    async def _perform(self, definition: Definition, run: Run, step: Step) -> ActionOutcome:
        try:
            actor = self._rights.principal(run.actor, run.handed_on)
            return await self._effects.perform(definition, actor, step)
        except TimonError as error:
            detail = error.message
        except Exception:
            log.exception("An action of %s failed", definition.label)
            detail = "Timon met an error of its own. The server's log has the details."
        return ActionOutcome(type=step.type, status="failed", detail=detail)

    async def _record(self, run: Run) -> None:
        await self._history.update(run)
        self._definitions.announce(run.kind)

    def _ended(self, run: Run, status: AutomationStatus, detail: str) -> Run:
        run.status, run.detail, run.ended_at, run.steps = status, detail, self._clock(), []
        return run

    def _is_news(self, title: str) -> bool:
        if is_news := title not in self._warned or self._clock() - self._warned[title] > QUIET:
            self._warned[title] = self._clock()
        return is_news
