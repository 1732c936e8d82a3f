"""Timon Lab: run coding agents from JupyterLab, notebooks and scripts. Start with `connect()`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model.errors import TimonError
from .model.version import __version__

if TYPE_CHECKING:
    from .client.awaitable import connect_async
    from .client.blocking import connect
    from .client.replies import InvalidResult, Reply, TurnInterrupted

__all__ = [
    "InvalidResult",
    "Reply",
    "TimonError",
    "TurnInterrupted",
    "__version__",
    "connect",
    "connect_async",
]

# Imported on first use, so that Jupyter and `timon --help` start quickly.
_LAZY = {
    "connect": ".client.blocking",
    "connect_async": ".client.awaitable",
    **dict.fromkeys(("InvalidResult", "Reply", "TurnInterrupted"), ".client.replies"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    from .notebook.magics import TimonMagics

    shell.register_magics(TimonMagics)


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "timon-lab"}]


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .daemon.core.imports import uncollected

    with uncollected():
        from .server.app import TimonLab

    return [{"module": "timon_lab.server.app", "app": TimonLab}]
