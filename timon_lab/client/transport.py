"""Calling operations over HTTP, and following the daemon when it moves."""

import http.client
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from timon_lab.home import Home
from timon_lab.model.errors import STOPPING, TimonError

from .discovery import await_successor, running_daemon, start_daemon
from .identity import Endpoint, given_endpoint

MOVE_SECONDS = 5.0
# Reads that are safe to send again when the connection breaks under them.
LONG_READS = (
    *("mission.wait", "task.wait", "pipeline.wait", "workflow.wait"),
    *("mission.events", "client.next_calls"),
)
STOPPED_BY_HUB = "JupyterHub has no running server at this address. Start it on the Hub's home page."


@dataclass(frozen=True)
class Request:
    url: str
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes


class NotSent(Exception):
    """No connection was made."""


class CutOff(Exception):
    """The daemon may or may not have acted."""


def _jsonable(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        from .values import from_numpy

        return from_numpy(value)
    raise TimonError(
        "invalid", f"A {type(value).__name__} cannot be sent. Pass text, numbers, dates or lists."
    )


def _as_json(arguments: dict[str, Any]) -> bytes:
    try:
        return json.dumps(arguments, default=_jsonable, allow_nan=False, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise TimonError("invalid", "An argument is not UTF-8 text. Convert it to UTF-8.") from None
    except ValueError as error:
        raise TimonError(
            "invalid", f"An argument cannot be sent: {error}. Give a finite number, or leave it out."
        ) from None


def _as_a_hub_spells_it(url: str) -> str:
    """A user's name may be typed as it is, and its server knows only one way of escaping it."""
    return re.sub(r"(?<=/user/).+", lambda found: quote(unquote(found[0]), safe="/@~"), url)


def _body(response: Response) -> bytes:
    if response.status == 200:
        return response.body
    try:
        error = json.loads(response.body)["error"]
        raise TimonError(error["code"], error["message"])
    except (ValueError, KeyError, TypeError):
        if b"<title>JupyterHub</title>" in response.body:
            raise TimonError("unavailable", STOPPED_BY_HUB) from None
        raise TimonError(
            "unavailable", f"The server answered {response.status}. Is Timon Lab installed there?"
        ) from None


class Route:
    """Where calls go, and what to do when one fails. It sends nothing, so both clients share it."""

    program = "timon-python"
    """What the audit is told of the surface."""

    def __init__(self, home: Home, fixed: Endpoint | None = None) -> None:
        self.home = home
        self._known: Endpoint | None = None
        self._given: Callable[[], Endpoint | None] = partial(given_endpoint, fixed)
        self._replace_daemon = partial(start_daemon, home, "auto")

    def pinned(self) -> "Route":
        """Stays the caller that it is now, also while an agent's code runs in this process."""
        route, given = copy(self), self._given()
        route._given = lambda: given
        return route

    def for_a_turn(self) -> "Route":
        """Follows the daemon, but starts none: whoever stopped it in mid-turn meant it to stay stopped."""
        route = self.pinned()
        route._replace_daemon = partial(await_successor, self.home)
        return route

    @property
    def _fixed(self) -> Endpoint | None:
        """Looked up at each call: a kernel has an agent's variables only while it runs that agent's code."""
        return self._given()

    @property
    def found(self) -> bool:
        return (self._fixed or self._known) is not None

    def endpoint(self) -> Endpoint:
        if (endpoint := self._fixed or self._known) is None:
            address = running_daemon(self.home) or self._replace_daemon()
            self._known = endpoint = Endpoint(address.url, address.token)
        return endpoint

    def request(self, operation: str, arguments: dict[str, Any]) -> Request:
        endpoint = self.endpoint()
        given = {name: value for name, value in arguments.items() if value is not None}
        return Request(
            f"{_as_a_hub_spells_it(endpoint.url).rstrip('/')}/timon/api/{operation.replace('.', '/')}",
            {
                "Authorization": f"Bearer {endpoint.token}",
                "Content-Type": "application/json",
                "User-Agent": self.program,
            },
            _as_json(given),
        )

    def result(self, operation: str, outcome: Response | NotSent | CutOff, last_try: bool) -> bytes | None:
        """The body, or None to try again."""
        if isinstance(outcome, Response):
            moved = outcome.status == 401 or (outcome.status == 503 and STOPPING.encode() in outcome.body)
        else:
            moved = isinstance(outcome, NotSent) or operation in LONG_READS
        tried, self._known = self._fixed or self._known, None if moved else self._known
        if moved and not last_try and self._fixed is None:
            return None
        if isinstance(outcome, Response):
            return _body(outcome)
        where = f" at {tried.url}" if tried else ""
        raise TimonError("unavailable", f"The daemon{where} did not answer ({outcome}). Run `timon doctor`.")


def tries() -> Iterator[tuple[float, bool]]:
    """The pause before each try, and whether it is the last."""
    yield 0, False
    yield 0, False
    deadline = time.monotonic() + MOVE_SECONDS
    while True:
        yield 0.2, time.monotonic() > deadline


def _send(request: Request) -> Response | NotSent | CutOff:
    parts = urlsplit(request.url)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    # A connection per call: closing it is how an interrupt reaches the daemon.
    with closing(connect(parts.netloc)) as connection:
        try:
            connection.connect()
        except OSError as error:
            return NotSent(error)
        try:
            connection.request("POST", parts.path, request.body, request.headers)
            response = connection.getresponse()
            return Response(response.status, response.read())
        except (OSError, http.client.HTTPException) as error:
            return CutOff(error)


def call(route: Route, operation: str, arguments: dict[str, Any]) -> bytes:
    attempts, body = tries(), None
    while body is None:
        pause, last = next(attempts)
        time.sleep(pause)
        body = route.result(operation, _send(route.request(operation, arguments)), last)
    return body
