"""The prompts that missions were given."""

import asyncio
from pathlib import Path

from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home, write_atomically

from .items import prompt_text, shown
from .kept import BuiltPrompt, select_items, select_prints


class PromptArchive:
    def __init__(self, home: Home, store: Store, vault: Vault) -> None:
        self._home, self._store, self._vault = home, store, vault

    async def get(self, mission_id: str) -> BuiltPrompt:
        items, prints = await self._store.read(
            lambda connection: (select_items(connection, mission_id), select_prints(connection, mission_id))
        )
        text = await self.in_clear(mission_id) or prompt_text(items)
        return BuiltPrompt(text, await asyncio.to_thread(shown, items, self._vault.mask), prints)

    async def keep_in_clear(self, mission_id: str, prompt: BuiltPrompt) -> None:
        """The database holds no vault value, so a prompt with one is also kept in a private file."""
        if prompt.text != prompt_text(prompt.items):
            await asyncio.to_thread(write_atomically, self._file(mission_id), prompt.text)

    async def in_clear(self, mission_id: str) -> str | None:
        try:
            return (await asyncio.to_thread(self._file(mission_id).read_bytes)).decode()
        except FileNotFoundError:
            return None

    def _file(self, mission_id: str) -> Path:
        # Jupyter serves no hidden file.
        return self._home.mission(mission_id) / ".prompt.md"
