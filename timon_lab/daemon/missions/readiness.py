"""What an agent still lacks to run, found by the same steps that start a mission."""

import asyncio

from timon_lab.daemon.agents.settings import require_workplace
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.prompt.large_reads import in_effect
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend, Check
from timon_lab.model.errors import TimonError

from .stage_readiness import stage_checks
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


def reader_of(around: Surroundings, agent: Agent) -> Agent:
    """The agent with its reader's backend, model and profile. Its own are resolved already."""
    if agent.reader_backend is None:
        return agent.model_copy(update={"model": agent.reader_model or agent.model, "thinking": None})
    chosen = {"backend": agent.reader_backend, "model": agent.reader_model, "thinking": None, "profile": None}
    return around.profiles.resolve(agent.model_copy(update=chosen))


async def _reader(around: Surroundings, agent: Agent, backend: Backend, account: str) -> list[Check]:
    mode, note = in_effect(agent, backend)
    if mode == "off":
        return [Check(name="reader", status="absent", detail=note)] if note else []
    reader = reader_of(around, agent)
    try:
        its = around.backends.allowed(reader.backend).describe()
    except TimonError as error:
        return [_failed("reader", error.message, "Choose another backend for the reader.")]
    for check in await _backend(around, reader, its, account, probe=False):
        if check.status == "failed":
            return [check.model_copy(update={"name": "reader"})]
    detail = f"{its.title}, {reader.model or 'its default model'}. {note or ''}"
    return [Check(name="reader", status="ok", detail=detail.strip())]


async def _launcher(around: Surroundings, agent: Agent) -> list[Check]:
    if agent.launcher is None:
        return []
    if problem := await asyncio.to_thread(around.launchers.problem, agent.launcher, agent.cwd):
        return [_failed("launcher", problem, "Choose another launcher.")]
    return [Check(name="launcher", status="ok", detail=agent.launcher)]


async def readiness(around: Surroundings, agent: Agent, account: str, probe: bool) -> list[Check]:
    agent, folder = around.profiles.resolve(agent), await asyncio.to_thread(_folder, agent)
    try:
        backend = around.backends.allowed(agent.backend).describe()
    except TimonError as error:
        return [_failed("backend", error.message, "Choose another backend."), folder]
    return [
        *await _backend(around, agent, backend, account, probe),
        await _prompt(around, agent, backend),
        *await _reader(around, agent, backend, account),
        folder,
        *await _launcher(around, agent),
        *await stage_checks(around, agent),
    ]
