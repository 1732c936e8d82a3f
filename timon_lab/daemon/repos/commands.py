"""A project's set-up and check commands. They run an agent's code, so they get an agent's environment."""

import asyncio
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from timon_lab.daemon.core.background import uninterrupted
from timon_lab.daemon.core.processes import agent_environment, end_processes
from timon_lab.daemon.core.waiting import set_within
from timon_lab.home import Home
from timon_lab.text import printable

START_BYTES = 6_000
END_BYTES = 14_000
DRAIN_SECONDS = 1.0
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])")


@dataclass(frozen=True)
class CommandResult:
    ok: bool
    output: str
    seconds: float


class _Capture(asyncio.SubprocessProtocol):
    """Keeps the start and the end. Unlike `Process.wait`, tells an exit from the closing of the pipe."""

    def __init__(self) -> None:
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self._kept, self._dropped = bytearray(), 0

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._kept += data
        if (extra := len(self._kept) - START_BYTES - END_BYTES) > 0:
            del self._kept[START_BYTES : START_BYTES + extra]
            self._dropped += extra

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        text = (self._kept[:START_BYTES] + gap + self._kept[START_BYTES:]).decode(errors="replace")
        # A progress bar redraws its line, and only the last drawing counts.
        lines = (line.rstrip("\r").rpartition("\r")[2] for line in ESCAPES.sub("", text).split("\n"))
        return printable("\n".join(lines)).strip("\n")


async def run_command(
    home: Home,
    label: str,
    command: str,
    cwd: Path,
    variables: Mapping[str, str],
    seconds: float,
    own: Mapping[str, str] = {},
    prefix: Sequence[str] = (),
) -> CommandResult:
    """Afterwards no process with this label is left, so it must be the command's own.

    `own` are variables of Timon's, which are otherwise withheld. A `prefix` enters `cwd` by itself.
    """
    began = time.monotonic()
    starting = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_exec(
            _Capture,
            *(*prefix, "/bin/sh", "-c"),
            command.removeprefix("\ufeff").replace("\r\n", "\n"),
            cwd="/" if prefix else cwd,
            env=agent_environment(home, label, {**os.environ, **variables}) | dict(own),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    )
    try:
        transport, capture = await asyncio.shield(starting)
    except (OSError, ValueError) as error:
        return CommandResult(False, f"[It could not start: {error}]", 0.0)
    except asyncio.CancelledError:
        # Cancelling the start would kill the shell alone, and lose its group.
        with suppress(OSError, ValueError):
            await uninterrupted(_end(home, label, *await asyncio.shield(starting)))
        raise
    try:
        await set_within(seconds, capture.exited)
        code, took = transport.get_returncode(), time.monotonic() - began
    finally:
        await uninterrupted(_end(home, label, transport, capture))
    if code is None:
        ending = f"[Timed out after {seconds:g} s]"
    else:
        ending = f"[Exit code {code}]" if code >= 0 else f"[Ended by signal {-code}]"
    return CommandResult(code == 0, f"{capture.text()}\n{ending}".lstrip("\n"), took)


async def _end(home: Home, label: str, transport: asyncio.SubprocessTransport, capture: _Capture) -> None:
    await end_processes(home, label)
    # An orphan that cleared its environment has no label, but is still in the group.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(transport.get_pid(), signal.SIGKILL)
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(capture.drained.wait(), capture.exited.wait()), DRAIN_SECONDS)
    transport.close()
