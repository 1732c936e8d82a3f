"""Builds an agent's prompt. It holds no date, ID or count, so that providers' caches hit."""

import asyncio
from dataclasses import dataclass

from timon_lab.daemon.agents.docs import DIRECTIVES, SOUL, SYSTEM_PROMPT, DocFolder, read_doc
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.memory.bank import Memory
from timon_lab.daemon.skills.library import Skills
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError

PREAMBLE = """\
You are {name}, an agent in Timon Lab, a JupyterLab workbench. The user reads your replies as Markdown, \
in a chat panel or a notebook cell. Some of your actions wait for the user's approval. If one is denied, do \
not try to reach the same end by another route."""

TOOLS = """\
You run on {title}. The MCP server `timon` has tools for Timon Lab itself; `tool_search` finds those that \
are not listed. When you need a decision from the user, call `ask_question` on the MCP server `timon_ask`. \
Change a notebook with the `notebook_*` tools, never with file tools: the user may have it open."""

# Other docs go between the first and the second.
DOC_ORDER = {SOUL.lower(): 0, DIRECTIVES: 2, SYSTEM_PROMPT: 3}


@dataclass(frozen=True)
class PromptItem:
    name: str
    text: str


def prompt_items(home: Home, agent: Agent, backend: Backend) -> list[PromptItem]:
    items = [PromptItem("preamble", PREAMBLE.format(name=agent.name))]
    if backend.capabilities.tools:
        items.append(PromptItem("backend", TOOLS.format(title=backend.title)))
    if agent.global_instructions and home.global_instructions.is_file():
        items.append(PromptItem("global instructions", read_doc(home.global_instructions)))
    folder = DocFolder(agent.folder)
    names = sorted(
        (doc.name for doc in folder.describe_all()), key=lambda name: DOC_ORDER.get(name.lower(), 1)
    )
    items += [PromptItem(name, folder.get(name).text) for name in names]
    if not any(item.name.lower() == SYSTEM_PROMPT and item.text.strip() for item in items):
        raise TimonError(
            "invalid", f"{agent.name} has no prompt. Write one in {agent.folder}/{SYSTEM_PROMPT}."
        )
    return [item for item in items if item.text.strip()]


def build_prompt(home: Home, agent: Agent, backend: Backend) -> str:
    return "\n\n".join(item.text.strip() for item in prompt_items(home, agent, backend)) + "\n"


class Prompts:
    def __init__(self, home: Home, roles: Roles, skills: Skills, memory: Memory, vault: Vault) -> None:
        self._home, self._roles, self._skills, self._memory, self._vault = home, roles, skills, memory, vault

    async def build(self, agent: Agent, backend: Backend) -> str:
        return await asyncio.to_thread(build_prompt, self._home, agent, backend)
