"""Builds an agent's prompt. Up to the memory it holds no date, ID or count, so that providers' caches hit."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from timon_lab.daemon.agents.docs import DIRECTIVES, SOUL, SYSTEM_PROMPT, DocFolder, read_doc, stage_of_doc
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.core.masking import Mask
from timon_lab.daemon.memory.bank import Memory
from timon_lab.daemon.skills.delivery import MASKED
from timon_lab.daemon.skills.library import TASK_SKILL, WORKTREE_SKILL, Skills
from timon_lab.daemon.skills.scopes import Ruling
from timon_lab.daemon.skills.shelf import Entry
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.prompt import Injection
from timon_lab.model.stages import AUDITOR, is_auditor, layers_of, prompt_file

from .folder_files import folder_files
from .items import item_of, prompt_text, shown, text_hash, written_by_people
from .kept import BuiltPrompt, Fingerprints
from .large_reads import large_read_items

PREAMBLE = """\
You are {name}, an agent in Timon Lab, a JupyterLab workbench. The user reads your replies as Markdown, \
in a chat panel or a notebook cell. Some of your actions wait for the user's approval. If one is denied, do \
not try to reach the same end by another route."""

WITH_TOOLS = """\
You run on {title}. The MCP server `timon` has tools for Timon Lab itself; `tool_search` finds those that \
are not listed. When you need a decision from the user, call `ask_question` on the MCP server `timon_ask`."""
WITH_FILES = "You run on {title}, without Timon Lab's own tools. Put any question for the user in your reply."
WITH_NEITHER = """\
You run on {title}, with no tools: you cannot open files or run commands. Work from what the conversation \
holds, and put any question for the user in your reply."""
IN_SANDBOX = """
You run in a sandbox. You can write only your working folder and /tmp. In a git worktree you can commit on \
the branch that is checked out; the rest of git is read-only. Do not try to get round that: tell the user."""

AUDITOR_PROMPT = """\
You audit the work that another agent has just done on a task. You only read, and you have few turns.

- Compare what was done with what was asked for. The agent's report is a claim: check it against the changes \
and the files.
- Pass work that does what was asked. Otherwise say what is missing or wrong, so that the agent can mend it.
- End with `task_verdict`. Without a verdict the task is blocked.
"""

GLOBAL_INSTRUCTIONS = "Global instructions"
ROLES_PAGE = "The Roles and Projects page"
# Other docs go between the first and the role.
ROLE_RANK = 2
DOC_RANKS = {SOUL.lower(): 0, DIRECTIVES: 3, SYSTEM_PROMPT: 4}


def _introduction(agent: Agent, name: str, backend: Backend) -> list[Injection]:
    can = backend.capabilities
    description = WITH_TOOLS if can.tools else WITH_FILES if can.files else WITH_NEITHER
    if agent.launcher == SANDBOX and can.files:
        description += IN_SANDBOX
    return [
        item_of("Preamble", "preamble", PREAMBLE.format(name=name)),
        item_of("Backend", "backend", description.format(title=backend.title)),
        *large_read_items(agent, backend),
    ]


def _stage_prompt(agent: Agent, stage: str | None) -> Injection | None:
    """The narrowest that the agent has."""
    folder = DocFolder(agent.folder)
    present = {doc.name.lower() for doc in folder.describe_all()} if agent.folder else set()
    for name in (name for name in map(prompt_file, reversed(layers_of(stage))) if name in present):
        doc = folder.get(name)
        if not doc.text.strip():
            raise TimonError(
                "invalid", f"The prompt file {Path(agent.folder, doc.name)} is empty. Write it, or delete it."
            )
        return item_of(doc.name, "doc", doc.text, key=doc.name, source=Path(agent.folder, doc.name))
    return None


def _identity(
    agent: Agent, role: str | None, stage: str | None, unsaved_prompt: str | None, mask: Mask
) -> list[Injection]:
    staged = _stage_prompt(agent, stage)
    if is_auditor(stage):
        return [staged or item_of("The auditor's prompt", "doc", AUDITOR_PROMPT, source="Ships with Timon")]
    texts = {}
    if agent.folder:
        folder = DocFolder(agent.folder)
        names = (doc.name for doc in folder.describe_all() if stage_of_doc(doc.name) is None)
        texts = {name: folder.get(name).text for name in names}
    own = next((name for name in texts if name.lower() == SYSTEM_PROMPT), SYSTEM_PROMPT)
    if staged:
        texts.pop(own, None)
    elif unsaved_prompt is not None:
        # A form holds the saved text masked.
        if unsaved_prompt != mask(texts.get(own, "")):
            texts[own] = unsaved_prompt
    elif not texts.get(own, "").strip():
        raise TimonError(
            "invalid", f"{agent.name} has no prompt. Write one in {agent.folder}/{SYSTEM_PROMPT}."
        )
    items = [
        item_of(name, "doc", text, key=name, source=Path(agent.folder, name) if agent.folder else None)
        for name, text in texts.items()
    ]
    items.append(item_of(f"Role: {agent.role}", "role", role or "", key=agent.role, source=ROLES_PAGE))
    items.sort(key=lambda it: ROLE_RANK if it.kind == "role" else DOC_RANKS.get(it.name.lower(), 1))
    return [*items, staged] if staged else items


