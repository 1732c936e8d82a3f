from typing import Any

from timon_lab.daemon.skills.shelf import Entry
from timon_lab.model.plugin_api import PluginSkillFile
from timon_lab.model.skills import Skill

from .call import Call
from .reach import not_found, require_own, sees


async def _find(call: Call) -> tuple[Entry | None, str | None]:
    """With the plugin that made it, or that it comes with."""
    skills = call.realm.around.skills
    entries = await skills.refresh()
    entry = entries.get(call["id"]) or entries.get(call["id"].strip().lower())
    return entry, (entry.shipped_by or skills.makers.of(entry.id)) if entry else None


async def _seen(call: Call) -> tuple[Entry, str | None]:
    entry, maker = await _find(call)
    if entry is None or not sees(call.caller, maker):
        raise not_found(call.caller, "skill", call["id"])
    return entry, maker


async def list_all(call: Call) -> list[Skill]:
    return [each for each in await call.run() if sees(call.caller, each.plugin)]


async def get(call: Call) -> PluginSkillFile:
    entry, maker = await _seen(call)
    return PluginSkillFile(**dict(await call.run()), own=maker == call.caller.plugin, system=entry.system)


async def put(call: Call) -> Any:
    entry, maker = await _find(call)
    if entry:
        require_own(call.caller, maker, "skill", entry.id, lifts=True)
    elif call["name"] and call["name"].removeprefix("./").lower() != "skill.md":
        raise not_found(call.caller, "skill", call["id"])
    return await call.run()


async def remove(call: Call) -> Any:
    entry, maker = await _seen(call)
    require_own(call.caller, maker, "skill", entry.id, lifts=True)
    # With the account's whole rights: it may have been attached to everyone, and deleting gives nobody more.
    return await call.run_as(call.caller)
