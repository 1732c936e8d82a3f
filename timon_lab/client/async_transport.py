import asyncio
from typing import Any

import httpx2

from timon_lab.web import trusted_roots

from .transport import CutOff, NotSent, Request, Response, Route, tries


async def _send(request: Request) -> Response | NotSent | CutOff:
    try:
        # A client per call, so that there is nothing to close and any event loop can use it.
        async with httpx2.AsyncClient(timeout=None, trust_env=False, verify=trusted_roots()) as client:
            response = await client.post(request.url, content=request.body, headers=request.headers)
    except httpx2.ConnectError as error:
        return NotSent(error)
    except httpx2.TransportError as error:
        return CutOff(error)
    return Response(response.status_code, response.content)


async def _send_wakefully(request: Request) -> Response | NotSent | CutOff:
    """A kernel acts on an interrupt only when its event loop wakes, and a long wait would let it sleep."""
    sending = asyncio.ensure_future(_send(request))
    try:
        while not sending.done():
            await asyncio.wait([sending], timeout=0.25)
        return sending.result()
    finally:
        sending.cancel()


async def call(route: Route, operation: str, arguments: dict[str, Any]) -> bytes:
    attempts, body = tries(), None
    while body is None:
        pause, last = next(attempts)
        await asyncio.sleep(pause)
        if not route.found:
            await asyncio.to_thread(route.endpoint)
        body = route.result(operation, await _send_wakefully(route.request(operation, arguments)), last)
    return body
