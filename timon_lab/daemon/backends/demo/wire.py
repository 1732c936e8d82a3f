"""The agent's end of ACP. It uses the standard library alone, so that the demo starts at once."""

import itertools
import json
import re
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any

Json = dict[str, Any]
WORD_SECONDS = 0.008
PACED_WORDS = 150
_writing = threading.Lock()
_ids = itertools.count(1)


class Stopped(Exception):
    """The client cancelled the turn."""


def send(**message: Any) -> None:
    with _writing:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        sys.stdout.flush()


class Stage:
    """What a scene can do during one turn."""

    def __init__(self, session_id: str, setup: Json, earlier: list[str], message: str) -> None:
        self.cwd = Path(setup["cwd"])
        self.servers = {server["name"]: server for server in setup["mcpServers"]}
        self.system_prompt = "".join(
            each["text"] for each in setup.get("systemPrompt", {}).get("content", ())
        )
        self.earlier, self.message = earlier, message
        self._session_id = session_id
        self._stopped = threading.Event()
        self._waiting: dict[int, Future[Json]] = {}

    def stop(self) -> None:
        self._stopped.set()

    def answered(self, response: Json) -> None:
        if waiting := self._waiting.pop(response["id"], None):
            waiting.set_result(response.get("result") or {})

    def pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise Stopped

    def wait_for(self, result: Future[Json]) -> Json:
        while not result.done():
            self.pause(0.02)
        return result.result()

    def update(self, kind: str, /, **fields: Any) -> None:
        update = {"sessionUpdate": kind, **fields}
        send(method="session/update", params={"sessionId": self._session_id, "update": update})

    def say(self, text: str, kind: str = "agent_message_chunk") -> None:
        """Word by word, as a model would; the rest of a long text comes at once."""
        for word in re.split(r"(?<= )", text, maxsplit=PACED_WORDS):
            self.update(kind, content={"type": "text", "text": word})
            self.pause(WORD_SECONDS)

    def begin_call(self, **fields: Any) -> str:
        call_id = f"call-{len(self.earlier)}-{next(_ids)}"
        self.update("tool_call", toolCallId=call_id, status="pending", **fields)
        return call_id

    def end_call(self, call_id: str, output: str, *, failed: bool = False) -> None:
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        self.update(
            "tool_call_update",
            toolCallId=call_id,
            status="failed" if failed else "completed",
            content=content,
        )

    def permitted(self, call_id: str) -> bool:
        request_id = next(_ids)
        answer = self._waiting[request_id] = Future()
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
        request = {"sessionId": self._session_id, "toolCall": {"toolCallId": call_id}, "options": options}
        send(id=request_id, method="session/request_permission", params=request)
        outcome = self.wait_for(answer).get("outcome", {})
        self.pause(0)
        return bool(outcome.get("optionId") == "allow_once")
