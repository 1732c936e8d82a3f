"""Stands before JupyterHub's login, on every route of the server."""

from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.auth.identity import IdentityProvider, User
from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from timon_lab.daemon.core.token_text import PREFIX
from timon_lab.hub import Hub


def _tokens_in(request: HTTPServerRequest) -> list[str]:
    in_query = [each.decode("latin-1") for each in request.arguments.get("token", [])]
    return [*request.headers.get("Authorization", "").split()[1:], *(each.strip() for each in in_query)]


def guard_login(provider: IdentityProvider, hub: Hub, base_url: str) -> None:
    """The Hub's login sends it any token that it meets, also one of Timon's at a mistyped address."""
    ask_the_hub: Any = provider.get_user

    async def get_user(handler: RequestHandler) -> User | None:
        request = handler.request
        if any(each.startswith(PREFIX) and each != provider.token for each in _tokens_in(request)):
            return None
        user: User | None = await ensure_async(ask_the_hub(handler))
        # A call from inside the server does not pass the proxy.
        if user is not None and "X-Forwarded-For" in request.headers:
            hub.visited_url = f"{_scheme_of(request)}://{request.host}{base_url}"
        return user

    provider.get_user = get_user  # type: ignore[method-assign]


def _scheme_of(request: HTTPServerRequest) -> str:
    """Each proxy on the way adds its own, and the first is the visitor's."""
    first = request.headers.get("X-Forwarded-Proto", request.protocol).partition(",")[0].strip()
    return "https" if first in ("https", "wss") else "http"
