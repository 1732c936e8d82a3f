"""The environment that agents' processes get, and how they are found again and ended."""

import asyncio
import hashlib
import os
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress

import psutil

from timon_lab.home import Home

MARKER = "TIMON_PROCESS"
WITHHELD_PREFIXES = ("JUPYTER_TOKEN", "JUPYTERHUB_", "JPY_", "JUPYTER_GATEWAY_", "CONFIGPROXY_", "TIMON_")
GRACE_SECONDS = 1.0


def is_reserved(variable: str) -> bool:
    """Whether Timon sets or withholds it, or needs it to start a CLI."""
    return variable.upper().startswith(WITHHELD_PREFIXES) or variable.upper() in ("PATH", "HOME", "NO_PROXY")


def _home_marker(home: Home) -> str:
    return hashlib.sha256(os.fsencode(home.root)).hexdigest()[:16] + ":"


def agent_environment(
    home: Home, label: str, inherited: Mapping[str, str] = os.environ, daemon_host: str | None = None
) -> dict[str, str]:
    """The user's variables without any server's tokens, marked so that `end_processes` finds their heirs."""
    environment = {name: value for name, value in inherited.items() if not name.startswith(WITHHELD_PREFIXES)}
    # Last, so that `timon` is found without hiding the project's own `python`.
    environment["PATH"] = os.pathsep.join([inherited.get("PATH", os.defpath), sysconfig.get_path("scripts")])
    for name in ("NO_PROXY", "no_proxy"):
        # Timon's tools are on loopback, and their token is none of a proxy's business.
        bypassed = inherited.get(name) or inherited.get(name.swapcase())
        environment[name] = ",".join(
            filter(None, [bypassed, *dict.fromkeys(["localhost", "127.0.0.1", daemon_host])])
        )
    environment[MARKER] = f"{_home_marker(home)}{label}:"
    return environment


def _may_be_marked(pid: int, prefix: str) -> bool:
    """Each mission's end looks at every process, and psutil takes several times as long to tell."""
    if sys.platform != "linux":
        return True
    try:
        with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:  # noqa: PTH123
            return f"{MARKER}={prefix}".encode() in file.read()
    except OSError:
        return False


def _marked(prefix: str) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for pid in set(psutil.pids()) - {os.getpid()}:
        if not _may_be_marked(pid, prefix):
            continue
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process not in found and process.environ().get(MARKER, "").startswith(prefix):
                # Children that cleared their environment are still children.
                found.update([process, *process.children(recursive=True)])
    return found


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def end_processes(home: Home, label: str | None = None) -> None:
    """End every process with this label, or with any label of this home, detached ones included."""
    prefix = _home_marker(home) + (f"{label}:" if label else "")
    loop = asyncio.get_running_loop()
    # A process may fork while it is being ended, so look again until none is found.
    for end in (psutil.Process.terminate, *[psutil.Process.kill] * 4):
        processes = await asyncio.to_thread(_marked, prefix)
        if not processes:
            return
        deadline = loop.time() + GRACE_SECONDS
        for process in processes:
            with suppress(psutil.Error):
                end(process)
        # Polled: psutil's own wait would reap children that asyncio is waiting for.
        while any(map(_alive, processes)) and loop.time() < deadline:
            await asyncio.sleep(0.02)
        for process in filter(_alive, processes):
            with suppress(psutil.Error):
                process.kill()
