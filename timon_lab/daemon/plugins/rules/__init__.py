"""The operations that are open to plugins, and on what terms. Any other is refused."""

from typing import Any

from timon_lab.daemon.plugins.facades.agents import AgentSettings
from timon_lab.daemon.plugins.facades.automations import RoutineChanges, RoutineOptions, TriggerOptions

from . import agents, automations, flows, messages, servers, skills
from .call import Apply, Call, Rule

AGENT = ("name", "cwd", *AgentSettings.__annotations__)
NEW_ROUTINE = ("name", "agent", "cron", "prompt", *RoutineOptions.__annotations__)
ROUTINE = ("name", *RoutineChanges.__annotations__)
TRIGGER = ("name", "actions", *TriggerOptions.__annotations__)
SERVER = ("name", "url", "headers", "sse", "command", "env", "description", "check")
MANAGE, OPENS_TASKS = ("agents:manage",), ("routines:write", "kanban:write")


def _of_triggers(method: str, need: str, apply: Apply, **more: Any) -> Rule:
    return Rule(f"ctx.triggers.{method}", (need,), apply, right="triggers:manage", **more)


RULES: dict[str, Rule] = {
    "agent.list": Rule("ctx.agents.list", ("agents:read",), agents.list_all),
    "agent.get": Rule("ctx.agents.get", ("agents:read",), agents.get),
    "agent.create": Rule("ctx.agents.create", MANAGE, agents.create, takes=AGENT),
    "agent.update": Rule("ctx.agents.update", MANAGE, agents.update, takes=AGENT),
    "agent.rename": Rule("ctx.agents.rename", MANAGE, agents.change),
    "agent.delete": Rule("ctx.agents.delete", MANAGE, agents.change),
    "agent.picture.set": Rule("ctx.agents.set_avatar", MANAGE, agents.change),
    "agent.doc.list": Rule("ctx.agents.docs.list", ("agents:docs:read",), agents.read_docs),
    "agent.doc.get": Rule("ctx.agents.docs.get", ("agents:docs:read",), agents.read_docs),
    "agent.doc.put": Rule("ctx.agents.docs.put", ("agents:docs:write",), agents.change),
    "agent.doc.rm": Rule("ctx.agents.docs.rm", ("agents:docs:write",), agents.change),
    "message.send": Rule("ctx.messages.send", ("messages:send",), messages.send),
    "message.receive": Rule("ctx.messages.recv", ("messages:read",), messages.receive),
    "message.pick": Rule("ctx.messages.pick", ("messages:read",), messages.pick),
    "message.reply": Rule("ctx.messages.reply", ("messages:send",), messages.reply),
    "skill.list": Rule("ctx.skills.list", ("skills:read",), skills.list_all),
    "skill.get": Rule("ctx.skills.get", ("skills:read",), skills.get),
    "skill.put": Rule("ctx.skills.put", ("skills:write",), skills.put),
    "skill.delete": Rule("ctx.skills.rm", ("skills:write",), skills.remove),
    "server.list": Rule("ctx.mcp_servers.list", ("mcp-servers:read",), servers.list_all),
    "server.get": Rule("ctx.mcp_servers.get", ("mcp-servers:read",), servers.get),
    "server.add": Rule("ctx.mcp_servers.put", ("mcp-servers:write",), servers.put, takes=SERVER),
    "server.remove": Rule("ctx.mcp_servers.rm", ("mcp-servers:write",), servers.remove),
    "agent.token.grant": Rule("ctx.mcp.grant", MANAGE, agents.for_own),
    "agent.token.revoke": Rule("ctx.mcp.revoke", MANAGE, agents.for_own),
    "backend.list": Rule("ctx.backends.list", ("backends:read",), agents.list_backends),
    "routine.list": Rule("ctx.routines.list", ("routines:read",), automations.list_routines),
    "routine.create": Rule(
        "ctx.routines.create", OPENS_TASKS, automations.create_routine, takes=NEW_ROUTINE, counts=True
    ),
    "routine.update": Rule("ctx.routines.update", OPENS_TASKS, automations.change, takes=ROUTINE),
    "routine.delete": Rule("ctx.routines.delete", ("routines:write",), automations.change),
    "trigger.list": _of_triggers("list", "triggers:read or triggers:disable", automations.list_triggers),
    "trigger.get": _of_triggers("get", "triggers:read", automations.get_trigger),
    "trigger.create": _of_triggers(
        "create", "triggers:write", automations.create_trigger, takes=TRIGGER, counts=True
    ),
    "trigger.disable": _of_triggers("disable", "triggers:disable", automations.change),
    "trigger.remove": _of_triggers("remove", "triggers:write", automations.change),
    "trigger.test": _of_triggers("test", "triggers:read", automations.change),
    "trigger.execute": _of_triggers("execute", "triggers:execute", automations.change),
    "pipeline.list": Rule("ctx.pipelines.list", ("pipelines:read",), flows.list_pipelines),
    "pipeline.get": Rule("ctx.pipelines.get", ("pipelines:read",), flows.get_pipeline),
    "pipeline.create": Rule("ctx.pipelines.create", ("pipelines:write",), flows.create_pipeline, counts=True),
    "pipeline.delete": Rule("ctx.pipelines.delete", ("pipelines:write",), flows.delete_pipeline),
    "pipeline.run": Rule("ctx.pipelines.run", ("pipelines:run",), flows.run_pipeline),
    "pipeline.run_status": Rule("ctx.pipelines.run_status", ("pipelines:read",), flows.pipeline_status),
    "workflow.list": Rule("ctx.workflows.list", ("workflows:read",), flows.list_workflows),
    "workflow.get": Rule("ctx.workflows.get", ("workflows:read",), flows.get_workflow),
    "workflow.run": Rule("ctx.workflows.run", ("workflows:run",), flows.run_workflow),
    "workflow.status": Rule("ctx.workflows.status", ("workflows:read",), flows.workflow_status),
    "workflow.cancel": Rule("ctx.workflows.cancel", ("workflows:run",), flows.cancel_workflow),
    # For the SQL node of a workflow that it started. A person published the query.
    "history.query": Rule("", ("workflows:run",), Call.run),
}

ELSEWHERE: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("whoami", "docs.search", "docs.read"), ()),
    **dict.fromkeys(("memory.record", "memory.search"), ()),
    **dict.fromkeys(("message.send", "message.reply"), ("messages:send",)),
    **dict.fromkeys(("message.receive", "message.pick"), ("messages:read",)),
    **dict.fromkeys(("task.add", "task.get", "task.comment"), ("kanban:write",)),
    "notification.send": ("notify",),
}
"""The tools of an agent that runs elsewhere, and the permissions that its plugin needs for each."""
