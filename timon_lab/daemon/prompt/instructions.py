"""The user's global instructions."""

import asyncio
from pathlib import Path

from timon_lab.daemon.agents.docs import read_doc, require_fit
from timon_lab.daemon.core.arguments import PipedText
from timon_lab.daemon.core.discretion import unmask
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home, write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.prompt import Instructions
from timon_lab.text import decode


def read_instructions(path: Path) -> str:
    return read_doc(path) if path.is_file() else ""


class InstructionOperations:
    def __init__(self, home: Home, events: EventStream, vault: Vault) -> None:
        self._path, self._events, self._vault = home.global_instructions, events, vault

    @operation("instructions.get", right="agents:read", callers="all")
    async def get(self, caller: Principal) -> Instructions:
        """Read the global instructions, which every agent is told unless its settings say otherwise."""
        text = await asyncio.to_thread(lambda: self._vault.mask(read_instructions(self._path)))
        return Instructions(path=str(self._path), text=text)

    @operation("instructions.put", right="agents:privileged-config", writes=True)
    async def put(self, caller: Principal, text: PipedText) -> None:
        """Replace the global instructions. New missions get the new text. An empty one clears them."""
        await asyncio.to_thread(self._write, decode(text.encode(), "The text"))
        self._events.publish(ChangedEvent(topic="docs"))

    def _write(self, text: str) -> None:
        if text.strip():
            require_fit(self._path.name, text)
        try:
            saved = read_instructions(self._path)
        except TimonError:  # Saving is how an unreadable file is repaired.
            saved = ""
        # Resolved, so that a link to a file elsewhere stays a link.
        write_atomically(self._path.resolve(), unmask(text, saved, self._vault.mask, self._path))
