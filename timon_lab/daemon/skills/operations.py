import asyncio
import json
import shutil
from pathlib import Path
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.agents.credentials import refuse_credentials
from timon_lab.daemon.core.arguments import PipedText
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.discretion import unmask
from timon_lab.daemon.core.masking import MASK, Mask
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.weights import estimate_tokens
from timon_lab.model.errors import TimonError
from timon_lab.model.skills import Skill, SkillFile, SkillFinding
from timon_lab.text import decode

from .delivery import catalogue_line, whole_text
from .folders import MAIN, TEXT_BYTES, SkillFolder, is_main, require_id
from .library import Skills
from .lint import UNDESCRIBED, findings
from .rights import require_may_change, require_may_write
from .shelf import Entry, parse, signature

TEMPLATE = """\
---
name: {name}
description: {description}
---

# {name}

## When to use it

Name the situations that call for this skill.

## Steps

1. Say what to do first.
2. Say how to check the result.
"""


def describe(entry: Entry, mask: Mask, plugin: str | None = None) -> Skill:
    content = entry.content
    description = mask(content.description)
    return Skill(
        id=entry.id,
        description=description,
        source=entry.source,
        path=entry.path,
        plugin=entry.shipped_by or plugin,
        allowed_tools=list(map(mask, content.tools.entries)),
        catalogue_tokens=estimate_tokens(catalogue_line(entry.id, description)),
        import_tokens=estimate_tokens(whole_text(entry)),
        read_tokens=content.tokens,
        problem=content.problem,
        warnings=list(map(mask, content.warnings)),
    )


def _file_name(entry: Entry | None, file: str | None) -> str:
    if file and not is_main(file.removeprefix("./")):
        return file.removeprefix("./")
    return Path(entry.path).name if entry else MAIN


def _revision(path: Path) -> str:
    return f"{hash(signature(path)) % 2**64:x}" if path.exists() else ""


