"""Finds out who is calling. Every Timon route is built on this, so none answers a stranger."""

import json
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import JupyterHandler
from tornado.web import Finish, HTTPError

from timon_lab.daemon.core.principals import LOCAL_ACCOUNT, Principal
from timon_lab.daemon.core.token_text import PREFIX
from timon_lab.daemon.core.visitors import Visitor, account_of
from timon_lab.home import Address
from timon_lab.model.errors import HTTP_STATUS, TimonError

from .hosting import DaemonHost
from .logins import origin_of, visitor_of
from .relay import NOT_THE_OWNER, RELAY_HEADER, Call, Via, deliver

if TYPE_CHECKING:
    import httpx2

    from timon_lab.daemon.wiring import Daemon

NO_TOKEN = "This route needs a Timon token. `timon mcp token` makes one."
ENDED_TOKEN = "This Timon token is not valid. It may have ended with its process, or been revoked."


class Refusal(TimonError):
    """An error whose HTTP status is not that of its code."""

    def __init__(self, error: TimonError, status: int) -> None:
        super().__init__(error.code, error.message)
        self.status = status


async def _read_into(answers: list[bytes], response: "httpx2.Response") -> None:
    body = await response.aread()
    if response.status_code == 200:
        answers.append(body)
        return
    try:
        error = TimonError(**json.loads(body)["error"])
    except (ValueError, KeyError, TypeError):
        said = f"The server that owns the Timon home answered {response.status_code}. See its log."
        raise TimonError("unavailable", said) from None
    raise Refusal(error, response.status_code)


def _signed_in(daemon: "Daemon", account: str, visitor: Visitor | None) -> Principal:
    return daemon.accounts.visit(visitor) if visitor else daemon.accounts.principal(account)


class TimonHandler(JupyterHandler):
    takes_jupyter_login = True
    _account: str | None = None
    """Of a Jupyter login, or of a visitor's kernel. None for a caller with a Timon token."""
    _visitor: Visitor | None = None
    """What the Hub said of the login when this request came."""
    surface: str | None = None

    def initialize(self, host: DaemonHost) -> None:
        self.host = host

    @property
    def bearer(self) -> str:
        return self.request.headers.get("Authorization", "").partition(" ")[2].strip()

    async def prepare(self, **_: object) -> None:
        try:
            # Timon's own tokens never reach Jupyter's check, which under a Hub would send them there.
            if account := self.settings["timon_shells"].account_of(self.bearer):
                self.current_user = self._jupyter_current_user = None
                self._account = account
            elif self.bearer.startswith(PREFIX) and self.bearer != self.identity_provider.token:
                await self._check_token()
            elif self.takes_jupyter_login:
                await self._check_login()
            else:
                raise Refusal(TimonError("forbidden", NO_TOKEN), 401)
        except TimonError as error:
            self.refuse(error)

    async def _check_token(self) -> None:
        self.current_user = self._jupyter_current_user = None

        async def heed(response: "httpx2.Response") -> None:
            # The token is good even if its agent is denied this operation.
            if response.status_code != 403:
                await _read_into([], response)

        if daemon := await deliver(self._call_of("whoami", {}), self.locate, heed):
            self.caller(daemon)

    async def _check_login(self) -> None:
        await super().prepare(_redirect_to_login=False)
        if self.current_user is None or not self.check_origin():
            raise HTTPError(403)
        # Whoever reaches Timon can have an agent run code.
        if not await ensure_async(self.authorizer.is_authorized(self, self.current_user, "execute", "timon")):
            raise HTTPError(403)
        self._visitor = visitor_of(self.current_user)
        self._account = account_of(self._visitor.name) if self._visitor else LOCAL_ACCOUNT

    def caller(self, daemon: "Daemon") -> Principal:
        """Asked anew for each call, so that it has the rights of that moment."""
        origin = origin_of(self.request, self.surface)
        if self._account is not None:
            return replace(_signed_in(daemon, self._account, self._visitor), origin=origin)
        if (caller := daemon.tokens.resolve(self.bearer)) is None:
            raise Refusal(TimonError("forbidden", ENDED_TOKEN), 401)
        if RELAY_HEADER not in self.request.headers:
            return replace(caller, origin=replace(origin, token_id=caller.origin.token_id))
        via = Via.decode(self.request.headers[RELAY_HEADER])
        if via.account is not None:
            if not daemon.tokens.vouches(self.bearer):
                raise TimonError("forbidden", f"This token speaks only for itself. Leave out {RELAY_HEADER}.")
            caller = _signed_in(daemon, via.account, via.visitor)
        if via.origin and (via.account is not None or daemon.tokens.vouches(via.voucher or "")):
            origin = via.origin
        return replace(caller, root_dir=via.root_dir, origin=replace(origin, token_id=caller.origin.token_id))

    async def locate(self) -> "Daemon | Address | None":
        owner = await self.host.locate()
        if isinstance(owner, Address) and RELAY_HEADER in self.request.headers:
            # One hop at most, or an address left by a crash could send a call round in circles.
            raise Refusal(TimonError("unavailable", "This server does not own the home."), NOT_THE_OWNER)
        return owner

    def call(self, path: str, body: bytes, **details: Any) -> Call:
        """A call for the owner, in this caller's name."""
        token = self.bearer if self._account is None else None
        via = Via(self.host.root_dir, self._account, self._visitor, origin_of(self.request, self.surface))
        return Call(path, body, via, token, **details)

    def _call_of(self, operation: str, arguments: dict[str, Any]) -> Call:
        path = f"timon/api/{operation.replace('.', '/')}"
        return self.call(path, json.dumps(arguments).encode(), operation=operation)

    async def ask(self, operation: str, arguments: dict[str, Any]) -> bytes:
        """The result of an operation as JSON, wherever the daemon is."""
        answers: list[bytes] = []
        call = self._call_of(operation, arguments)
        if (daemon := await deliver(call, self.locate, partial(_read_into, answers))) is None:
            return answers[0]
        result = await daemon.dispatcher.dispatch(self.caller(daemon), operation, arguments)
        return daemon.dispatcher.find(operation).result.dump_json(result)

    def refuse(self, error: TimonError) -> NoReturn:
        self.set_status(error.status if isinstance(error, Refusal) else HTTP_STATUS[error.code])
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
