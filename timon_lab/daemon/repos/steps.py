"""A step runs whole, in a thread of its own, under a lock that the next daemon honours too."""

import asyncio
import fcntl
import functools
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from .git import Git, GitError

P = ParamSpec("P")
T = TypeVar("T")
_step = threading.local()


def threaded(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Cancelling the caller does not interrupt the step, unless it has yet to get its first lock."""

    @functools.wraps(function)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        result: Future[T] = Future()
        result.set_running_or_notify_cancel()
        unwanted = threading.Event()

        def work() -> None:
            _step.unwanted = unwanted
            try:
                result.set_result(function(*args, **kwargs))
            except OSError as error:
                result.set_exception(GitError(str(error)))
            except Exception as error:
                result.set_exception(error)

        # Not in the shared pool, which steps that wait for a lock would fill.
        threading.Thread(target=work, name=function.__name__, daemon=True).start()
        try:
            return await asyncio.wrap_future(result)
        finally:
            unwanted.set()

    return call


@contextmanager
def locked(file: Path, folder: Path, *, shared: bool = False) -> Iterator[Git]:
    """Git in `folder`, once every earlier holder of `file` has ended."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as handle:
        fcntl.flock(handle, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        try:
            if (unwanted := vars(_step).pop("unwanted", None)) and unwanted.is_set():
                raise GitError("The step was cancelled before it began.")
            yield Git(folder, handle.fileno())
        finally:
            # Closing is not enough if something that git started is still alive.
            fcntl.flock(handle, fcntl.LOCK_UN)
