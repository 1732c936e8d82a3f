"""A client that follows missions over the WebSocket as the chat does, and remembers what it would show."""

import json
import socket
import struct
import threading
import time
from contextlib import suppress

import websocket

from timon_lab.model.errors import TimonError

from .checks import require


class Watcher:
    def __init__(self, server):
        self._server, self._lab = server, server.connect()
        self._socket, self.cursor, self._away = None, None, 0
        self._missions = {}
        """By ID: the cursor at which it was read, and its parts by `seq`."""
        self._mended = set()
        self.shown = {}
        """By mission and turn: the text as it stood when the turn's end arrived."""
        self.shown_across_a_cut = self.resets = self.received_mb = 0
        self.reading = threading.Event()
        self.reading.set()

    @property
    def connected(self):
        return self._socket is not None

    def cut(self, away=0):
        """As a browser that dies: no closing frame, and a reset in place of TCP's goodbye."""
        self._away = away
        with suppress(OSError, AttributeError):
            self._socket.sock.shutdown(socket.SHUT_RD)
            self._socket = None

    def follow(self):
        """One connection, until it is lost."""
        url = self._server.url.replace("http", "ws", 1) + f"timon/api/events?after={self.cursor or ''}"
        with suppress(OSError, websocket.WebSocketException):
            line = websocket.create_connection(
                url,
                header={"Authorization": f"Bearer {self._server.token}"},
                sockopt=[
                    (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)),
                    (socket.SOL_SOCKET, socket.SO_RCVBUF, 65536),
                ],
                skip_utf8_validation=True,
            )
            self._socket = line
            try:
                while self.reading.wait() and (message := line.recv()) and self.connected:
                    self.received_mb += len(message) / 1e6
                    self._take(json.loads(message))
            finally:
                self._socket = None
                line.shutdown()
        self._mended = {
            (mission_id, part["turn"])
            for mission_id, (_, parts) in self._missions.items()
            for part in parts.values()
            if part["kind"] == "text"
        }
        time.sleep(self._away or 0.1)

    def _take(self, batch):
        if batch["reset"]:
            self.resets += self.cursor is not None
            self._missions, self._mended = {}, set()
        elif self.cursor is not None:
            numbers = [event["seq"] for event in batch["events"]]
            expected = list(range(self.cursor + 1, batch["cursor"] + 1))
            require(numbers == expected, f"After {self.cursor} came the events {numbers}")
        for event in batch["events"]:
            if event["type"] in ("part", "delta"):
                # A read that fails is made again at the mission's next event.
                with suppress(TimonError):
                    self._apply(event)
        self.cursor = batch["cursor"]

    def _apply(self, event):
        mission_id = event["mission_id"]
        if mission_id not in self._missions:
            read = self._lab.missions.transcript(mission_id)
            self._missions[mission_id] = read.cursor, {part.seq: part.model_dump() for part in read.parts}
        read_at, parts = self._missions[mission_id]
        if event["seq"] <= read_at:
            return
        if event["type"] == "delta":
            parts[event["part_seq"]]["text"] += event["text"]
            return
        part = parts[event["part"]["seq"]] = event["part"]
        if part["kind"] == "end":
            key = mission_id, part["turn"]
            self.shown[key] = said([parts[seq] for seq in sorted(parts)], part["turn"])
            self.shown_across_a_cut += key in self._mended


def said(parts, turn):
    return "".join(part["text"] for part in parts if part["kind"] == "text" and part["turn"] == turn)
