"""Routines and triggers, and the manifest's cap on what they do."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from timon_lab.daemon.automations.definitions import Definition, Kind
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.outside.placeholders import paths_in
from timon_lab.model.automations import Action, ActionType, Routine, Trigger
from timon_lab.model.errors import TimonError
from timon_lab.model.plugin_api import TriggerOutline

from . import agents
from .call import Call, Realm
from .reach import is_lifted, not_found, require_own, require_room, sees

ACTION_PERMISSION: dict[ActionType, str] = {
    "task": "kanban:write",
    "todo": "kanban:write",
    "notify": "notify",
    "workflow": "workflows:run",
    "webhook": "http:outbound",
}


def host_of(url: str) -> str:
    """Empty for one that is kept in the vault, or is no URL."""
    try:
        return (urlsplit(url.strip()).hostname or "").rstrip(".")
    except ValueError:
        return ""


def is_listed(host: str, http_allow: Collection[str]) -> bool:
    listed = [each.strip().lower().rstrip(".").strip("[]") for each in http_allow]
    return bool(host) and any(host.endswith(it[1:]) if it.startswith("*.") else host == it for it in listed)


def require_may_act(realm: Realm, actor: Principal, action: Action) -> None:
    """Asked when an action is saved, by anyone, and again whenever it runs."""
    if action.type == "script":
        raise TimonError(
            "forbidden", f"No trigger of {actor.name} runs a script. A person can make one of their own."
        )
    realm.require_permissions(actor, [ACTION_PERMISSION[action.type]], f"A {action.type} action")
    if action.type == "webhook" and not is_listed(
        host := host_of(action.url), realm.around.policy.http_allow
    ):
        raise TimonError(
            "forbidden",
            f"{actor.name} may not call {host or 'that URL'}. The operator lists the hosts that plugins may "
            "call in `TimonPolicy.http_allow`.",
        )
    if action.type == "workflow" and actor.in_job:
        raise not_found(actor, "workflow", action.workflow)


def outline(trigger: Trigger) -> TriggerOutline:
    urls = [each.url for each in trigger.actions if each.type == "webhook" and not each.url.startswith("$")]
    return TriggerOutline(
        **dict(trigger),
        action_types=[each.type for each in trigger.actions],
        # The operation may have cut a URL to its host already.
        webhook_hosts=[host_of(url) if "/" in url else url for url in urls if url],
    )


def cut(plugin: str | None, trigger: Trigger) -> Trigger | TriggerOutline:
    return trigger if trigger.plugin == plugin else outline(trigger)


def _kind(call: Call) -> Kind:
    return "routine" if call.operation.startswith("routine.") else "trigger"


def _seen(call: Call) -> Definition:
    automations, caller = call.realm.automations, call.caller
    found = automations.definitions.find(_kind(call), call["name"])
    if found and sees(caller, found.creator.plugin) and automations.rights.may_see(caller, found):
        return found
    if (
        _kind(call) == "routine"
        and is_lifted(caller)
        and (system := automations.system.find(caller, call["name"]))
    ):
        raise TimonError("forbidden", f"“{system.name}” is Timon's own, and nobody changes it.")
    raise not_found(caller, _kind(call), call["name"])


def _require_room(call: Call) -> None:
    known = call.realm.automations.definitions.of_kind(_kind(call))
    require_room(call.caller, _kind(call), sum(each.creator.plugin == call.caller.plugin for each in known))


async def list_routines(call: Call) -> list[Routine]:
    return [each for each in await call.run(system=is_lifted(call.caller)) if sees(call.caller, each.plugin)]


async def create_routine(call: Call) -> Any:
    agents.seen(call.realm, call.caller, call["agent"])
    _require_room(call)
    return await call.run()


async def change(call: Call) -> Any:
    found = _seen(call)
    require_own(call.caller, found.creator.plugin, found.kind, found.name)
    if call.valid.get("agent"):
        agents.seen(call.realm, call.caller, call["agent"])
    return await call.run(name=found.id)


async def list_triggers(call: Call) -> list[Trigger | TriggerOutline]:
    return [cut(call.caller.plugin, each) for each in await call.run() if sees(call.caller, each.plugin)]


async def get_trigger(call: Call) -> Trigger | TriggerOutline:
    return cut(call.caller.plugin, await call.run(name=_seen(call).id))


async def create_trigger(call: Call) -> Any:
    for action in call["actions"]:
        require_may_act(call.realm, call.caller, action)
        if action.type == "task" and action.agent and not paths_in(action.agent):
            agents.seen(call.realm, call.caller, action.agent)
    _require_room(call)
    return await call.run()