def _annotate(item: Injection, entry: Entry, ruling: Ruling | None, backend: Backend, mask: Mask) -> None:
    """Says of a skill whether its reads can be seen, and whether its vault value is masked for the agent."""
    tools = backend.capabilities.tools
    if item.mode == "catalogue":
        item.measured = tools
        if mask(entry.content.description) != entry.content.description:
            item.secret = "masked"
    elif not tools and (item.scope == "mission" or (ruling and ruling.mode == "catalogue")):
        item.measured = False  # Meant for the catalogue, and pasted for lack of a way to read it.
    if item.note and MASKED in item.note:
        item.secret, item.note = "masked", item.note.replace(MASKED, "").strip() or None


class Prompts:
    def __init__(self, home: Home, roles: Roles, skills: Skills, memory: Memory, vault: Vault) -> None:
        self._home, self._roles, self._skills, self._memory, self._vault = home, roles, skills, memory, vault
        self.open_tasks: Callable[[Agent], str] = lambda _: ""
        """The list of its project's."""

    async def build(
        self,
        agent: Agent,
        backend: Backend,
        added: Sequence[str] = (),
        described: Mapping[str, str] | None = None,
        *,
        stage: str | None = None,
        unsaved_prompt: str | None = None,
    ) -> BuiltPrompt:
        """`added` and `described` are as for `Skills.injections`. With no `stage`, it is a chat's.

        An auditor gets nothing that the agent could have written: no docs, role or memory.
        """
        if agent.folder:
            await self._skills.agents.docs.require_none_lost(agent, [*map(prompt_file, layers_of(stage))])
        role, auditing = self._roles.prompt_of(agent.role), is_auditor(stage)
        skills = await self._skills.injections(agent, backend, added, described, stage)
        memory = [] if auditing else await self._memory.injections(agent)
        tasks = self.open_tasks(agent) if agent.list_open_tasks and not auditing else ""
        rulings, entries, mask = (
            self._skills.rulings(agent, stage),
            self._skills.shelf.entries,
            self._vault.mask,
        )
        files = [(item, entries[item.key]) for item in skills if item.key and item.key in entries]

        def assemble() -> BuiltPrompt:
            readable = [
                entry.content.document.instructions for item, entry in files if item.mode == "catalogue"
            ]
            for item, entry in files:
                _annotate(item, entry, rulings.get(entry.id), backend, mask)
            given = [
                *_introduction(agent, AUDITOR if auditing else agent.name, backend),
                *self._instructions(agent),
                *_identity(agent, role, stage, unsaved_prompt, mask),
                *skills,
                *memory,
                item_of("Open tasks", "tasks", tasks, source="The project's board"),
            ]
            given = [item for item in given if item.text]
            items = shown([*given, *(folder_files(agent.cwd, backend) if agent.cwd else ())], mask)
            told = text_hash(prompt_text(written_by_people(given)))
            version = text_hash(prompt_text(written_by_people(items)))[:12]
            prints = Fingerprints(version, told, text_hash("\0".join([told, *readable])))
            return BuiltPrompt(prompt_text(given), items, prints)

        return await asyncio.to_thread(assemble)

    async def added_to(self, prompt: BuiltPrompt) -> tuple[str, ...]:
        """The skills that one mission alone was given, if they can still be."""
        entries = await self._skills.refresh()
        added = (
            entries.get(item.key or "")
            for item in prompt.items
            if item.scope == "mission" or item.key in (TASK_SKILL, WORKTREE_SKILL)
        )
        return tuple(entry.id for entry in added if entry and not entry.content.problem)

    def _instructions(self, agent: Agent) -> list[Injection]:
        path = self._home.global_instructions
        if not agent.global_instructions or not path.is_file():
            return []
        return [item_of(GLOBAL_INSTRUCTIONS, "instructions", read_doc(path), source=path)]
