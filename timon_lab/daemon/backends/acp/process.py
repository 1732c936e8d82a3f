"""An agent's process, as a transport for the ACP connection."""

import asyncio
import json
import logging
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from timon_lab.daemon.core.background import uninterrupted
from timon_lab.daemon.core.waiting import set_within

STDIN, STDOUT, STDERR = 0, 1, 2
LONGEST_LINE = 256_000_000
KEPT_STDERR = 8000
DRAIN_SECONDS = 0.25
LEAVE_SECONDS = 2
# As in `sent: {...}`, where a program logs a copy of a message.
LOG_LABEL_ENDS = (b":", b"]", b">", b"-", b"=")
log = logging.getLogger(__name__)


def _parse(line: bytes | bytearray) -> dict[str, Any] | None:
    # Junk that has no line end of its own runs into the next message.
    start = max(line.find(b'{"'), 0)
    if line[:start].rstrip(b" ").endswith(LOG_LABEL_ENDS):
        return None
    try:
        message = json.loads(line[start:].decode(errors="replace"))
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return None
        # Half of a surrogate pair is valid JSON, but cannot be stored. Notifications keep theirs,
        # since the host joins a character that is split over two chunks.
        if "id" in message and (b"\\ud" in line or b"\\uD" in line):
            return dict(json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace")))
    except (ValueError, RecursionError):
        return None
    return message


class AgentProcess(asyncio.SubprocessProtocol):
    """Hands notifications over as they are read.

    The connection would make a task of each, which loses their order and lets a fast agent fill memory.
    """

    def __init__(self, notified: Callable[[str, Any], None]) -> None:
        self._notified = notified
        self._line = bytearray()
        self._stderr = b""
        self._messages: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._exited = asyncio.Event()
        self._ended = False
        self._transport: asyncio.SubprocessTransport

    async def start(self, command: Sequence[str], cwd: Path, environment: dict[str, str]) -> None:
        # A session of its own keeps the terminal's Ctrl-C and its keyboard from the agent.
        starting = asyncio.get_running_loop().subprocess_exec(
            lambda: self, *command, cwd=cwd, env=environment, start_new_session=True
        )
        try:
            # Cancelled, asyncio would wait for as long as any child of the agent holds its pipes.
            await uninterrupted(starting)
        except asyncio.CancelledError:
            # It has no transport if it could not start.
            with suppress(AttributeError):
                self._transport.close()
            raise

    @property
    def alive(self) -> bool:
        return not self._ended and not self._exited.is_set()

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    @property
    def fate(self) -> str:
        code = self._transport.get_returncode()
        if code is None:
            return "closed its output"
        return (
            f"exited with code {code}" if code >= 0 else f"was ended by a signal ({signal.strsignal(-code)})"
        )

    async def send(self, message: dict[str, Any]) -> None:
        if self._ended:
            raise ConnectionError("The agent has gone.")
        if not self._stdin.is_closing():
            self._stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        return await self._messages.get()

    async def close(self) -> None:
        self._end()
        self._stdin.close()
        try:
            await set_within(LEAVE_SECONDS, self._exited)
        finally:
            self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == STDERR:
            self._stderr = (self._stderr + data)[-KEPT_STDERR:]
            return
        *endings, rest = data.split(b"\n")
        for ending in endings:
            self._line += ending
            self._take_line()
        self._line += rest
        if len(self._line) > LONGEST_LINE:
            self._line.clear()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == STDOUT:
            self._take_line()
            self._end_once_drained()

    def process_exited(self) -> None:
        # A child that outlives the agent can hold its pipes open.
        self._exited.set()
        self._end_once_drained()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end()

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(STDIN))

    def _take_line(self) -> None:
        message = _parse(self._line)
        self._line.clear()
        if message is None or self._ended:
            return
        if "id" in message or message.get("method") == "$/cancel_request":
            if not isinstance(message.get("error", {}), dict):
                message["error"] = {"message": str(message["error"])}
            self._messages.put_nowait(message)
            return
        try:
            self._notified(message["method"], message["params"])
        except (LookupError, TypeError, ValueError, AttributeError):
            log.debug("Dropped a malformed notification from an agent", exc_info=True)

    def _end_once_drained(self) -> None:
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, self._end)

    def _end(self) -> None:
        self._ended = True
        self._messages.put_nowait(None)
