"""A scripted model on loopback, for the real agent CLIs to talk to.

    with ModelServer() as model:
        model.script(Call("Bash", {"command": "ls"}), Say("Two files."))

It is also a gateway's endpoint: `lab.backends.add_gateway("local", model.url)`.
Each request of the conversation takes the next step. Side requests, such as for a title, take none.
"""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .model_server_formats import FORMATS, HOLD, TOKENS, Reply, Tool, offered_tools

__all__ = ["TOKENS", "Call", "Fail", "Gate", "ModelServer", "Say"]

MODELS = ("small", "large")
TITLE_REQUEST = "generate a very short title"


class Gate:
    """Holds a stream open until the test releases it."""

    def __init__(self) -> None:
        self.reached = threading.Event()
        self.released = threading.Event()

    def release(self) -> None:
        self.released.set()


@dataclass
class Say:
    """Streams `text` word by word. With a gate, waits there and then streams `then`."""

    text: str
    gate: Gate | None = None
    then: str = ""
    thought: str = ""


@dataclass
class Call:
    """Calls the offered tool whose name is `tool`, or ends with it after a separator."""

    tool: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    even_if_not_offered: bool = False


@dataclass
class Fail:
    """Answers with an HTTP error, also when the CLI tries again, until the next `script`."""

    status: int
    message: str = "scripted failure"


Step = Say | Call | Fail


@dataclass
class ModelRequest:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tools(self) -> list[Tool]:
        return offered_tools(self.body)

    @property
    def from_gateway(self) -> bool:
        return self.headers.get("user-agent", "").startswith("python-httpx")

    @property
    def from_reader(self) -> bool:
        return "You read one file for another agent" in self.text

    def tool(self, name: str) -> Tool | None:
        exact = [tool for tool in self.tools if tool.name == name]
        prefixed = [tool for tool in self.tools if tool.name.endswith((f"_{name}", f"-{name}"))]
        return next(iter(exact + prefixed), None)


class ModelServer(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[ModelRequest] = []
        """The conversation's requests since the last `script`."""
        self._steps: deque[Step] = deque()
        self._gates: list[Gate] = []
        self._lock = threading.Lock()

    def __enter__(self) -> "ModelServer":
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.script()
        self.shutdown()
        self.server_close()

    def script(self, *steps: Step) -> None:
        """Replaces what is left of the last script, and releases its gates."""
        with self._lock:
            for gate in self._gates:
                gate.release()
            self._gates = [step.gate for step in steps if isinstance(step, Say) and step.gate]
            self._steps = deque(steps)
            self.requests = []

    def step_for(self, request: ModelRequest) -> Step:
        if (
            not (request.tools or request.from_gateway or request.from_reader)
            or TITLE_REQUEST in request.text
        ):
            return Say("A title")
        with self._lock:
            self.requests.append(request)
            if not self._steps:
                return Say("The script has ended.")
            return self._steps[0] if isinstance(self._steps[0], Fail) else self._steps.popleft()


def _reply(step: Say | Call, request: ModelRequest) -> Reply:
    model = request.body.get("model", "scripted")
    if isinstance(step, Say):
        held = [HOLD] if step.gate else []
        return Reply(model, [*_words(step.text), *held, *_words(step.then)], step.thought)
    tool = request.tool(step.tool) or (Tool(step.tool) if step.even_if_not_offered else None)
    if tool is None:
        return Reply(model, [f"The tool {step.tool} was not offered."])
    return Reply(model, [], tool=tool, arguments=step.arguments)


def _words(text: str) -> list[str]:
    *spaced, last = text.split(" ")
    return [word + " " for word in spaced] + ([last] if last else [])


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_GET(self) -> None:
        if self.path == "/v1/models" and self.headers.get("User-Agent", "").startswith("python-httpx"):
            return self._send_json(200, {"data": [{"id": each} for each in MODELS]})
        return self._send_json(404, {"error": {"message": "Not scripted."}})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        events = next((write for ending, write in FORMATS.items() if path.endswith(ending)), None)
        if path.endswith(("count_tokens", ":countTokens")):
            return self._send_json(200, {"input_tokens": TOKENS.input, "totalTokens": TOKENS.input})
        if events is None:
            return self.do_GET()
        request = ModelRequest(path, {name.lower(): value for name, value in self.headers.items()}, body)
        step = self.server.step_for(request)
        if isinstance(step, Fail):
            error = {"type": "scripted_error", "code": step.status, "message": step.message}
            return self._send_json(step.status, {"type": "error", "error": error})
        try:
            self._stream(events(_reply(step, request)), step)
        except ConnectionError:
            return None  # The CLI was stopped.

    def _stream(self, events, step) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if event is HOLD:
                step.gate.reached.set()
                step.gate.released.wait()
            elif isinstance(event, str):
                self.wfile.write(f"data: {event}\n\n".encode())
            else:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send_json(self, status: int, content: dict[str, Any]) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Should-Retry", "false")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are kept on the server instead."""
