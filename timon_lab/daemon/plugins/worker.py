"""A plugin's own thread and event loop. The daemon never waits on it without a limit."""

import asyncio
import contextvars
import ctypes
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from timon_lab.daemon.core.waiting import set_within

T = TypeVar("T")

GRACE_SECONDS = 2.0
SHORT_TURN_SECONDS = 0.0001
_USUAL_TURN_SECONDS = sys.getswitchinterval()
_wanting: set[object] = set()


@contextmanager
def short_turns() -> Iterator[None]:
    """A thread that computes keeps the interpreter for a whole turn after each of Jupyter's system calls."""
    _wanting.add(mark := object())
    sys.setswitchinterval(SHORT_TURN_SECONDS)
    try:
        yield
    finally:
        _wanting.remove(mark)
        if not _wanting:
            sys.setswitchinterval(_USUAL_TURN_SECONDS)


class _Detached(ThreadPoolExecutor):
    """Python joins a pool's threads at exit, so a `to_thread` that hangs would keep Jupyter running."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._working: set[threading.Thread] = set()

    def submit(self, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)
            self._working.discard(thread)

        self._working.add(thread := threading.Thread(target=run, name=self._name, daemon=True))
        thread.start()
        return future

    def interrupt(self) -> None:
        for thread in self._working.copy():
            _interrupt(thread)


def _interrupt(thread: threading.Thread) -> None:
    """The only way out of a busy loop. A blocking call gets it when it returns."""
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
        )


class Worker:
    """Made and used on the daemon's loop."""

    def __init__(self, name: str, on_stray_error: Callable[[BaseException], None]) -> None:
        self.loop, self._daemon = asyncio.new_event_loop(), asyncio.get_running_loop()
        self._helpers = _Detached(name)
        self.loop.set_default_executor(self._helpers)
        self.loop.set_exception_handler(self._hear_of_error)
        self._on_stray_error = on_stray_error
        self._ending, self._ended = False, asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name=name, daemon=True)
        self._thread.start()

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """If the caller gives up while the loop is blocked, `work` never starts."""
        wanted = True

        async def unless_abandoned() -> T:
            if not wanted:
                raise asyncio.CancelledError
            return await work()

        # In an empty context: nothing of the request that the daemon is serving may rub off on the plugin.
        future = contextvars.Context().run(asyncio.run_coroutine_threadsafe, unless_abandoned(), self.loop)
        try:
            return await asyncio.wrap_future(future)
        finally:
            wanted = False

    def tell_daemon(self, callback: Callable[..., object], *arguments: object) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # The daemon's loop has closed.
            self._daemon.call_soon_threadsafe(callback, *arguments, context=contextvars.Context())

    def ping(self) -> asyncio.Event:
        answered = asyncio.Event()
        self.loop.call_soon_threadsafe(self.tell_daemon, answered.set)
        return answered

    def position(self, folder: Path) -> str | None:
        """The innermost line of the code in `folder` that the thread is running."""
        frame = sys._current_frames().get(self._thread.ident or 0)
        for each, line in traceback.walk_stack(frame) if frame else ():
            if (path := Path(each.f_code.co_filename)).is_relative_to(folder):
                return f"{path.relative_to(folder)}, line {line}"
        return None

    async def end(self, tidy: Callable[[], Awaitable[None]], *, at_once: bool) -> None:
        """A thread that does not end in time is left to itself, with an exception waiting for it."""

        async def wind_up() -> None:
            try:
                others = asyncio.all_tasks() - {asyncio.current_task()}
                for each in others:
                    each.cancel()
                await asyncio.gather(*others, return_exceptions=True)
                await tidy()
            finally:
                self._stop_loop()

        def begin() -> None:
            if not self._ending:
                self._winding_up = self.loop.create_task(wind_up())

        self.loop.call_soon_threadsafe(begin, context=contextvars.Context())
        # Cancelling a `to_thread` leaves its thread at work.
        self._daemon.call_later(GRACE_SECONDS, self._helpers.interrupt)
        if not await set_within(0 if at_once else GRACE_SECONDS, self._ended):
            self._stop_loop()
            _interrupt(self._thread)

    def _hear_of_error(self, _: object, details: dict[str, Any]) -> None:
        if "exception" in details:
            self._on_stray_error(details["exception"])

    def _stop_loop(self) -> None:
        self._ending = True
        with suppress(RuntimeError):  # It has just closed.
            self.loop.call_soon_threadsafe(self.loop.stop)

    def _run_loop(self) -> None:
        try:
            while not self._ending:
                try:
                    self.loop.run_forever()
                except (SystemExit, KeyboardInterrupt) as error:
                    # asyncio lets these two out of a task.
                    self._on_stray_error(error)
        finally:
            self.loop.close()
            self.tell_daemon(self._ended.set)
