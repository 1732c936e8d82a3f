"""The chat as a widget. It talks straight to the server, because a blocked kernel takes no click."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Enum, Int, Unicode, default

HERE = Path(__file__).parent


@cache
def _asset_version() -> str:
    """Jupyter lets browsers keep a versioned static file for ten years."""
    return hashlib.sha256((HERE.parent / "static" / "widget.js").read_bytes()).hexdigest()[:12]


class ChatWidget(AnyWidget):
    """`mission_id` follows the conversation that is shown."""

    _esm = (HERE / "loader.js").read_text()

    view = Enum(("chat", "turn"), "chat").tag(sync=True)
    agent = Unicode().tag(sync=True)
    mission_id = Unicode().tag(sync=True)
    turn = Int().tag(sync=True)
    asset_version = Unicode().tag(sync=True)

    @default("asset_version")
    def _default_asset_version(self) -> str:
        return _asset_version()

    def __repr__(self, *_: Any) -> str:
        if self.mission_id:
            return f"Chat with {self.agent}. In JupyterLab, lab.mission({self.mission_id!r}).chat() shows it."
        return f"Chat with {self.agent}. Run this cell in JupyterLab to use it."
