"""Pipelines and workflows."""

from dataclasses import replace
from typing import Any

from timon_lab.daemon.core.absence import if_found
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.workflows.pipelines import StoredPipeline
from timon_lab.daemon.workflows.sponsor import Sponsor
from timon_lab.model.pipelines import Pipeline
from timon_lab.model.plugin_api import PipelineOutline
from timon_lab.model.workflows import WorkflowCard

from . import agents
from .call import Call
from .reach import not_found, require_own, require_room, sees


def cut(plugin: str | None, pipeline: Pipeline) -> Pipeline | PipelineOutline:
    if pipeline.plugin == plugin:
        return pipeline
    return PipelineOutline(**dict(pipeline), step_count=len(pipeline.steps))


def started(caller: Principal, sponsor: Sponsor) -> bool:
    """A job's runs are the plugin's, and a request's are its account's."""
    is_alike = (sponsor.plugin, sponsor.in_job) == (caller.plugin, caller.in_job)
    return is_alike and (caller.in_job or sponsor.account == caller.account)


def _pipeline(call: Call) -> StoredPipeline:
    found = call.realm.workflows.pipelines.find(call["name"])
    if found is None or not sees(call.caller, found.creator.plugin):
        raise not_found(call.caller, "pipeline", call["name"])
    return found


async def list_pipelines(call: Call) -> list[Pipeline | PipelineOutline]:
    return [cut(call.caller.plugin, each) for each in await call.run() if sees(call.caller, each.plugin)]


async def get_pipeline(call: Call) -> Pipeline | PipelineOutline:
    return cut(call.caller.plugin, await call.run(name=_pipeline(call).id))


async def create_pipeline(call: Call) -> Any:
    for name in filter(None, (step.agent for step in call["steps"])):
        agents.seen(call.realm, call.caller, name)
    known = call.realm.workflows.pipelines.all()
    require_room(call.caller, "pipeline", sum(each.creator.plugin == call.caller.plugin for each in known))
    return await call.run()


async def delete_pipeline(call: Call) -> Any:
    found = _pipeline(call)
    require_own(call.caller, found.creator.plugin, "pipeline", found.name)
    return await call.run(name=found.id)


async def run_pipeline(call: Call) -> Any:
    caller = call.caller
    owner = caller if caller.in_job else replace(caller, name=caller.account)
    return await call.run_as(owner, name=_pipeline(call).id)


async def pipeline_status(call: Call) -> Any:
    run = await if_found(call.realm.workflows.pipelines.read(call["run_id"]))
    if run is None or not started(call.caller, run.sponsor):
        raise not_found(call.caller, "pipeline run", call["run_id"])
    return await call.run()


def _workflow_id(call: Call) -> str:
    found = call.realm.workflows.library.find(call["name"])
    if found is None or found.published is None or call.caller.in_job:
        raise not_found(call.caller, "published workflow", call["name"])
    return found.id


async def list_workflows(call: Call) -> list[WorkflowCard]:
    return [] if call.caller.in_job else [each for each in await call.run() if each.version]


async def get_workflow(call: Call) -> WorkflowCard:
    """Without its draft."""
    return WorkflowCard(**dict(await call.run(name=_workflow_id(call))))


async def run_workflow(call: Call) -> Any:
    # With a key of its own, so that it cannot be handed the run of a person's key.
    key = call["key"] and f"{call.caller.plugin}:{call['key']}"
    return await call.run(name=_workflow_id(call), key=key)


async def _sponsor(call: Call) -> Sponsor:
    run = await if_found(call.realm.workflows.runs.read(call["run_id"]))
    if run is None or call.caller.in_job or run.record.sponsor.account != call.caller.account:
        raise not_found(call.caller, "workflow run", call["run_id"])
    return run.record.sponsor


async def workflow_status(call: Call) -> Any:
    await _sponsor(call)
    return await call.run()


async def cancel_workflow(call: Call) -> Any:
    require_own(call.caller, (await _sponsor(call)).plugin, "run", call["run_id"])
    return await call.run()
