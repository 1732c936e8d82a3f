"""An HTTP transport that connects only to checked addresses. Importing this loads httpx2, which is slow."""

from collections.abc import Awaitable, Callable

import httpx2

from .addresses import IpAddress


class Pinned(httpx2.AsyncHTTPTransport):
    """It asks for each request's addresses, and takes no proxy, which would look the name up itself."""

    def __init__(self, checked: Callable[[str], Awaitable[list[IpAddress]]], *, trust_env: bool) -> None:
        super().__init__(trust_env=trust_env)
        self._checked = checked

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        addresses = await self._checked(host)
        while True:
            # By address, so that a second look-up cannot give one that was not checked.
            pinned = httpx2.Request(
                request.method,
                request.url.copy_with(host=str(addresses.pop(0))),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host},
            )
            try:
                return await super().handle_async_request(pinned)
            except httpx2.ConnectError:
                if not addresses:
                    raise
