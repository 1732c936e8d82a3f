"""The demo agent's program. Its one argument is the folder in which it keeps conversations."""

import json
import sys
import threading
import uuid
from pathlib import Path

from .scenes import play
from .wire import Json, Stage, Stopped, send

GREETING = {
    "protocolVersion": 1,
    "agentInfo": {"name": "timon-demo", "version": "1"},
    "agentCapabilities": {
        "mcpCapabilities": {"http": True},
        "sessionCapabilities": {"resume": {}, "systemPrompt": {}},
    },
}


class DemoAgent:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._setup: Json = {}
        self._stage: Stage | None = None

    def receive(self, message: Json) -> None:
        match message:
            case {"method": "initialize"}:
                send(id=message["id"], result=GREETING)
            case {"method": "session/new", "params": setup}:
                self._setup, session_id = setup, uuid.uuid4().hex
                self._record(session_id).touch()
                send(id=message["id"], result={"sessionId": session_id})
            case {"method": "session/resume", "params": setup} if self._record(setup["sessionId"]).exists():
                self._setup = setup
                send(id=message["id"], result={})
            case {"method": "session/resume"}:
                send(id=message["id"], error={"code": -32002, "message": "No such conversation"})
            case {"method": "session/prompt", "params": prompt}:
                self._start_turn(message["id"], prompt)
            case {"method": "session/cancel"} if self._stage:
                self._stage.stop()
            case {"method": method, "id": request_id}:
                send(id=request_id, error={"code": -32601, "message": f"No method {method}"})
            case {"id": _} if self._stage:
                self._stage.answered(message)

    def _record(self, session_id: str) -> Path:
        return self._folder / f"demo-{session_id}.jsonl"

    def _start_turn(self, request_id: int, prompt: Json) -> None:
        text = "\n".join(block["text"] for block in prompt["prompt"] if block["type"] == "text")
        with self._record(prompt["sessionId"]).open("r+") as record:
            earlier = [json.loads(line) for line in record]
            record.write(json.dumps(text) + "\n")
        self._stage = Stage(prompt["sessionId"], self._setup, earlier, text)
        threading.Thread(target=_perform, args=(self._stage, request_id), daemon=True).start()


def _perform(stage: Stage, request_id: int) -> None:
    try:
        play(stage)
    except Stopped:
        send(id=request_id, result={"stopReason": "cancelled"})
    except Exception as error:
        send(id=request_id, error={"code": -32603, "message": str(error)})
    else:
        send(id=request_id, result={"stopReason": "end_turn"})


if __name__ == "__main__":
    agent = DemoAgent(Path(sys.argv[1]))
    for line in sys.stdin:
        agent.receive(json.loads(line))
