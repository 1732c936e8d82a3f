"""What an agent still lacks to run, found by the same steps that start a mission."""

import asyncio

from timon_lab.daemon.agents.settings import require_workplace
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend, Check
from timon_lab.model.errors import TimonError

from .surroundings import Surroundings


def _failed(name: str, problem: str, otherwise: str) -> Check:
    """Errors end with their fix."""
    detail, stop, fix = problem.rpartition(". ")
    return Check(
        name=name, status="failed", detail=detail + "." if stop else fix, fix=fix if stop else otherwise
    )


def _folder(agent: Agent) -> Check:
    try:
        require_workplace(agent)
    except TimonError as error:
        return _failed("folder", error.message, "Choose another working folder.")
    return Check(name="folder", status="ok", detail=agent.cwd)


async def _prompt(around: Surroundings, agent: Agent, backend: Backend) -> Check:
    try:
        prompt = await around.prompts.build(agent, backend)
    except (TimonError, OSError) as error:
        problem = error if isinstance(error, TimonError) else TimonError.from_disk(error)
        return _failed("prompt", problem.message, f"Mend the docs in {agent.folder}.")
    tokens = sum(item.tokens for item in prompt.items if item.number is not None)
    return Check(name="prompt", status="ok", detail=f"About {tokens:,} tokens")


async def _backend(
    around: Surroundings, agent: Agent, backend: Backend, account: str, probe: bool
) -> list[Check]:
    if not backend.installed:
        detail = f"{backend.title} is not installed."
        return [Check(name="backend", status="failed", detail=detail, fix=backend.fix)]
    installed = Check(name="backend", status="ok", detail=backend.title)
    try:
        credential = around.profiles.credential(agent.profile, backend.name, agent, account)
    except Interrupted as failure:
        return [installed, _failed("sign-in", failure.detail, "Choose another profile.")]
    if not probe:
        keyed = Check(
            name="sign-in", status="ok", detail=f"The key of the profile {agent.profile} is in the vault."
        )
        return [installed, keyed] if around.profiles.has_key(agent) else [installed]
    checks = await around.backends.check(backend.name, credential, agent.model)
    for each in checks:
        each.name = "sign-in" if each.name == f"{backend.name} sign-in" else "backend"
        if each.name == "sign-in" and each.fix and credential and credential.folder:
            each.fix = (
                f"Sign in with the folder of its profile: `timon profile check {agent.profile}` shows how."
            )
    return checks


async def readiness(around: Surroundings, agent: Agent, account: str, probe: bool) -> list[Check]:
    agent, folder = around.profiles.resolve(agent), await asyncio.to_thread(_folder, agent)
    try:
        backend = around.backends.get(agent.backend).describe()
    except TimonError as error:
        return [_failed("backend", error.message, "Choose another backend."), folder]
    return [
        *await _backend(around, agent, backend, account, probe),
        await _prompt(around, agent, backend),
        folder,
    ]
