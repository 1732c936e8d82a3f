"""Finds out who is calling. Every Timon route is built on this, so none answers a stranger."""

from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import JupyterHandler
from tornado.web import Finish, HTTPError

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.tokens import PREFIX
from timon_lab.model.errors import HTTP_STATUS, TimonError

from .hosting import DaemonHost

NO_TOKEN = "This route needs a Timon token. `timon mcp token` makes one."
ENDED_TOKEN = "This Timon token is not valid. It may have ended with its process, or been revoked."


class TimonHandler(JupyterHandler):
    takes_jupyter_login = True
    caller: Principal

    def initialize(self, host: DaemonHost) -> None:
        self.host = host

    @property
    def bearer(self) -> str:
        return self.request.headers.get("Authorization", "").partition(" ")[2].strip()

    async def prepare(self, **_: object) -> None:
        try:
            # Timon's own tokens never reach Jupyter's check, which under a Hub would send them there.
            if self.bearer.startswith(PREFIX) and self.bearer != self.identity_provider.token:
                await self._identify_by_token()
            elif self.takes_jupyter_login:
                await self._identify_by_login()
            else:
                self.refuse(TimonError("forbidden", NO_TOKEN), 401)
        except TimonError as error:
            self.refuse(error)

    async def _identify_by_token(self) -> None:
        self.current_user = self._jupyter_current_user = None
        if (caller := (await self.host.daemon()).tokens.resolve(self.bearer)) is None:
            self.refuse(TimonError("forbidden", ENDED_TOKEN), 401)
        else:
            self.caller = caller

    async def _identify_by_login(self) -> None:
        await super().prepare(_redirect_to_login=False)
        if self.current_user is None or not self.check_origin():
            raise HTTPError(403)
        # Whoever reaches Timon can have an agent run code.
        if not await ensure_async(self.authorizer.is_authorized(self, self.current_user, "execute", "timon")):
            raise HTTPError(403)
        self.caller = Principal.user()

    def refuse(self, error: TimonError, status: int | None = None) -> None:
        self.set_status(status or HTTP_STATUS[error.code])
        raise Finish(error.as_json())

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        if status_code in (401, 403):
            error = TimonError("forbidden", "Sign in to Jupyter, or send its token or a Timon token.")
        elif status_code < 500:
            error = TimonError("invalid", f"The request was refused: {self._reason}.")
        else:
            error = TimonError(
                "unavailable", "Timon met an error of its own. The server's log has the details."
            )
        self.finish(error.as_json())
