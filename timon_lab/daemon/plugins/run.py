"""A plugin's host half from its start to its stop: set-up, calls, timers, and the watch on its loop."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.dispatch import Dispatcher
from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.waiting import set_within
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.store.database import Store
from timon_lab.model.errors import HTTP_STATUS, TimonError
from timon_lab.model.plugin_api import PluginEvent
from timon_lab.model.plugins import PluginFailure, PluginState
from timon_lab.model.system import Identity

from .access import PluginAccess
from .context import Additions, Context, Timer, current_caller
from .handlers import Handler, called
from .line import Listener
from .manifest import HOST_HALF
from .sources import forget_modules, import_host
from .state import State
from .tools import as_operation
from .worker import Worker, short_turns

MOST_CALLS = 100
PING_SECONDS = 0.5


@dataclass(frozen=True)
class Grounds:
    """What every plugin's run has of the daemon."""

    store: Store
    policy: TimonPolicy
    access: PluginAccess
    dispatcher: Dispatcher
    changed: Callable[[], None]
    notify: Callable[[str, str], None]


class Failed(Exception):
    """A plugin's error, put into words on its own thread."""


class Run:
    """Made and used on the daemon's loop. The methods from `_set_up` on run on the plugin's."""

    def __init__(
        self,
        grounds: Grounds,
        plugin_id: str,
        folder: Path,
        package: str | None,
        settings: Mapping[str, Any],
        log: logging.Logger,
    ) -> None:
        self._grounds, self._id, self._folder, self._log = grounds, plugin_id, folder, log
        # A name of its own each time: an import that never ended still holds the lock of the last one.
        self._package, self._installed = package or f"timon_plugin_{new_id()}", package is not None
        self._worker = Worker(f"plugin:{plugin_id}", partial(self._report, "a task of its own"))
        self._line = grounds.access.connect(plugin_id, self._worker.loop, self._hear)
        self.additions = Additions()
        self._ctx = Context(
            self._line, self.additions, folder, settings, State(grounds.store, self._line), log
        )
        self.tools: list[Operation] = []
        self.failures: dict[str, PluginFailure] = {}
        self.is_ready = False
        self._fatal: str | None = None
        self._blocked: str | None = None
        self.settled = asyncio.Event()
        """Set unless it is starting."""
        self._calls: set[asyncio.Task[Any]] = set()
        self._timers: list[asyncio.Task[None]] = []
        self._ending: asyncio.Future[None] | None = None
        self._starting, self._watching = in_background(self._start()), in_background(self._watch())

    @property
    def state(self) -> PluginState:
        return (
            "failed"
            if self._fatal
            else "blocked"
            if self._blocked
            else "running"
            if self.is_ready
            else "starting"
        )

    @property
    def problem(self) -> str | None:
        return self._fatal or self._blocked

    async def route(self, name: str) -> Handler:
        await self.settled.wait()
        self._require_running()
        if (handler := (routes := self.additions.routes).get(name)) is None:
            hint = did_you_mean(name, routes) or f" It has: {', '.join(routes) or 'none'}."
            raise TimonError("not_found", f"The plugin {self._id} has no route {one_line(name, 80)!r}.{hint}")
        return handler

    async def ask(self, caller: Principal, handler: Handler, arguments: Mapping[str, Any]) -> Any:
        self._require_running()
        if len(self._calls) >= MOST_CALLS:
            raise TimonError(
                "quota", f"The plugin {self._id} has {MOST_CALLS} calls to answer. Try again later."
            )
        seconds = self._grounds.policy.plugin_call_seconds
        call = asyncio.create_task(self._worker.run(partial(self._serve, caller, handler, arguments)))
        self._calls.add(call)
        try:
            await asyncio.wait([call], timeout=seconds)
            if call.done() and not call.cancelled():
                return call.result()
            if call.done():
                raise Failed("It was cancelled, or the plugin was stopped.")
            self._note(handler.label, late := f"It gave no answer in {seconds:g} seconds, and was cancelled.")
            raise Failed(late)
        except Failed as failure:
            raise TimonError(
                "unavailable", f"In the plugin {self._id}, {handler.label} failed. {failure}"
            ) from None
        finally:
            self._calls.discard(call)
            call.cancel()

    def stop(self) -> asyncio.Future[None]:
        self._ending = self._ending or in_background(self._end())
        return self._ending

    async def _end(self) -> None:
        self._withdraw_tools()
        for each in (self._starting, self._watching, *self._calls):
            each.cancel()
        self.settled.set()
        await self._worker.end(self._tidy, at_once=self._blocked is not None)
        self._line.close()
        if not self._installed:
            forget_modules(self._package)

    def _withdraw_tools(self) -> None:
        while self.tools:
            self._grounds.dispatcher.withdraw(self.tools.pop())

    def _require_running(self) -> None:
        if self.problem or self._ending:
            why = f"does not answer. {self.problem}" if self.problem else "has been stopped."
            raise TimonError("unavailable", f"The plugin {self._id} {why}")

    async def _start(self) -> None:
        seconds = self._grounds.policy.plugin_call_seconds
        try:
            async with asyncio.timeout(seconds):
                await self._worker.run(self._set_up)
            for handler in self.additions.tools.values():
                self._grounds.dispatcher.add(tool := as_operation(self._id, handler, self.ask))
                self.tools.append(tool)
            await self._worker.run(self._start_timers)
            self.is_ready = True
        except TimeoutError:
            self._fail(
                f"It did not start in {seconds:g} seconds. {self._blocked or 'Its `setup` must return.'}"
            )
        except (Failed, TimonError) as failure:
            self._fail(f"It could not start. {failure}")
        self.settled.set()
        self._grounds.changed()

    def _fail(self, problem: str) -> None:
        self._fatal = problem
        self._log.error(problem)
        self._grounds.notify(f"The plugin {self._id} has failed", problem)
        self.stop()

    async def _watch(self) -> None:
        # From the start: code that computes in bursts, or in another thread, answers every ping.
        with short_turns():
            while True:
                seconds = self._grounds.policy.plugin_blocked_seconds
                if not await set_within(seconds, answered := self._worker.ping()):
                    self._found_blocked(seconds)
                    await answered.wait()
                    self._blocked = None
                    if self.state == "starting":
                        self.settled.clear()
                    self._log.info("It answers again.")
                    self._grounds.changed()
                await asyncio.sleep(PING_SECONDS)

    def _found_blocked(self, seconds: float) -> None:
        at = f", at {position}" if (position := self._worker.position(self._folder)) else ""
        self._blocked = (
            f"Its code has blocked for over {seconds:g} seconds{at}. Move slow work into `asyncio.to_thread`."
        )
        self._log.warning(self._blocked)
        self._grounds.notify(f"The plugin {self._id} is blocked", self._blocked)
        self.settled.set()
        self._grounds.changed()

    def _note(self, where: str, message: str | None, notify: bool = True) -> None:
        """How a handler's run ended. None is well."""
        before = self.failures.pop(where, None)
        if self._ending or not (message or before):
            return
        if message:
            count = before.count + 1 if before else 1
            self.failures[where] = PluginFailure(where=where, message=message, count=count, at=now())
            if before is None and notify:
                details = f"An error in {where}. `timon plugin log {self._id}` has the details."
                self._grounds.notify(f"The plugin {self._id} had an error", details)
        if not before or before.message != message:
            self._grounds.changed()

    async def _set_up(self) -> None:
        try:
            setup = getattr(import_host(self._folder, self._package, self._installed), "setup", None)
            if not callable(setup):
                raise TimonError("invalid", f"{HOST_HALF} must define `async def setup(ctx)`.")
            await called(setup, self._ctx)
        except BaseException as error:
            _pass_cancellation(error)
            self._log.error("Set-up failed.", exc_info=error)
            raise Failed(self._in_words(error)) from None
        self.additions.complete = True

    async def _start_timers(self) -> None:
        self._timers = [asyncio.create_task(self._repeat(each)) for each in self.additions.timers.values()]

    async def _repeat(self, timer: Timer) -> None:
        where = f"the timer {timer.name}"
        while True:
            seconds = self._grounds.policy.plugin_call_seconds
            # A task for each run, since a run can leave its task cancelled.
            run = asyncio.create_task(self._attempt(where, partial(called, timer.function)))
            await asyncio.wait([run], timeout=seconds)
            if not run.done():
                late = (
                    f"It has not ended in {seconds:g} seconds, and runs again only once it has. "
                    "Limit its waits with `asyncio.timeout`, or start a task for long work."
                )
                # No notification: a timer that is merely slow would send one for each run.
                self._worker.tell_daemon(self._note, where, late, False)
                await asyncio.wait([run])
            await asyncio.sleep(timer.seconds)

    async def _tidy(self) -> None:
        for function in reversed(self.additions.on_stop):
            await self._attempt("its stop", partial(called, function))

    async def _attempt(self, where: str, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except BaseException as error:
            _pass_cancellation(error)
            self._report(where, error)
        else:
            self._worker.tell_daemon(self._note, where, None)

    async def _serve(self, caller: Principal, handler: Handler, arguments: Mapping[str, Any]) -> Any:
        current_caller.set(Identity.model_validate(vars(caller) | {"rights": sorted(caller.rights)}))
        try:
            with self._line.request(caller):
                value = await handler.answer(arguments)
        except BaseException as error:
            if _is_refusal(error):
                # An answer to the caller, and no fault of the plugin's.
                raise TimonError(error.code, error.message) from None
            _pass_cancellation(error)
            self._report(handler.label, error)
            raise Failed(self._in_words(error)) from None
        self._worker.tell_daemon(self._note, handler.label, None)
        return value

    async def _hear(self, listener: Listener, event: PluginEvent) -> None:
        """Events come one at a time, so a listener that never ended would silence all the others."""
        seconds = self._grounds.policy.plugin_call_seconds
        try:
            async with asyncio.timeout(seconds) as limit:
                await called(listener, event)
        except BaseException as error:
            _pass_cancellation(error)
            late = TimonError(
                "unavailable",
                f"It took over {seconds:g} seconds, and was cancelled. Start a task for long work.",
            )
            self._report(f"a listener of {event.name}", late if limit.expired() else error)

    def _report(self, where: str, error: BaseException) -> None:
        if not self._line.closed:
            self._log.error("An error in %s.", where, exc_info=error)
            self._worker.tell_daemon(self._note, where, self._in_words(error))

    def _in_words(self, error: BaseException) -> str:
        if _is_refusal(error):
            said = error.message
        elif isinstance(error, TimonError):
            said = f"TimonError takes one of the codes {', '.join(HTTP_STATUS)}, and a text, not {error.args}"
        else:
            said = f"{type(error).__name__}: {error}"
        lines = [
            f" ({path.relative_to(self._folder)}, line {line})"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if (path := Path(frame.f_code.co_filename)).is_relative_to(self._folder)
        ]
        return one_line(said, 500) + "".join(lines[-1:])


def _is_refusal(error: BaseException) -> TypeGuard[TimonError]:
    """A plugin may have made up its code, which no surface could report."""
    return (
        isinstance(error, TimonError) and error.code in list(HTTP_STATUS) and isinstance(error.message, str)
    )


def _pass_cancellation(error: BaseException) -> None:
    """A CancelledError that nobody asked of this task is the plugin's own error."""
    task = asyncio.current_task() if isinstance(error, asyncio.CancelledError) else None
    if isinstance(error, GeneratorExit) or (task and task.cancelling()):
        raise error
