"""A webhook receiver on loopback."""

import queue
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Receiver:
    url: str = ""
    answers: list = field(default_factory=list)
    """The statuses of the next calls, after which it answers 200. None gives no answer."""
    calls: queue.Queue = field(default_factory=queue.Queue)
    """The path, headers and body of each."""


@contextmanager
def receiving():
    receiver, closing = Receiver(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            status = receiver.answers.pop(0) if receiver.answers else 200
            receiver.calls.put((self.path, dict(self.headers), body))
            if status is None:
                closing.wait()
                return
            self.send_response(status)
            self.send_header("location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield receiver
        finally:
            closing.set()
            server.shutdown()
