"""`<base_url>timon/hooks/<slug>`: the one route that takes no login. Its trigger authenticates the sender."""

from dataclasses import asdict

from jupyter_server.auth.decorator import allow_unauthenticated
from tornado.web import Finish, stream_request_body

from timon_lab.daemon.core.background import uninterrupted
from timon_lab.model.errors import TimonError

from .callers import Refusal
from .passing import PassingHandler
from .relay import Call, Via, deliver

BODY_BYTES = 1_000_000
DRAINED_BYTES = 30_000_000
"""Up to here a body is read and dropped, since a sender that is cut off never sees the reason."""
RELAYED = ("content-type", "origin", "idempotency-key", "timon-chain", "webhook-", "x-hub-", "x-github-")
TOO_LARGE = TimonError("quota", f"A delivery has {BODY_BYTES:,} bytes at most. Send a link to the rest.")


@stream_request_body
class HookHandler(PassingHandler):
    def check_xsrf_cookie(self) -> None:
        """No cookie counts here."""

    async def prepare(self, **_: object) -> None:
        self.current_user = self._jupyter_current_user = None
        self._body, self._size = bytearray(), 0
        length = self.request.headers.get("Content-Length", "")
        if length.isdecimal() and (len(length) > 12 or int(length) > DRAINED_BYTES):
            self.refuse(Refusal(TOO_LARGE, 413))
        self.request.connection.set_max_body_size(DRAINED_BYTES)  # type: ignore[union-attr]

    def data_received(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size <= BODY_BYTES:
            self._body += chunk

    @allow_unauthenticated
    async def post(self, slug: str) -> None:
        headers, body = (
            {name.lower(): value for name, value in self.request.headers.items()},
            bytes(self._body),
        )
        try:
            if self._size > BODY_BYTES:
                raise Refusal(TOO_LARGE, 413)
            relayed = {name: value for name, value in headers.items() if name.startswith(RELAYED)}
            # Never with the home's token: the sender is a stranger to the owner too.
            call = Call(
                f"timon/hooks/{slug}", body, Via(self.host.root_dir), self.bearer or "none", headers=relayed
            )
            with self.host.serving():
                if (
                    daemon := await self.while_connected(deliver(call, self.locate, self._pass_back))
                ) is None:
                    raise Finish
                receipt = await uninterrupted(daemon.automations.inbound.receive(slug, headers, body))
        except TimonError as error:
            self.refuse(Refusal(error, 401) if error.code == "forbidden" else error)
        self.set_status(202 if receipt.status == "accepted" else 200)
        self.finish(asdict(receipt))
