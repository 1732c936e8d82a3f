"""Where the browser comes back to after an MCP server's sign-in."""

import json
import shlex
from html import escape
from typing import Any

from tornado.httputil import url_concat

from timon_lab.model.errors import HTTP_STATUS, TimonError

from .callers import TimonHandler

STYLE = """
    :root { color-scheme: light dark }
    body { font: 16px/1.5 system-ui; max-width: 36em; margin: 15vh auto; padding: 1em }
    code { word-break: break-all }
"""


class OAuthCallbackHandler(TimonHandler):
    async def get(self) -> None:
        try:
            with self.host.serving():
                server = json.loads(
                    await self.ask("server.finish_sign_in", {"address": self.request.full_url()})
                )
        except TimonError as error:
            self.set_status(HTTP_STATUS[error.code])
            self._show("Not signed in", escape(error.message))
        else:
            self._show(f"Signed in to {server['name']}", "You can close this tab, and go back to Timon Lab.")

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        if status_code != 403:
            super().write_error(status_code, **kwargs)
            return
        login = url_concat(self.get_login_url(), {"next": self.request.uri or ""})
        command = f"timon server finish-sign-in {shlex.quote(self.request.full_url())}"
        self._show(
            "One more step",
            f'To finish, <a href="{escape(login)}">log in to Jupyter</a> in this browser, or run:'
            f"<br><br><code>{escape(command)}</code>",
        )

    def _show(self, title: str, html: str) -> None:
        self.set_header("Cache-Control", "no-store")
        # The address holds the authorisation code.
        self.set_header("Referrer-Policy", "no-referrer")
        heading = escape(title)
        self.finish(
            f"<!doctype html><title>{heading}</title><style>{STYLE}</style><h1>{heading}</h1><p>{html}</p>"
        )
