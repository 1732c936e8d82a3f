"""What an agent still lacks to run, found by the same steps that start a mission."""

import asyncio

from timon_lab.daemon.agents.settings import require_workplace
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend, Check
from timon_lab.model.errors import TimonError

from .surroundings import Surroundings


def _failed(name: str, error: TimonError, otherwise: str) -> Check:
    """Errors end with their fix."""
    detail, stop, fix = error.message.rpartition(". ")
    return Check(
        name=name, status="failed", detail=detail + "." if stop else fix, fix=fix if stop else otherwise
    )


def _folder(agent: Agent) -> Check:
    try:
        require_workplace(agent)
    except TimonError as error:
        return _failed("folder", error, "Choose another working folder.")
    return Check(name="folder", status="ok", detail=agent.cwd)


async def _prompt(around: Surroundings, agent: Agent, backend: Backend) -> Check:
    try:
        prompt = await around.prompts.build(agent, backend)
    except (TimonError, OSError) as error:
        problem = error if isinstance(error, TimonError) else TimonError.from_disk(error)
        return _failed("prompt", problem, f"Mend the docs in {agent.folder}.")
    tokens = sum(item.tokens for item in prompt.items if item.number is not None)
    return Check(name="prompt", status="ok", detail=f"About {tokens:,} tokens")


async def _backend(
    around: Surroundings, agent: Agent, backend: Backend, account: str, probe: bool
) -> list[Check]:
    if not backend.installed:
        detail = f"{backend.title} is not installed."
        return [Check(name="backend", status="failed", detail=detail, fix=backend.fix)]
    installed = Check(name="backend", status="ok", detail=backend.title)
    if around.profiles.has_key(agent):
        return [
            installed,
            Check(name="sign-in", status="ok", detail=f"The key of the profile {agent.profile}"),
        ]
    if not probe:
        return [installed]
    found = await around.backends.check(backend.name)
    return [
        each.model_copy(update={"name": name})
        for each, name in zip(found, ("backend", "sign-in"), strict=False)
    ]


async def readiness(around: Surroundings, agent: Agent, account: str, probe: bool) -> list[Check]:
    agent, folder = around.profiles.resolve(agent), await asyncio.to_thread(_folder, agent)
    try:
        backend = around.backends.get(agent.backend).describe()
    except TimonError as error:
        return [_failed("backend", error, "Choose another backend."), folder]
    return [
        *await _backend(around, agent, backend, account, probe),
        await _prompt(around, agent, backend),
        folder,
    ]
