"""An ACP agent that does what the message says. The message's last line is a JSON list of steps:

{"say": TEXT}  {"think": TEXT}  {"flood": N}  {"update": RAW_SESSION_UPDATE}  {"raw": STDOUT_LINE}
{"repeat": [N, STEP]}
{"unended": STDOUT_TEXT}       with no line end
{"permit": RAW_TOOL_CALL}      says "allowed" or "denied"
{"result": N}                  a tool call whose result has N characters
{"mcp": [SERVER, TOOL, ARGS]}  says the result; with "detach": true, goes on without waiting for it
{"mcp_result": [SERVER, TOOL, ARGS]}  says the whole result, as JSON
{"tools": SERVER}              says the names of its tools
{"shell": COMMAND}             says the output
{"report": "prompt" | "pid" | "environment" | "blocks"}
{"keep": PATH}                 writes the message to a file, where nothing masks it
{"hold": "cancel" | "forever" | FIFO_PATH}  waits for a cancel, ignores cancels, or waits for a writer
{"usage": [INPUT, OUTPUT]}  {"stop_reason": ACP_STOP_REASON}  {"exit": CODE}

{"pick": INDEX}                names one of the attempts that it was shown
{"integrate": RESULT}          has Timon merge its work, and closes the task if that gives a SHA

A task's body may hold a line {"script": {KEY: STEPS}}. The steps played are those of the first key among:
"reminder" or "restart" (on such a message), the agent's name, the stage and round ("code 2"), the stage.

Any other message is echoed. With --forgetful it cannot load a session; with --clingy it outlives its stdin;
with --same-id all its sessions have one ID; with --signed-out it asks for a sign-in.

It is started over a thousand times, so what few steps need is imported there.
"""

import json
import os
import queue
import re
import sys
import threading

writing = threading.Lock()
cancelled = threading.Event()
answers = queue.SimpleQueue()
servers = {}


def write(line):
    with writing:
        print(line, flush=True)


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}))


class Turn:
    def __init__(self, params):
        self.session, self.blocks = params["sessionId"], params["prompt"]
        self.text = "\n".join(block.get("text", "") for block in self.blocks)
        self.response = {}

    def play(self, request_id):
        for step in self.steps() or [{"say": f"Heard: {self.text.splitlines()[-1]}"}]:
            if cancelled.is_set():
                break
            name, value = next(iter(step.items()))
            if step.get("detach"):
                threading.Thread(target=call_tool, args=value, daemon=True).start()
            else:
                getattr(self, name)(value)
        send(
            id=request_id,
            result={"stopReason": "cancelled" if cancelled.is_set() else "end_turn", **self.response},
        )

    def steps(self):
        scripts = [line for line in self.text.splitlines() if line.startswith(('[{"', '{"script"'))]
        if not scripts or isinstance(script := json.loads(scripts[-1]), list):
            return scripts and script
        stage, number = re.findall(r"^Task \w+, (\w+), round (\d+):", self.text, re.MULTILINE)[-1]
        new = self.text.rpartition("The new message:")[2]
        keys = [
            *(["reminder"] if "Reminder: your turn ended" in new else []),
            *(["restart"] if "Timon was restarted" in new else []),
            *re.findall(r"You are (\S+), an agent", self.text),
            f"{stage} {number}",
            stage,
        ]
        return next((script["script"][key] for key in keys if key in script["script"]), None)

    def pick(self, index):
        attempt = re.findall(r"^## Attempt (\w+)", self.text, re.MULTILINE)[index]
        self.mcp(["timon", "task_pick", {"attempt_id": attempt, "reason": "It is the best."}])

    def integrate(self, result):
        self.say(merged := call_tool("timon", "task_merge", {}))
        if sha := merged.startswith("{") and json.loads(merged)["merge_sha"]:
            self.mcp(["timon", "task_close", {"result": result, "merge_sha": sha}])

    def update(self, update):
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def say(self, text, kind="agent_message_chunk"):
        self.update({"sessionUpdate": kind, "content": {"type": "text", "text": text}})

    def think(self, text):
        self.say(text, "agent_thought_chunk")

    def flood(self, count):
        for number in range(count):
            self.say(f"chunk {number:06} of text ")

    def repeat(self, given):
        [(name, value)] = given[1].items()
        for _ in range(given[0]):
            getattr(self, name)(value)

    def raw(self, line):
        write(line)

    def unended(self, text):
        print(text, end="", flush=True)

    def permit(self, call):
        call = {"toolCallId": os.urandom(16).hex(), "title": "A call", **call}
        self.update({"sessionUpdate": "tool_call", **call})
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
        params = {"sessionId": self.session, "toolCall": call, "options": options}
        send(id=call["toolCallId"], method="session/request_permission", params=params)
        allowed = answers.get()["result"]["outcome"].get("optionId") == "allow_once"
        status = "completed" if allowed else "failed"
        self.update({"sessionUpdate": "tool_call_update", "toolCallId": call["toolCallId"], "status": status})
        self.say("allowed" if allowed else "denied")

    def result(self, size):
        content = [{"type": "content", "content": {"type": "text", "text": "x" * (size - 3) + "END"}}]
        call = {
            "toolCallId": os.urandom(16).hex(),
            "title": "Read a lot",
            "kind": "read",
            "status": "completed",
        }
        self.update({"sessionUpdate": "tool_call", **call, "content": content})

    def mcp(self, call):
        self.say(call_tool(*call))

    def mcp_result(self, call):
        self.say(json.dumps(ask_server(call[0], "tools/call", {"name": call[1], "arguments": call[2]})))

    def tools(self, server):
        self.say(" ".join(tool["name"] for tool in ask_server(server, "tools/list", {})["tools"]) or "none")

    def shell(self, command):
        import subprocess

        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.say(done.stdout + done.stderr)

    def report(self, what):
        facts = {
            "prompt": self.text,
            "pid": os.getpid(),
            "environment": dict(os.environ),
            "blocks": self.blocks,
        }
        self.say(json.dumps(facts[what]))

    def keep(self, path):
        from pathlib import Path

        Path(path).write_text(self.text)

    def hold(self, until):
        if until in ("cancel", "forever"):
            (cancelled if until == "cancel" else threading.Event()).wait()
        else:
            from pathlib import Path

            Path(until).read_bytes()

    def usage(self, tokens):
        self.response["usage"] = {
            "inputTokens": tokens[0],
            "outputTokens": tokens[1],
            "totalTokens": sum(tokens),
        }

    def stop_reason(self, reason):
        self.response["stopReason"] = reason

    def exit(self, code):
        print("The puppet gives up.", file=sys.stderr, flush=True)
        os._exit(code)


