"""The prompts that missions were given."""

import asyncio
from contextlib import suppress

from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.daemon.vault.sealed import SealedFile
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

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
        """The database holds no vault value, so a prompt with one is also kept in an encrypted file."""
        if prompt.text != prompt_text(prompt.items):
            await asyncio.to_thread(self._file(mission_id).write, prompt.text.encode())

    async def in_clear(self, mission_id: str) -> str | None:
        with suppress(TimonError):  # The vault was replaced, and its values are gone with it.
            if text := await asyncio.to_thread(self._file(mission_id).read):
                return text.decode()
        return None

    def _file(self, mission_id: str) -> SealedFile:
        return self._vault.sealed(self._home.mission(mission_id) / ".prompt")
