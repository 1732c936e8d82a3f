"""Gathers a kernel's messages into a cell's outputs, as a notebook's front end would."""

import json
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]
KEPT_CHARACTERS = 10_000_000
HIDDEN = "[token]"
FIELDS = {
    "stream": ("name", "text"),
    "display_data": ("data", "metadata"),
    "execute_result": ("data", "metadata", "execution_count"),
    "error": ("ename", "evalue", "traceback"),
}
OVERFLOW = {"output_type": "stream", "name": "stderr", "text": "\n[Output past 10 MB is left out.]\n"}


class Outputs:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = list(secrets)
        self.execution_count: int | None = None
        self._outputs: list[Json] = []
        self._displays: dict[str | None, list[Json]] = {}
        self._room, self._clear_next = KEPT_CHARACTERS, False

    @property
    def gathered(self) -> list[Json]:
        merged: list[Json] = []
        for output in self._outputs:
            if "text" not in output:
                merged.append(output)
            elif merged and merged[-1].get("name") == output["name"]:
                merged[-1]["text"].append(output["text"])
            else:
                merged.append(output | {"text": [output["text"]]})
        return [each | {"text": "".join(each["text"])} if "text" in each else each for each in merged]

    def receive(self, message: Json) -> None:
        kind, text = message["msg_type"], json.dumps(message["content"], default=str)
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        content = json.loads(text)
        display_id = (content.get("transient") or {}).get("display_id")
        if kind == "execute_input":
            self.execution_count = content.get("execution_count")
        elif kind == "clear_output" and content.get("wait"):
            self._clear_next = True
        elif kind == "clear_output":
            self._clear()
        elif kind == "update_display_data":
            for output in self._displays.get(display_id, []):
                output.update(data=content["data"], metadata=content.get("metadata", {}))
        elif kind in FIELDS:
            output = {"output_type": kind} | {name: content.get(name, {}) for name in FIELDS[kind]}
            self._add(output, len(text), display_id)

    def _add(self, output: Json, size: int, display_id: str | None) -> None:
        if self._clear_next:
            self._clear()
        had_room, self._room = self._room >= 0, self._room - size
        if self._room >= 0 or output["output_type"] == "error":
            self._outputs.append(output)
            if display_id:
                self._displays.setdefault(display_id, []).append(output)
        elif had_room:
            self._outputs.append(OVERFLOW)

    def _clear(self) -> None:
        self._outputs = []
        self._displays = {}
        self._room, self._clear_next = KEPT_CHARACTERS, False
