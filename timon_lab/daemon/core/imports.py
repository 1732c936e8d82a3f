"""Importing the slow libraries when they are first needed, off the event loop."""

import asyncio
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from importlib.util import resolve_name
from types import ModuleType

_loaded: dict[str, ModuleType] = {}
# One at a time, because an import changes settings of the whole process while it lasts.
_loading = threading.Lock()


async def load(name: str, package: str | None = None, *, unused_models: bool = False) -> ModuleType:
    """With `unused_models`, the pydantic models that it defines are built only if something uses them."""
    name = resolve_name(name, package)
    return _loaded.get(name) or await asyncio.to_thread(_load, name, unused_models)


def _load(name: str, unused_models: bool) -> ModuleType:
    with _loading:
        if name not in _loaded:
            with uncollected(), _models_deferred() if unused_models else nullcontext():
                _loaded[name] = import_module(name)
        return _loaded[name]


@contextmanager
def uncollected() -> Iterator[None]:
    """What libraries define is never garbage, yet every full collection would stop to walk all of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _models_deferred() -> Iterator[None]:
    from pydantic import BaseModel

    usual = BaseModel.model_config
    BaseModel.model_config = {**usual, "defer_build": True}
    try:
        yield
    finally:
        BaseModel.model_config = usual
