"""Whom a client in this process calls as, when that is not the owner of the home."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: str = field(repr=False)


_acting: ContextVar[Endpoint | None] = ContextVar("acting", default=None)
# What the variables held, and then each agent whose code is running here.
_lent: list[Endpoint | None] = []


def _from_variables() -> Endpoint | None:
    url, token = os.environ.get("TIMON_URL"), os.environ.get("TIMON_TOKEN")
    return Endpoint(url, token or "") if url else None


def _set_variables(endpoint: Endpoint | None) -> None:
    for name in ("TIMON_URL", "TIMON_TOKEN"):
        os.environ.pop(name, None)
    os.environ.update({"TIMON_URL": endpoint.url, "TIMON_TOKEN": endpoint.token} if endpoint else {})


def given_endpoint(named: Endpoint | None = None) -> Endpoint | None:
    """An agent's shell has two variables, so that `timon` and `connect()` act as that agent."""
    acting = _acting.get()
    if named is not None:
        return acting if acting and acting.url.rstrip("/") == named.url.rstrip("/") else named
    # The notebook's own tasks go on while an agent's code awaits, and stay the user's.
    if acting is None and _lent and threading.current_thread() is threading.main_thread():
        return _lent[0]
    return acting or _from_variables()


@contextmanager
def acting_as(agent: Endpoint) -> Iterator[None]:
    """For code in this block, the tasks that it starts, and meanwhile for threads and new processes."""
    _lent.extend([agent] if _lent else [_from_variables(), agent])
    _set_variables(agent)
    reset = _acting.set(agent)
    try:
        yield
    finally:
        _acting.reset(reset)
        _lent.remove(agent)
        _set_variables(_lent.pop() if len(_lent) == 1 else _lent[-1])
