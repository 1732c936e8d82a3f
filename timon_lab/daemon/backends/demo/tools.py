"""Calling one of Timon's MCP tools over HTTP. The MCP library would take longer to load than the call."""

import json
import threading
from concurrent.futures import Future

from .wire import Json, Stage

MCP_VERSION = "2025-06-18"


class Refused(Exception):
    """A tool said no."""


def _post(server: Json, tool: str, arguments: Json) -> Json:
    # Over a third of the demo's imports, and many turns call no tool.
    import urllib.request

    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": MCP_VERSION,
        **{header["name"]: header["value"] for header in server["headers"]},
    }
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    request = urllib.request.Request(server["url"], json.dumps(call).encode(), headers)
    # The daemon is on this machine, so a proxy must not be asked for it.
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        body = response.read().decode()
    events = [line.removeprefix("data:") for line in body.split("\n") if line.startswith("data:")]
    answer = json.loads(events[-1] if events else body)
    if "error" in answer:
        raise ValueError(answer["error"]["message"])
    return dict(answer["result"])


def call_tool(stage: Stage, server: str, tool: str, arguments: Json) -> str:
    """Shows the call in the chat, and returns what the tool said."""
    call_id = stage.begin_call(name=f"mcp__{server}__{tool}", title=tool, rawInput=arguments)
    pending: Future[Json] = Future()

    def call() -> None:
        try:
            pending.set_result(_post(stage.servers[server], tool, arguments))
        except (OSError, ValueError, KeyError) as error:
            pending.set_result({"isError": True, "content": [{"text": f"The call failed: {error}"}]})

    threading.Thread(target=call, daemon=True).start()
    result = stage.wait_for(pending)
    said = "\n".join(block.get("text", "") for block in result["content"])
    stage.end_call(call_id, said, failed=bool(result.get("isError")))
    return said


def use(stage: Stage, tool: str, /, **arguments: object) -> Json:
    """The tool's result. It waits for as long as a card does."""
    server = "timon_ask" if tool.startswith("ask_") else "timon"
    said = call_tool(stage, server, tool, arguments)
    while "same call again" in said.partition("{")[0]:
        said = call_tool(stage, server, tool, arguments)
    if said == "Done.":
        return {}
    if not said.startswith("{"):
        raise Refused(said.partition(": ")[2])
    first, _, rest = said.partition("\n")
    if rest.startswith("[cut"):
        raise Refused(f"The result of {tool} is too long for me.")
    return dict(json.loads(first))


def read(stage: Stage, tool: str, /, **arguments: object) -> Json:
    """For a tool that is not in the short list."""
    return use(stage, "tool_read", name=tool, arguments=arguments)


def list_tools(stage: Stage) -> list[Json]:
    """The functions of the cell that waits for this turn."""
    try:
        result = _post(stage.servers["timon"], "function_list", {})
        return list(json.loads(result["content"][0]["text"])["items"])
    except (OSError, ValueError, KeyError):
        return []
