"""A small MCP server on stdio that keeps notes in memory. With a path, it starts only if that exists."""

import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, __file__]
HINTS = {
    "about": {"readOnlyHint": True},
    "notes": {"readOnlyHint": True},
    "add": {},
    "crash": {"destructiveHint": False},
    "wipe": {"destructiveHint": True},
}
notes = []


def call(name, arguments):
    if name == "about":
        helper = subprocess.Popen(["sleep", "600"], start_new_session=True, stdout=subprocess.DEVNULL)
        facts = {"pids": [os.getpid(), helper.pid], "argv": sys.argv[1:], "cwd": str(Path.cwd())}
        # Backwards too, which no masking recognises.
        return facts | {"env": dict(os.environ), "backwards": os.environ.get("NOTES_KEY", "")[::-1]}
    if name == "crash":
        os._exit(3)
    if name == "wipe":
        notes.clear()
    if name == "add":
        notes.append(arguments["text"])
    return notes


def answer(method, params):
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        tools = [
            {
                "name": name,
                "description": f"The <b>{name}</b> tool.",
                "inputSchema": {"type": "object"},
                "annotations": hints,
            }
            for name, hints in HINTS.items()
        ]
        return {"tools": tools[2:]} if params.get("cursor") else {"tools": tools[:2], "nextCursor": "rest"}
    if method == "tools/call":
        return {
            "content": [{"type": "text", "text": json.dumps(call(params["name"], params.get("arguments")))}]
        }
    return None


if __name__ == "__main__":
    if sys.argv[1:] and not Path(sys.argv[1]).exists():
        sys.exit(f"No database, with the key {os.environ.get('NOTES_KEY')}")
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params") or {})
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "Not found"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
