"""Each CLI's list of models, kept in the home because asking takes seconds."""

import asyncio
import logging
import time
from collections import defaultdict
from pathlib import Path

from pydantic import TypeAdapter

from timon_lab.home import Home, write_atomically
from timon_lab.model.backends import Model

from .contract import Interrupted
from .managed import ManagedDriver
from .probes import probe_launch

FRESH_SECONDS = 24 * 3600
log = logging.getLogger(__name__)


class ModelCache:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def models(self, driver: ManagedDriver, *, refresh: bool) -> list[Model]:
        backend = driver.describe()
        async with self._asking[backend.name]:
            kept, age = await asyncio.to_thread(self._read, backend.name)
            if backend.installed and (refresh or age > FRESH_SECONDS):
                try:
                    async with probe_launch(self._home) as launch:
                        kept = await driver.models(launch)
                except Interrupted as failure:
                    log.info("%s did not list its models: %s", backend.name, failure.detail)
                else:
                    content = TypeAdapter(list[Model]).dump_json(kept)
                    await asyncio.to_thread(write_atomically, self._path(backend.name), content)
        return kept or driver.builtin_models

    async def known(self, driver: ManagedDriver) -> list[Model]:
        """However old, and without asking the CLI."""
        return (await asyncio.to_thread(self._read, driver.describe().name))[0] or driver.builtin_models

    async def forget(self, name: str) -> None:
        await asyncio.to_thread(self._path(name).unlink, missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._home.backends / ".models" / f"{name}.json"

    def _read(self, name: str) -> tuple[list[Model], float]:
        path = self._path(name)
        try:
            return TypeAdapter(list[Model]).validate_json(
                path.read_bytes()
            ), time.time() - path.stat().st_mtime
        except (OSError, ValueError):
            return [], float("inf")