def post(url, body, headers):
    """The lines of the reply. Importing urllib would double what the puppet costs, so it is for proxies."""
    if not url.startswith("http://127.0.0.1:") or "http_proxy" in map(str.lower, os.environ):
        import urllib.request

        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as reply:
            yield from reply
        return
    import _socket

    host, _, path = url.removeprefix("http://").partition("/")
    headers = {"Host": host, "Content-Length": len(body), **headers}
    # HTTP/1.0, so that the reply is not chunked.
    head = [f"POST /{path} HTTP/1.0", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    connection = _socket.socket()
    connection.connect((b"127.0.0.1", int(host.partition(":")[2])))
    connection.sendall("\r\n".join(head).encode() + body)
    with os.fdopen(connection.detach(), "rb") as reply:
        status = reply.readline()
        assert status.split()[1] == b"200", status
        yield from reply


def ask_server(server, method, params):
    headers = {header["name"]: header["value"] for header in servers[server]["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    reply = post(servers[server]["url"], json.dumps(body).encode(), headers)
    data = next(line for line in reply if line.startswith(b"data:"))
    return json.loads(data[5:])["result"]


def call_tool(server, tool, arguments):
    return ask_server(server, "tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"]


def main():
    for line in sys.stdin:
        message = json.loads(line)
        method, params = message.get("method"), message.get("params", {})
        servers.update({server["name"]: server for server in params.get("mcpServers", [])})
        if method is None:
            answers.put(message)
        elif method == "initialize":
            abilities = {
                "loadSession": True,
                "mcpCapabilities": {"http": True},
                "promptCapabilities": {"image": True},
            }
            send(id=message["id"], result={"protocolVersion": 1, "agentCapabilities": abilities})
        elif method == "session/new" and "--signed-out" in sys.argv:
            send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
        elif method == "session/new":
            send(
                id=message["id"],
                result={"sessionId": "only" if "--same-id" in sys.argv else os.urandom(16).hex()},
            )
        elif method == "session/load" and "--forgetful" not in sys.argv:
            send(id=message["id"], result={})
        elif method == "session/prompt":
            cancelled.clear()
            threading.Thread(target=Turn(params).play, args=[message["id"]], daemon=True).start()
        elif method == "session/cancel":
            cancelled.set()
        elif "id" in message:
            send(id=message["id"], error={"code": -32002, "message": "Not found"})
    if "--clingy" in sys.argv:
        threading.Event().wait()


if __name__ == "__main__":
    main()
