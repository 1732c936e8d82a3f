"""Who a plugin's message is from, whom it may go to, and which inboxes are open to it."""

from dataclasses import replace
from typing import Any

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Row
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

from . import agents
from .call import Call
from .reach import not_found


def _speaker(call: Call) -> Agent | None:
    return None if call.as_ is None else agents.own(call.realm, call.caller, call.as_, "write as")


def _as(call: Call, speaker: Agent | None) -> Principal:
    return replace(call.caller, name=speaker.name, agent_id=speaker.id) if speaker else call.caller


async def send(call: Call) -> Any:
    speaker, recipient = _speaker(call), agents.seen(call.realm, call.caller, call["to"])
    if speaker:
        call.realm.around.agents.teams.require_may_message(speaker, recipient)
    elif call["kind"] == "request":
        raise TimonError(
            "invalid", "Nobody can reply to a plugin. Send a request `as_` one of its agents, or send a note."
        )
    return await call.run_as(_as(call, speaker))


async def receive(call: Call) -> Any:
    if call["agent"] is not None:
        agents.own(call.realm, call.caller, call["agent"], "read the inbox of")
    elif call.caller.in_job:
        raise TimonError("not_found", "A job has no account's inbox. Name one of the plugin's agents.")
    return await call.run()


async def _found(call: Call, ids: list[str]) -> list[Row]:
    caller, wanted = call.caller, {each.lower() for each in ids}
    mine = {
        each.id for each in call.realm.around.agents.all() if each.plugin == caller.plugin and not each.main
    }
    rows = [
        row
        for row in await call.realm.post.mailboxes.rows(caller, list(wanted))
        if row["agent_id"] in mine or (row["account"] == caller.account and not caller.in_job)
    ]
    if missing := wanted - {row["id"] for row in rows}:
        raise not_found(caller, "message", min(missing))
    return rows


async def pick(call: Call) -> Any:
    await _found(call, call["ids"])
    return await call.run()


async def reply(call: Call) -> Any:
    directory, [asked] = call.realm.around.agents, await _found(call, [call["id"]])
    addressee = directory.with_id(asked["agent_id"]) if asked["agent_id"] else None
    speaker = _speaker(call) or addressee
    if speaker and speaker != addressee and directory.name_of(asked["sender_id"]):
        directory.teams.require_may_message(speaker, directory.with_id(asked["sender_id"]))
    return await call.run_as(_as(call, speaker))
