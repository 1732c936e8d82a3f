"""Opening the wire to a server. Importing this loads the MCP SDK, which is slow."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from timon_lab.daemon.backends.npm import with_node
from timon_lab.daemon.core.masking import Mask
from timon_lab.daemon.core.processes import agent_environment, end_processes
from timon_lab.daemon.outside.addresses import IpAddress
from timon_lab.daemon.outside.elsewhere import addresses_elsewhere
from timon_lab.daemon.outside.pinned import Pinned
from timon_lab.home import Home
from timon_lab.model.errors import TimonError
from timon_lab.web import is_local

from .targets import Target, Unreachable

LONGEST_MESSAGE = 32_000_000
KEPT_BYTES, SHOWN_CHARACTERS = 64_000, 800
# What a program needs to find its files, its screen and the network. The user's keys are not among them.
INHERITED = (
    *("HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("REQUESTS_CA_BUNDLE", "DOCKER_HOST", "NPM_CONFIG_REGISTRY"),
)


class Complaints:
    """The end of what a process wrote to stderr, which often says why it stopped."""

    def __init__(self, mask: Mask) -> None:
        self._kept, self._mask = b"", mask

    def __str__(self) -> str:
        return self._mask(self._kept.decode(errors="replace")).strip()[-SHOWN_CHARACTERS:]

    @contextmanager
    def listening(self) -> Iterator[TextIO]:
        ours, theirs = os.pipe()
        os.set_blocking(ours, False)

        def read() -> None:
            with suppress(BlockingIOError):
                self._kept = (self._kept + os.read(ours, KEPT_BYTES))[-KEPT_BYTES:]

        asyncio.get_running_loop().add_reader(ours, read)
        with os.fdopen(theirs, "w") as stderr:
            try:
                yield stderr
            finally:
                asyncio.get_running_loop().remove_reader(ours)
                read()
                os.close(ours)


def _prepare_folder(target: Target) -> None:
    target.own_folder.mkdir(parents=True, exist_ok=True)
    if not Path(target.cwd).is_dir():
        raise Unreachable(f"Its folder, {target.cwd}, does not exist. Create it, or choose another.")


@asynccontextmanager
async def to_process(home: Home, label: str, target: Target, complaints: Complaints) -> AsyncIterator[Any]:
    await asyncio.to_thread(_prepare_folder, target)
    inherited = {name: value for name, value in os.environ.items() if name.upper() in INHERITED}
    program, *arguments = target.command
    environment = with_node(agent_environment(home, label, inherited)) | target.env
    parameters = StdioServerParameters(command=program, args=arguments, env=environment, cwd=target.cwd)
    try:
        with complaints.listening() as stderr:
            async with stdio_client(parameters, stderr) as streams:
                yield streams
    finally:
        # A server that left by itself may have left a browser behind.
        await end_processes(home, label)


async def _elsewhere(host: str) -> list[IpAddress]:
    """For a server whose address a plugin chose, and for its sign-in. A refusal reads as its being down."""
    try:
        return await addresses_elsewhere(host)
    except (TimonError, OSError) as error:
        raise httpx2.ConnectError(str(error)) from None


def http_client(target: Target, **options: Any) -> httpx2.AsyncClient:
    if target.confined:
        options["transport"] = Pinned(_elsewhere, trust_env=True)
    # A tool may take as long as it likes.
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(30, read=None), trust_env=not is_local(target.url), **options
    )


@asynccontextmanager
async def to_url(target: Target, auth: httpx2.Auth | None, refusals: list[int]) -> AsyncIterator[Any]:
    """The SDK follows a redirect only within the URL's origin, so the headers reach no other host."""

    async def note(response: httpx2.Response) -> None:
        if response.is_error and response.request.method == ("GET" if target.transport == "sse" else "POST"):
            refusals.append(response.status_code)

    # Making a client reads the certificates from disk.
    client = await asyncio.to_thread(
        partial(http_client, target, headers=target.headers, auth=auth, event_hooks={"response": [note]})
    )
    if target.transport == "sse":

        def ours(headers: object = None, timeout: object = None, auth: object = None) -> httpx2.AsyncClient:
            return client

        async with sse_client(
            target.url, httpx_client_factory=ours, max_sse_event_size=LONGEST_MESSAGE
        ) as streams:
            yield streams
    else:
        async with (
            client,
            streamable_http_client(
                target.url,
                http_client=client,
                max_sse_event_size=LONGEST_MESSAGE,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams
