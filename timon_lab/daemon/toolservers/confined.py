"""The HTTP transport of a server whose address a plugin chose."""

import httpx2

from timon_lab.daemon.outside.elsewhere import addresses_elsewhere
from timon_lab.model.errors import TimonError


class Confined(httpx2.AsyncHTTPTransport):
    """It checks each request, a sign-in's too, and takes no proxy, which would look the name up itself."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        try:
            addresses = await addresses_elsewhere(host)
        except (TimonError, OSError) as error:
            raise httpx2.ConnectError(str(error), request=request) from None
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
