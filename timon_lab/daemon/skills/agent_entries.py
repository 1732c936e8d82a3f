"""The `skills` of an agent's entry in an export: its own attachments, each with the skill's files."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from timon_lab.daemon.agents.belongings import listed_in
from timon_lab.daemon.agents.stages import well_formed
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.skills import AttachmentMode

from .bundles import Bundle, pack, unpack
from .folders import require_id
from .rights import require_harmless, require_may_change, require_may_give
from .scopes import Place, stage_place

if TYPE_CHECKING:
    from .library import Skills


class _Listed(BaseModel):
    id: str
    mode: AttachmentMode = "catalogue"
    stage: str | None = None
    files: list[Any] | None = None


def _listed(entry: dict[str, Any]) -> list[_Listed]:
    listed = listed_in(entry, "skills", list[_Listed])
    for each in listed:
        each.id, each.stage = require_id(each.id.lower()), each.stage and well_formed(each.stage)
    return listed


async def _files(skills: "Skills", skill: str) -> list[dict[str, Any]]:
    """Raises if it is gone or too large."""
    return await asyncio.to_thread(pack, skills.named(skill))


async def _has_files(skills: "Skills", skill: str, files: list[Any]) -> bool:
    with suppress(TimonError):
        return await _files(skills, skill) == files
    return False


async def export(skills: "Skills", agent: Agent) -> dict[str, Any]:
    await skills.refresh()
    listed, packed, notes = [], set(), []
    stages = sorted(skills.attachments.by_stage(agent.id).items())
    for stage, modes in [("", skills.attachments.at(Place("agent", agent.id))), *stages]:
        for skill, mode in sorted(modes.items()):
            # A skill's files go once, however many stages have it.
            files = None
            if mode != "exclude" and skill not in packed:
                packed.add(skill)
                try:
                    files = await _files(skills, skill)
                except TimonError as error:
                    notes.append(f"{agent.name} is exported without the files of {skill}. {error.message}")
            listed.append({"id": skill, "mode": mode, **({"stage": stage} if stage else {}), "files": files})
    return {"skills": listed, "notes": notes}


async def new_skills(skills: "Skills", caller: Principal, entry: dict[str, Any]) -> dict[str, Bundle]:
    """Those that this home lacks. Raises if the caller may not bring them."""
    present, listed, bundles = await skills.refresh(), _listed(entry), {}
    given = [each.id for each in listed if each.mode != "exclude"]
    require_may_give(skills, caller, str(entry.get("name", "an agent")), given)
    for each in listed:
        if each.files is None or each.id in present:
            continue
        caller.require("skills:manage", f"Importing the skill {each.id}")
        await skills.require_free(each.id)
        bundles[each.id] = bundle = await asyncio.to_thread(unpack, each.files, f"the skill {each.id}")
        require_harmless(caller, f"import the skill {each.id}", await asyncio.to_thread(bundle.disarm))
    return bundles


async def adopt(skills: "Skills", caller: Principal, agent: Agent, entry: dict[str, Any]) -> list[str]:
    if "skills" not in entry:
        return []
    place, notes = Place("agent", agent.id), []
    async with skills.changing:
        bundles = await new_skills(skills, caller, entry)
        for skill, bundle in bundles.items():
            await asyncio.to_thread(bundle.save, skills.shelf.root / skill)
            if bundle.left_out:
                notes.append(f"Left out of the skill {skill}: {', '.join(bundle.left_out)}.")
        present, changes = await skills.refresh(), dict.fromkeys(skills.attachments.at(place))
        staged: dict[str, dict[str, AttachmentMode]] = {
            it: {} for it in skills.attachments.by_stage(agent.id)
        }
        for each in _listed(entry):
            (staged.setdefault(each.stage, {}) if each.stage else changes)[each.id] = each.mode
            if each.id not in present and each.mode != "exclude":
                notes.append(
                    f"The skill {each.id} is not in the file or here. {agent.name} gets it once it is."
                )
            elif each.files and each.id not in bundles and not await _has_files(skills, each.id, each.files):
                notes.append(
                    f"The skill {each.id} was here already and differs from the file's. Yours is kept."
                )
        if dropped := [
            f"{skill} ({skills.attachments.at(place)[skill]})" for skill in changes if not changes[skill]
        ]:
            notes.append(f"No longer attached to {agent.name}: {', '.join(dropped)}.")
        require_may_change(skills, caller, place, changes)
        await skills.attachments.change(place, changes)
        for stage, modes in staged.items():
            await skills.attachments.replace(stage_place(agent.id, stage), modes)
    return notes
