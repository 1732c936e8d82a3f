"""One conversation with one server. Importing this loads the MCP SDK, which is slow."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import Any, TypeVar

import httpx2
from mcp import Client
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import Implementation, ToolListChangedNotification

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.wording import one_line
from timon_lab.home import Home
from timon_lab.model.version import __version__

from .oauth import SignIns
from .targets import HungUp, SessionLost, Target, Unreachable
from .transports import Complaints, to_process, to_url

Json = dict[str, Any]
T = TypeVar("T")
START_SECONDS = 180
"""Enough for `npx` or `uvx` to fetch a server first."""
MOST_TOOLS = 1000
log = logging.getLogger(__name__)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class Connection:
    def __init__(self, home: Home, target: Target, sign_ins: SignIns) -> None:
        self.target = target
        self._home, self._sign_ins, self._label = home, sign_ins, f"server-{new_id()}"
        self._client: Client | None = None
        self._tools: list[Json] | None = None
        self._failure: BaseException | None = None
        self._complaints = Complaints(self._masked)
        self._refusals: list[int] = []
        self._asking = 0
        self._settled = asyncio.Event()
        self._ending = self._hung_up = False
        # The SDK's contexts must be entered and left by one task.
        self._life = asyncio.create_task(self._live())

    @property
    def usable(self) -> bool:
        return not self._ending

    @property
    def lost(self) -> bool:
        """Whether it worked, and then the server went away."""
        return self._client is not None and self._ending and not self._hung_up

    async def tools(self, fresh: bool) -> list[Json]:
        client = await self._ready()
        if fresh or self._tools is None:
            try:
                self._tools = await self._ask(self._list(client))
            except MCPError as error:
                raise self._explained(error) from None
        return self._tools

    async def call(self, tool: str, arguments: Json) -> Json:
        client = await self._ready()
        try:
            result = await self._ask(client.call_tool(tool, arguments))
        except MCPError as error:
            return {"content": [{"type": "text", "text": self._masked(error.message)}], "isError": True}
        content = result.model_dump(
            mode="json",
            by_alias=True,
            exclude_none=True,
            include={"content", "structured_content", "is_error"},
        )
        return self._masked(content)

    async def close(self) -> None:
        self._hung_up |= not self._ending
        await self._end()

    def _masked(self, output: T) -> T:
        return masker.plus(self.target.to_mask_in_output).within(output)

    async def _end(self) -> None:
        # Only once: a second cancellation would cut the SDK's ending of the process short.
        if not self._ending:
            self._ending = True
            asyncio.get_running_loop().call_soon(self._life.cancel)
        await asyncio.wait([self._life])

    async def _ready(self) -> Client:
        await self._settled.wait()
        if self._client is None or self._ending:
            raise self._explained(self._failure)
        return self._client

    async def _list(self, client: Client) -> list[Json]:
        tools: dict[str, Json] = {}
        cursor = None
        for _ in range(MOST_TOOLS if client.server_capabilities.tools else 0):
            page = await client.list_tools(cursor=cursor)
            tools |= {
                each.name: each.model_dump(mode="json", by_alias=True, exclude_none=True)
                for each in page.tools
            }
            if len(tools) > MOST_TOOLS:
                raise Unreachable(f"It lists over {MOST_TOOLS:,} tools. Start it with fewer.")
            if not (cursor := page.next_cursor):
                break
        masked = self._masked(list(tools.values()))
        return [tool | {"name": name} for name, tool in zip(tools, masked, strict=True)]

    async def _ask(self, request: Awaitable[T]) -> T:
        """Raises `MCPError` only for the server's own answer."""
        self._refusals.clear()
        self._asking += 1
        try:
            return await request
        except Unreachable:
            raise
        except Exception as error:
            # The TypeScript SDK's examples answer 400 to a session that they do not know.
            rejected = self._refusals == [400] and self._asking == 1
            forgotten = rejected or isinstance(error, SessionNotFoundError)
            if forgotten or isinstance(error, ConnectionClosedError):
                await self._end()
            elif isinstance(error, MCPError) and not self._refusals:
                raise
            explained = self._explained(error)
            raise (SessionLost(explained.message) if forgotten else explained) from None
        finally:
            self._asking -= 1

    async def _live(self) -> None:
        target = self.target
        # The process keeps its values, even if the vault lets go of them.
        masker.hide(self._label, target.to_mask)
        try:
            if target.transport == "stdio":
                transport = to_process(self._home, self._label, target, self._complaints)
            else:
                transport = to_url(
                    target, self._sign_ins.auth(target) if target.signs_in else None, self._refusals
                )
            client = Client(
                transport,
                client_info=Implementation(name="timon-lab", version=__version__),
                message_handler=self._hear,
                validate_tool_results=False,
                cache=None,
            )
            async with asyncio.timeout(START_SECONDS) as limit, client:
                limit.reschedule(None)
                self._client = client
                self._settled.set()
                await asyncio.Event().wait()
        except Exception as error:
            log.debug("An MCP server's connection ended", exc_info=True)
            self._failure = self._explained(_first(error))
        finally:
            self._ending = True
            self._settled.set()
            masker.hide(self._label, ())

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._tools = None

    def _explained(self, error: BaseException | None) -> Unreachable:
        if isinstance(error, Unreachable):
            return error
        if self._hung_up:
            return HungUp("Timon closed the connection.")
        if isinstance(error, AuthorizationRequiredError):
            self._sign_ins.challenged(self.target, error)
            return Unreachable("It asks for a sign-in, or for a key in its headers.", "needs_sign_in")
        said = f"\nIt said: {self._complaints}" if str(self._complaints) else ""
        return Unreachable(self._masked(self._cause(error)) + said)

    def _cause(self, error: BaseException | None) -> str:
        match error:
            case None:
                return "The connection was closed."
            case FileNotFoundError() | PermissionError() if self.target.command:
                return (
                    f"The daemon cannot run {self.target.command[0]}. Install it, or give its absolute path."
                )
            case TimeoutError():
                return f"It did not answer within {START_SECONDS} seconds."
            case ConnectionClosedError(__cause__=httpx2.RequestError() as cause) | (
                httpx2.RequestError() as cause
            ):
                return f"It cannot be reached: {str(cause) or type(cause).__name__}. Check the URL."
            case ConnectionClosedError():
                return "Its process ended." if self.target.command else "It closed the connection."
        if self._refusals and not isinstance(error, OAuthError):
            status = self._refusals[-1]
            fix = "its headers" if status in (401, 403) else "the URL, and whether it is an older SSE server"
            return f"It answered with HTTP {status}. Check {fix}."
        return one_line(self._masked(str(error)) or type(error).__name__, 400)
