"""The MCP SDK's side of a request. Stateless, so one caller can never pick up another's session."""

from typing import Any

from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import CallToolRequestParams, CallToolResult, ImageContent, ListToolsResult, TextContent, Tool
from starlette.types import Receive, Scope, Send

from timon_lab.daemon.core.dispatch import Dispatcher
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.process import TOOL_SERVERS
from timon_lab.model.errors import TimonError
from timon_lab.model.tools import Picture
from timon_lab.model.version import __version__

from .toolbox import Toolbox


def _block(content: str | Picture) -> TextContent | ImageContent:
    if isinstance(content, str):
        return TextContent(text=content)
    return ImageContent(data=content.data, mime_type=content.media_type)


def _refusal(error: TimonError) -> CallToolResult:
    """As a result, not a protocol error, so that the model reads it."""
    return CallToolResult(content=[TextContent(text=f"{error.code}: {error.message}")], is_error=True)


def _own_tools(dispatcher: Dispatcher, caller: Principal, name: str) -> Server[Any]:
    toolbox = Toolbox(dispatcher, caller, name)

    async def list_tools(context: Any, params: Any) -> ListToolsResult:
        return ListToolsResult(tools=[Tool.model_validate(tool) for tool in await toolbox.listed()])

    async def call_tool(context: Any, params: CallToolRequestParams) -> CallToolResult:
        try:
            content = await toolbox.call(params.name, params.arguments or {})
            return CallToolResult(content=[_block(each) for each in content])
        except TimonError as error:
            return _refusal(error)

    return Server(name, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


def _relayed_tools(dispatcher: Dispatcher, caller: Principal, name: str) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> ListToolsResult:
        try:
            offered = await dispatcher.dispatch(caller, "server.relay.list", {"server": name})
        except TimonError:
            # Some CLIs do not start if a server answers with an error.
            return ListToolsResult(tools=[])
        return ListToolsResult(tools=[Tool.model_validate(tool) for tool in offered.tools])

    async def call_tool(context: Any, params: CallToolRequestParams) -> CallToolResult:
        call = {"server": name, "tool": params.name, "arguments": params.arguments}
        try:
            relayed = await dispatcher.dispatch(caller, "server.relay.call", call)
        except TimonError as error:
            return _refusal(error)
        return CallToolResult.model_validate(relayed.result)

    return Server(name, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_request(
    dispatcher: Dispatcher, caller: Principal, name: str, scope: Scope, receive: Receive, send: Send
) -> None:
    server = (_own_tools if name in TOOL_SERVERS else _relayed_tools)(dispatcher, caller, name)
    manager = StreamableHTTPSessionManager(server, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
