"""What an agent lacks to run on its stages, and whether any work will reach it there."""

from timon_lab.daemon.agents.docs import stage_of_doc
from timon_lab.daemon.agents.stages import is_valid_for, known_stages
from timon_lab.daemon.skills.library import system_skills_on
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Check
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import CHAT, audited_by, auditor_of

from .surroundings import Surroundings


def _failed(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, status="failed", detail=detail, fix=fix)


async def _problem(around: Surroundings, agent: Agent, stage: str) -> str | None:
    """Why a run could not start there."""
    try:
        runner = around.profiles.resolve(agent, stage)
        backend = around.backends.allowed(runner.backend).describe()
        await around.prompts.build(runner, backend, system_skills_on(stage), stage=stage)
    except (TimonError, OSError) as error:
        return (error if isinstance(error, TimonError) else TimonError.from_disk(error)).message
    if runner.backend != agent.backend and not backend.installed:
        return f"{backend.title} is not installed. {backend.fix}"
    if stage != "mention" and not backend.capabilities.tools:
        return f"{backend.title} has no tools to work on a task. Choose another backend."
    return None


async def _stages(around: Surroundings, agent: Agent, used: set[str]) -> list[Check]:
    known, docs = known_stages(around.agents.projects.all()), around.agents.docs
    files = [*(doc.name for doc in await docs.look(agent)), *await docs.lost(agent)]
    special = {*agent.stages, *used, *(audited_by(stage_of_doc(name) or "") for name in files)}
    audited = [stage for stage, own in agent.stage_settings.items() if own.audited]
    runs = sorted(each for each in {*special, *audited} if each in known and is_valid_for(agent, each))
    checks = [
        _failed("stage", f"No board has the column {each}.", "Add the column, or take the stage off.")
        for each in agent.stages
        if each not in known
    ]
    # The check of its prompt covers a chat.
    for stage in (*(it for it in runs if it != CHAT), *(auditor_of(it) for it in runs if it in audited)):
        if problem := await _problem(around, agent, stage):
            detail, _, fix = problem.partition(". ")
            checks.append(_failed("stage", f"On {stage}: {detail}.", fix or "Mend it on the Stages tab."))
    fine = [Check(name="stage", status="ok", detail=", ".join(agent.stages) or "All stages")]
    return checks or (fine if runs else [])


async def stage_checks(around: Surroundings, agent: Agent) -> list[Check]:
    """Nothing, for an agent that is the same on all stages and in no column."""
    projects = around.agents.projects.all()
    mine = [(project, it) for project in projects for it in project.columns if it.agent == agent.id]
    checks = [
        _failed(
            "assignment",
            f"The column {column.name} of {project.name} runs it, but it is not valid there.",
            f"Add the stage {column.stage}, or give the column another agent.",
        )
        for project, column in mine
        if not is_valid_for(agent, column.stage)
    ]
    known = known_stages(projects)
    only_columns = agent.stages and all(it in known and known[it].kind == "column" for it in agent.stages)
    if only_columns and not mine:
        fix = f"Choose it for one: `timon column update PROJECT {agent.stages[0]} --agent {agent.name}`."
        checks.append(_failed("assignment", "It is only for columns, and none runs it.", fix))
    if mine and not checks:
        where = ", ".join(f"{column.name} in {project.name}" for project, column in mine)
        checks.append(Check(name="assignment", status="ok", detail=where))
    return [*await _stages(around, agent, {column.stage for _, column in mine}), *checks]
