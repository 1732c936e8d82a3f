"""A port for agents, where the server's own wants a client certificate that only JupyterHub has."""

import re

from jupyter_server.serverapp import ServerApp
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.routing import PathMatches, Rule, RuleRouter


def open_side_door(server: ServerApp) -> str:
    """On loopback, and to Timon's routes alone, which check each caller as ever. Returns the base URL."""
    routes = RuleRouter([Rule(PathMatches(re.escape(server.base_url) + "timon/.*"), server.web_app)])
    door = HTTPServer(routes, max_body_size=server.max_body_size, max_buffer_size=server.max_buffer_size)
    [socket] = bind_sockets(0, "127.0.0.1")
    door.add_socket(socket)
    return f"http://127.0.0.1:{socket.getsockname()[1]}{server.base_url}"
