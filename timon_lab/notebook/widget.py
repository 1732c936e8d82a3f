"""Widgets. Where the page has a server they talk straight to it, because a blocked kernel takes no click."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anywidget import AnyWidget
from ipywidgets import Layout
from traitlets import Enum, Int, Unicode, default

from timon_lab.client.transport import Route
from timon_lab.home import Home

if TYPE_CHECKING:
    from .bridge import KernelBridge

HERE = Path(__file__).parent
FILES = {"script": HERE.parent / "static" / "widget.js", "style": HERE.parent / "static" / "widget.css"}
GRAPH_LIBRARY = HERE.parent / "static" / "graph.js"


@cache
def _asset_version() -> str:
    """Jupyter lets browsers keep a versioned static file for ten years."""
    paths = (*FILES.values(), GRAPH_LIBRARY)
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def _loader() -> str:
    lines = map(str.strip, (HERE / "loader.js").read_text().splitlines())
    return "".join(line for line in lines if not line.startswith("//"))


class _SparseLayout(Layout):  # type: ignore[misc]
    """nbconvert saves a widget's whole first state, and a layout's is forty empty properties."""

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> dict[str, Any]:
        state = super().get_state(key, drop_defaults)
        return {name: value for name, value in state.items() if value is not None or key is not None}


class TimonWidget(AnyWidget):
    """`view` names the React view that the page shows for it."""

    _esm = _loader()
    _bridge: "KernelBridge | None" = None

    asset_version = Unicode().tag(sync=True)

    def __init__(self, route: Route | None = None, **traits: Any) -> None:
        super().__init__(**{"layout": _SparseLayout(), **traits})
        self._route = route or Route(Home.locate())
        self.on_msg(TimonWidget._hear_from_page)

    def close(self) -> None:
        if self._bridge is not None:
            self._bridge.close()
        super().close()

    def _hear_from_page(self, message: object, buffers: Sequence[bytes | memoryview]) -> None:
        """Only a page without a Jupyter server sends any."""
        if message == {"kind": "files"}:
            self.send({name: path.read_text(encoding="utf-8") for name, path in FILES.items()})
        elif message == {"kind": "graph"}:
            self.send({"graph": GRAPH_LIBRARY.read_text(encoding="utf-8")})
        elif isinstance(message, dict):
            from .bridge import KernelBridge

            self._bridge = self._bridge or KernelBridge(self._route, self.send)
            self._bridge.receive(message, buffers)

    @default("asset_version")
    def _default_asset_version(self) -> str:
        return _asset_version()


class ChatWidget(TimonWidget):
    """`mission_id` follows the conversation that is shown."""

    view = Enum(("chat", "turn"), "chat").tag(sync=True)
    agent = Unicode().tag(sync=True)
    mission_id = Unicode().tag(sync=True)
    turn = Int().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        if self.mission_id:
            return f"Chat with {self.agent}. In JupyterLab, lab.mission({self.mission_id!r}).chat() shows it."
        return f"Chat with {self.agent}. Run this cell in JupyterLab to use it."
