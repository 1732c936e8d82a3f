"""Work in threads, with the user's own code kept on the cell's thread.

Threads talk to the daemon. Whatever touches the notebook (a display, a handler, a tool) is handed to the cell
that waits, be it blocking or awaiting. So nothing needs the kernel to take another message, and nothing
deadlocks.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from timon_lab.model.errors import TimonError

T = TypeVar("T")
Job = tuple[Callable[[], Any], Future[Any]]
# A kernel acts on an interrupt only when its event loop wakes.
WAKE_SECONDS = 0.25


class Abandoned(Exception):
    """The cell was interrupted, and serves nothing more."""


def in_thread(work: Callable[[], T]) -> Future[T]:
    """A daemon thread, unlike an executor's, lets a script exit on a second interrupt."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="timon", daemon=True).start()
    return outcome


def _complete(awaitable: Awaitable[T]) -> T:
    """On the kernel's own loop, where the notebook's connections and locks belong."""

    async def awaited() -> T:
        return await awaitable

    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        loop = None
    if loop is None:
        return asyncio.run(awaited())
    import nest_asyncio2

    nest_asyncio2.apply(loop)
    task = loop.create_task(awaited())
    try:
        return loop.run_until_complete(task)
    finally:
        task.cancel()


@contextmanager
def _failing(outcome: Future[Any]) -> Iterator[None]:
    with suppress(InvalidStateError):
        try:
            yield
        except Exception as error:
            outcome.set_exception(error)


@contextmanager
def interrupted_as(message: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        # A new one, without the frames of the queue that was being read.
        raise KeyboardInterrupt(message()) from None


class Foreground:
    def __init__(self) -> None:
        self.interrupted = False
        self._post: Callable[[Job | None], object]
        self._lock = threading.Lock()
        self._unanswered: set[Future[Any]] = set()
        self._stoppers: set[Callable[[], object]] = set()
        self._last: list[Callable[[], object]] = []

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """From a thread: run this in the cell, await it there if need be, and return its result."""
        outcome: Future[Any] = Future()
        with self._lock:
            if self.interrupted:
                raise Abandoned
            self._unanswered.add(outcome)
        self._post((lambda: function(*arguments), outcome))
        try:
            return outcome.result()
        finally:
            with self._lock:
                self._unanswered.discard(outcome)

    def post(self, function: Callable[..., object], *arguments: Any) -> None:
        """As `call`, without waiting for a cell that may be busy with a tool."""
        self._post((lambda: function(*arguments), Future()))

    def at_the_end(self, function: Callable[[], object]) -> None:
        """Run this in the cell once the work is over, also after an interrupt."""
        self._last.append(function)

    @contextmanager
    def stopped_by(self, stop: Callable[[], object]) -> Iterator[None]:
        """Calls `stop` if the block fails or the cell is interrupted, so that no agent goes on spending."""
        try:
            with self._lock:
                if self.interrupted:
                    raise Abandoned
                self._stoppers.add(stop)
            yield
        except BaseException:
            with suppress(TimonError):
                stop()
            raise
        finally:
            with self._lock:
                self._stoppers.discard(stop)

    def run(self, work: Callable[[], T]) -> T:
        jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._post = jobs.put
        starting: Future[None] = Future()
        done = self._start(lambda: starting.result() or work())
        try:
            starting.set_result(None)
            while job := jobs.get():
                with _failing(job[1]):
                    result = job[0]()
                    job[1].set_result(_complete(result) if inspect.isawaitable(result) else result)
        except BaseException:
            self._interrupt()
            starting.cancel()
            done.exception()
            raise
        finally:
            self._finish()
        return done.result()

    async def run_async(self, work: Callable[[], T]) -> T:
        loop, tasks = asyncio.get_running_loop(), set[asyncio.Task[None]]()
        jobs: asyncio.Queue[Job | None] = asyncio.Queue()
        self._post = lambda job: loop.call_soon_threadsafe(jobs.put_nowait, job)

        async def perform(function: Callable[[], Any], outcome: Future[Any]) -> None:
            with _failing(outcome):
                try:
                    result = function()
                    outcome.set_result(await result if inspect.isawaitable(result) else result)
                except asyncio.CancelledError as error:
                    raise Abandoned from error

        async def keep_awake() -> None:
            while True:
                await asyncio.sleep(WAKE_SECONDS)

        done = self._start(work)
        tasks.add(loop.create_task(keep_awake()))
        try:
            while job := await jobs.get():
                tasks.add(task := loop.create_task(perform(*job)))
                task.add_done_callback(tasks.discard)
        except BaseException:
            self._interrupt()
            with suppress(Exception):
                await asyncio.wrap_future(done)
            raise
        finally:
            for task in tasks:
                task.cancel()
            self._finish()
        return done.result()

    def _start(self, work: Callable[[], T]) -> Future[T]:
        done = in_thread(work)
        done.add_done_callback(lambda _: self._post(None))
        return done

    def _interrupt(self) -> None:
        with self._lock:
            self.interrupted = True
            for outcome in self._unanswered:
                with suppress(InvalidStateError):
                    outcome.set_exception(Abandoned())
            for stop in self._stoppers:
                in_thread(stop)

    def _finish(self) -> None:
        self._interrupt()
        for function in self._last:
            function()
