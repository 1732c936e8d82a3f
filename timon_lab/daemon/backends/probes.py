"""Starting a CLI as a mission would, only to ask about it."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.processes import agent_environment, end_processes
from timon_lab.home import Home
from timon_lab.model.backends import Check

from .contract import Interrupted, Launch
from .managed import ManagedDriver

PROBE_SECONDS = 60


@asynccontextmanager
async def probe_launch(home: Home) -> AsyncIterator[Launch]:
    """A launch in an empty folder, of which nothing is left afterwards."""
    label = f"probe-{new_id()}"
    folder = home.backends / ".probes" / label
    launch = Launch(folder / "work", agent_environment(home, label), folder / "state")
    try:
        for each in (launch.cwd, launch.state_folder):
            await asyncio.to_thread(each.mkdir, parents=True)
        async with asyncio.timeout(PROBE_SECONDS):
            yield launch
    except TimeoutError:
        raise Interrupted("crashed", f"It did not answer within {PROBE_SECONDS} seconds.") from None
    finally:
        await end_processes(home, label)
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


async def check_driver(
    home: Home, driver: ManagedDriver, adapt: Callable[[Launch], Launch], sign_in_fix: str
) -> list[Check]:
    backend = driver.describe()
    name, sign_in = backend.name, f"{backend.name} sign-in"
    if not backend.installed:
        detail = f"{backend.title} is not installed."
        return [
            Check(name=name, status="absent" if backend.builtin else "failed", detail=detail, fix=backend.fix)
        ]
    try:
        async with probe_launch(home) as launch:
            found = await driver.inspect(adapt(launch))
    except Interrupted as failure:
        fix = f"Run `timon backend install {name}`." if backend.installable else "Fix what it reports."
        return [Check(name=name, status="failed", detail=failure.detail, fix=fix)]
    detail = f"{backend.title}, version {found.version}" if found.version else backend.description
    checks = [Check(name=name, status="ok", detail=detail)]
    if found.sign_in is None:
        checks.append(Check(name=sign_in, status="failed", detail="Not signed in.", fix=sign_in_fix))
    elif backend.capabilities.has_model:
        checks.append(Check(name=sign_in, status="ok", detail=found.sign_in))
    return checks