class SkillOperations:
    def __init__(self, skills: Skills) -> None:
        self._skills = skills

    @operation("skill.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal, query: str = "") -> list[Skill]:
        """List the skills, or those with `query` in their ID or description."""
        entries, wanted = await self._skills.refresh(), query.casefold()
        skills = await asyncio.to_thread(lambda: [self._described(entry) for entry in entries.values()])
        return [each for each in skills if wanted in f"{each.id} {each.description}".casefold()]

    @operation("skill.refresh", right="agents:read")
    async def refresh(self, caller: Principal) -> None:
        """Look for skills that were changed on disk, and tell the open pages."""
        await self._skills.refresh()

    @operation("skill.get", right="agents:read", callers="all", featured=True)
    async def get(self, caller: Principal, id: str, *, file: str | None = None) -> SkillFile:
        """Read a skill's instructions and list its other files, or read one of those by `file`."""
        entry = await self._skills.find(id)
        found = await asyncio.to_thread(self._read, entry, _file_name(entry, file))
        if caller.mission_id is not None:
            for listener in self._skills.on_read:
                listener(caller.mission_id, entry.id, found.file)
        return found

    @operation("skill.create", right="skills:manage", writes=True, callers="all")
    async def create(
        self, caller: Principal, id: str, *, description: Annotated[str, Field(max_length=1024)] = ""
    ) -> Skill:
        """Start a skill from a template. Its description tells agents when to read it."""
        quoted = json.dumps(" ".join(description.split()) or UNDESCRIBED, ensure_ascii=False)
        async with self._skills.changing:
            await self._skills.require_free(id)
            return await self._save(caller, id, None, TEMPLATE.format(name=id, description=quoted), None)

    @operation("skill.put", right="skills:manage", writes=True, callers="all")
    async def put(
        self,
        caller: Principal,
        id: str,
        text: PipedText,
        *,
        name: str | None = None,
        revision: str | None = None,
    ) -> Skill:
        """Create or replace a skill's SKILL.md, or its other file `name`. New missions get the new text.

        With the `revision` that `skill.get` gave, it is refused if the file has changed since.
        """
        async with self._skills.changing:
            await self._skills.refresh()
            return await self._save(caller, id, name, text, revision)

    @operation("skill.delete", right="skills:manage", writes=True, callers="all")
    async def delete(self, caller: Principal, id: str) -> None:
        """Delete a skill and its attachments. Its folder moves to trash/skills/ in the Timon home."""
        async with self._skills.changing:
            entry = await self._skills.find(id)
            entry.require_own()
            require_may_write(self._skills, caller, entry.id, entry.content)
            for place, modes in self._skills.attachments.all.items():
                if entry.id in modes and place.agent_id is None:
                    require_may_change(self._skills, caller, place, {entry.id: None})
            trash, folder = self._skills.home.trash / "skills", entry.folder.path
            await asyncio.to_thread(trash.mkdir, parents=True, exist_ok=True)
            await asyncio.to_thread(shutil.move, folder, trash / f"{folder.name}-{new_id()}")
            await self._skills.attachments.forget(entry.id)
            await self._skills.refresh()

    @operation("skill.lint", right="agents:read", callers="all")
    async def lint(self, caller: Principal, id: str | None = None) -> list[SkillFinding]:
        """Report departures from the Agent Skills standard, and weak or overlapping descriptions."""
        entries = list((await self._skills.refresh()).values())
        if id is None:
            return await asyncio.to_thread(findings, entries, entries)
        return await asyncio.to_thread(findings, [self._skills.named(id)], entries)

    def _read(self, entry: Entry, name: str) -> SkillFile:
        path = entry.folder.locate(name)
        revision, text = _revision(path), entry.folder.read(name)
        shown = self._skills.vault.mask(text)
        return SkillFile(
            id=entry.id,
            file=MAIN if is_main(name) else name,
            path=str(path),
            files=entry.folder.others(),
            masked=shown != text,
            revision=revision,
            text=shown,
        )

    async def _save(
        self, caller: Principal, skill_id: str, file: str | None, text: str, revision: str | None
    ) -> Skill:
        skills = self._skills
        entry = skills.shelf.entries.get(skill_id)
        if entry is None and skill_id.lower() in skills.shelf.entries:
            entry = skills.named(skill_id)
        name = _file_name(entry, file)
        if entry is None and not is_main(name):
            skills.named(skill_id)
        if entry is not None:
            entry.require_own()
        skill_id = entry.id if entry else require_id(skill_id)
        folder = entry.folder if entry else SkillFolder(skills.shelf.root / skill_id)
        if len(content := text.encode(errors="replace")) > TEXT_BYTES:
            raise TimonError("invalid", f"{name} is over 2 MB. Split it into several files.")
        text = decode(content, name)
        contents = [entry.content] if entry else []
        if await asyncio.to_thread(folder.leads_to_main, name):
            contents.append(await asyncio.to_thread(parse, text))
            if problem := contents[-1].problem:
                raise TimonError("invalid", problem)
        require_may_write(skills, caller, skill_id, *contents)
        await asyncio.to_thread(self._write, caller, folder, name, text, revision)
        if entry is None and caller.plugin:
            await skills.makers.record(skill_id, caller.plugin)
        skills.announce()
        return self._described(await skills.find(skill_id))

    def _described(self, entry: Entry) -> Skill:
        return describe(entry, self._skills.vault.mask, self._skills.makers.of(entry.id))

    def _write(
        self, caller: Principal, folder: SkillFolder, name: str, text: str, revision: str | None
    ) -> None:
        path, mask = folder.locate(name), self._skills.vault.mask
        if revision is not None and revision != _revision(path):
            raise TimonError(
                "conflict", f"{path} has changed since you read it. Read it again before you save."
            )
        try:
            saved = folder.read(name)
        except TimonError:
            saved = ""
        if caller.kind in ("agent", "plugin") and MASK in text and mask(saved) != saved:
            raise TimonError(
                "forbidden",
                f"{caller.name} may not save {name}: `{MASK}` in it stands for a vault value, "
                "which would be lost. Ask the user to make the change.",
            )
        refuse_credentials(name, mask(text))
        folder.write(name, unmask(text, saved, mask, path))
