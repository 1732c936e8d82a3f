"""Agents, their docs, and the backends that they can run on."""

from typing import Any

from timon_lab.daemon.agents.chart import inherited_rule
from timon_lab.daemon.agents.rights import BY_A_PERSON, JUDGING_ROLES
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError
from timon_lab.model.plugin_api import BackendOffer, BackendProfile

from .call import Call, Realm
from .reach import not_found, require_own, sees


def seen(realm: Realm, caller: Principal, name: str) -> Agent:
    agent = realm.around.agents.find(name.strip())
    if agent is None or not sees(caller, agent.plugin):
        raise not_found(caller, "agent", name)
    return agent


def own(realm: Realm, caller: Principal, name: str, doing: str) -> Agent:
    """No superadmin lifts this."""
    if (agent := seen(realm, caller, name)).plugin != caller.plugin:
        raise TimonError("forbidden", f"{caller.name} did not create {agent.name}, and may not {doing} it.")
    return _off_the_seat(caller, agent)


def _off_the_seat(caller: Principal, agent: Agent) -> Agent:
    if agent.main:
        raise TimonError("forbidden", f"{agent.name} holds the main seat, which {caller.name} never reaches.")
    return agent


def _require_changeable(caller: Principal, agent: Agent) -> None:
    require_own(caller, agent.plugin, "agent", agent.name, lifts=True)
    _off_the_seat(caller, agent)


def _named(call: Call) -> Agent:
    return seen(call.realm, call.caller, call["agent" if "agent" in call.valid else "name"])


async def list_all(call: Call) -> list[Agent]:
    return [each for each in await call.run() if sees(call.caller, each.plugin)]


async def get(call: Call) -> Any:
    _named(call)
    return await call.run()


async def read_docs(call: Call) -> Any:
    _off_the_seat(call.caller, _named(call))
    return await call.run()


async def change(call: Call) -> Any:
    _require_changeable(call.caller, _named(call))
    return await call.run()


async def for_own(call: Call) -> Any:
    own(call.realm, call.caller, call["agent"], "give out or end a token for")
    return await call.run()


async def create(call: Call) -> Any:
    if call["reports_to"]:
        seen(call.realm, call.caller, call["reports_to"])
    if call["profile"] and call.caller.in_job:
        raise not_found(call.caller, "profile", call["profile"])
    return await call.run()


async def update(call: Call) -> Any:
    if call["prompt"] is not None:
        call.realm.require_permissions(call.caller, ["agents:docs:write"], "Changing an agent's prompt")
    _require_changeable(call.caller, _named(call))
    return await create(call)


def require_within(realm: Realm, caller: Principal, before: Agent | None, after: Agent) -> None:
    """Asked as an agent is saved, so it also holds for what a role or a project brings."""
    if caller.kind != "plugin":
        return

    def refuse(doing: str) -> TimonError:
        return TimonError("forbidden", f"{caller.name} may not {doing}. {BY_A_PERSON}")

    was = before or after.model_copy(update={"role": None, "project": None})
    if before:
        _require_changeable(caller, before)
    if inherited_rule(after) == "orchestrator role" != inherited_rule(was):
        raise refuse(f"give {after.name} the orchestrator role, which hands work to every agent")
    role, is_moved = (after.role or "").lower(), _place(was) != _place(after)
    if is_moved and role in JUDGING_ROLES and after.project:
        raise refuse(f"make {after.name} a {role} of {after.project}, which decides what is merged")
    if lifted := [rule for rule in was.denied_tools if rule not in after.denied_tools]:
        raise refuse(f"let {after.name} use {lifted[0]}, which is denied to it")
    if gained := realm.around.agents.grants(after) - realm.around.agents.grants(was):
        raise refuse(f"give {after.name} {min(gained)}")


def _place(agent: Agent) -> tuple[str, str]:
    return (agent.role or "").lower(), (agent.project or "").lower()


async def list_backends(call: Call) -> list[BackendOffer]:
    around = call.realm.around
    profiles = [] if call.caller.in_job else around.profiles.given_to(call.caller.account)

    async def offer(backend: Backend) -> BackendOffer:
        return BackendOffer(
            **dict(backend),
            default=backend.name == around.backends.default_name(),
            models=await around.backends.known_models(backend.name),
            profiles=[BackendProfile(**dict(each)) for each in profiles if each.backend == backend.name],
        )

    return [await offer(each) for each in await call.run()]
