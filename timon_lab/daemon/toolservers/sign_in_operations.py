"""Signing in to a server in the browser."""

from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import McpServer, SignIn

from .catalogue import Session
from .definitions import require_url
from .registry import ToolServers
from .targets import Target

MOST_UNDER_WAY = 100


def base_url_seen_from(page: str | None, own: str) -> str:
    """Behind a proxy or a tunnel, the browser knows Jupyter by another host than the daemon does."""
    base_path = urlsplit(own).path
    if page is None:
        return own
    require_url(page.partition("?")[0])
    seen = urlsplit(page)
    return f"{seen.scheme}://{seen.netloc}{base_path}" if seen.path.startswith(base_path) else own


class SignInOperations:
    def __init__(self, servers: ToolServers, url: Callable[[], str]) -> None:
        self._servers, self._url = servers, url
        self._under_way: dict[str, Target] = {}

    @operation("server.sign_in", right="agents:privileged-config", writes=True)
    async def sign_in(self, caller: Principal, name: str, *, page: str | None = None) -> SignIn:
        """Start an OAuth sign-in, and give the address to open in a browser.

        The browser comes back to this Jupyter server. If it knows the server by another host, give the
        address of any of its pages as `page`. Every agent that has the server then acts under this sign-in.
        """
        server = self._servers.catalogue.named(name)
        target = self._servers.relay.target(server, None)
        if not target.signs_in:
            why = (
                "has an Authorization header. Remove that to sign in"
                if target.url
                else "has no URL to sign in to"
            )
            raise TimonError("invalid", f"{server.name} {why}.")
        sign_ins = await self._servers.relay.sign_ins()
        url, state = await sign_ins.start(target, caller.account, base_url_seen_from(page, self._url()))
        self._under_way = dict([*self._under_way.items(), (state, target)][-MOST_UNDER_WAY:])
        return SignIn(url=url)

    @operation("server.finish_sign_in", right="agents:privileged-config", writes=True)
    async def finish_sign_in(self, caller: Principal, address: str) -> McpServer:
        """Finish a sign-in with the address that the browser was sent back to, if it could not open it."""
        state = parse_qs(address.strip().partition("?")[2]).get("state", [""])[0]
        target = self._under_way.get(state)
        server = target and self._servers.catalogue.by_id.get(target.server_id)
        if not target or not server or self._servers.relay.target(server, None) != target:
            raise TimonError(
                "not_found", "This sign-in is unknown, or its server has changed since. Start it again."
            )
        await (await self._servers.relay.sign_ins()).finish(target, caller.account, address.strip())
        await self._servers.relay.check(server, None)
        self._servers.catalogue.announce()
        return self._servers.shown(server)

    @operation("server.sign_out", right="agents:privileged-config", writes=True)
    async def sign_out(self, caller: Principal, name: str) -> None:
        """Forget a server's OAuth tokens, and ask their issuer to revoke them."""
        catalogue, relay = self._servers.catalogue, self._servers.relay
        server = catalogue.named(name)
        if server.session.tokens:
            with suppress(TimonError):
                await (await relay.sign_ins()).revoke(relay.target(server, None))
            await catalogue.keep_session(server, Session())
            catalogue.set_state(server, "needs_sign_in", "You signed out.")
