"""The chat as a widget. It talks straight to the server, because a blocked kernel takes no click."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Enum, Int, Unicode, default

from timon_lab.client.transport import Route
from timon_lab.home import Home

HERE = Path(__file__).parent


@cache
def _asset_version() -> str:
    """Jupyter lets browsers keep a versioned static file for ten years."""
    return hashlib.sha256((HERE.parent / "static" / "widget.js").read_bytes()).hexdigest()[:12]


class TimonWidget(AnyWidget):
    """`view` names the React view that the page shows for it."""

    _esm = (HERE / "loader.js").read_text()

    asset_version = Unicode().tag(sync=True)

    def __init__(self, route: Route | None = None, **traits: Any) -> None:
        super().__init__(**traits)
        self._route = route or Route(Home.locate())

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
