import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.backends.claude.own_skills import own_skills
from timon_lab.daemon.core.arguments import FolderPath
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.home import typed_path
from timon_lab.model.errors import TimonError
from timon_lab.model.skills import ImportedSkill, OutsideSkill, SkillExport
from timon_lab.text import read_text

from .bundles import MOST_BYTES, Bundle, File, from_path, pack, unpack
from .folders import MAIN, is_main, main_file, nearest_id, read_limited, require_id
from .library import Skills
from .operations import describe
from .rights import require_harmless
from .shelf import Content, parse

FORMAT = "timon-skill"
# Room for the largest skill once it is encoded.
DOCUMENT_CHARACTERS = 3 * MOST_BYTES


def _outside() -> Iterator[OutsideSkill]:
    for found in own_skills():
        try:
            if (file := found.path if found.kind == "command" else main_file(found.path)) is None:
                continue
            content = parse(read_limited(file), str(file))
        except (TimonError, OSError) as error:
            content = Content(problem=str(error))
        yield OutsideSkill(
            id=nearest_id(found.name),
            kind=found.kind,
            plugin=found.plugin,
            path=str(found.path),
            description=content.description,
            allowed_tools=list(content.tools.entries),
            problem=content.problem,
        )


def _from_document(text: str, source: str) -> tuple[Bundle, str]:
    if not text.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
        bundle = Bundle(source)
        bundle.add(File(MAIN, text.encode(errors="replace")))
        return bundle, ""
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise TimonError("invalid", f"{source} is not valid JSON: {error}. Export the skill again.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise TimonError("invalid", f"{source} is not an exported skill. `timon skill export` writes one.")
    return unpack(document.get("files"), source), str(document.get("id") or "")


def _from_path(path: Path) -> tuple[Bundle, str]:
    if not path.is_absolute() or not (path.is_file() or path.is_dir()):
        raise TimonError(
            "not_found", f"There is no folder or file {path}. Give the full path of a skill's folder."
        )
    if path.is_file() and path.suffix.lower() == ".json":
        if path.stat().st_size > DOCUMENT_CHARACTERS:
            raise TimonError("invalid", f"{path} is too large: a skill has 10 MB at most.")
        return _from_document(read_text(path), str(path))
    path = path.parent if is_main(path.name) else path
    name = path.stem if path.is_file() else path.name
    with suppress(OSError):
        name = next((found.name for found in own_skills() if found.path == path), name)
    return from_path(path), name


class TransferOperations:
    def __init__(self, skills: Skills) -> None:
        self._skills = skills

    @operation("skill.discover", right="agents:read")
    async def discover(self, caller: Principal) -> list[OutsideSkill]:
        """List Claude Code's own skills, commands and plugin skills on this machine.

        Missions do not have them. Give one's path to `skill.import` to copy it.
        """
        return await asyncio.to_thread(lambda: list(_outside()))

    @operation("skill.import", right="skills:manage", writes=True)
    async def take_in(
        self,
        caller: Principal,
        path: FolderPath | None = None,
        *,
        id: str | None = None,
        document: Annotated[str, Field(max_length=DOCUMENT_CHARACTERS)] | None = None,
    ) -> ImportedSkill:
        """Copy a skill in, from its folder, a Markdown file or an exported file; or from that file's text.

        Links, hidden files, hooks and MCP servers are left out. It may have 200 files and 10 MB.
        """
        if path is not None and document is None:
            bundle, name = await asyncio.to_thread(_from_path, typed_path(path))
        elif document is not None and path is None:
            bundle, name = await asyncio.to_thread(_from_document, document, "the file")
        else:
            raise TimonError("invalid", "Give the path of the skill's folder, or else a document.")
        content = await asyncio.to_thread(bundle.disarm)
        if not (skill_id := id or nearest_id(name) or nearest_id(content.document.text_of("name"))):
            raise TimonError("invalid", "This skill has no name to make an ID from. Give it an ID.")
        require_harmless(caller, f"import the skill {skill_id}", content)
        async with self._skills.changing:
            await self._skills.require_free(skill_id)
            await asyncio.to_thread(bundle.save, self._skills.shelf.root / require_id(skill_id))
            entry = await self._skills.find(skill_id)
        return ImportedSkill(**dict(describe(entry, self._skills.vault.mask)), left_out=bundle.left_out)

    @operation("skill.export", right="agents:read")
    async def export(self, caller: Principal, id: str) -> SkillExport:
        """Write a skill and its files as one JSON document for `skill.import`. Secrets are masked."""
        entry = await self._skills.find(id)

        def write() -> str:
            document = {"format": FORMAT, "version": 1, "id": entry.id, "files": pack(entry)}
            return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

        return SkillExport(name=f"{entry.id}.skill.json", text=await asyncio.to_thread(write))
