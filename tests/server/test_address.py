"""The address that agents and clients are given."""

import socket
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from tornado.netutil import bind_sockets

from timon_lab.home import Home
from timon_lab.server.hosting import DaemonHost


@pytest.mark.parametrize("ip", ["", "0.0.0.0", "::", "::1"])
def test_the_address_reaches_the_port_however_jupyter_listens(ip, tmp_path):
    with ExitStack() as held:
        try:
            # As Jupyter does: Tornado's IPv6 socket takes no IPv4 connection.
            listening = [held.enter_context(each) for each in bind_sockets(0, ip)]
            if ":" in ip:
                socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("This machine has no IPv6.")
        jupyter = SimpleNamespace(ip=ip, port=listening[0].getsockname()[1], certfile="", base_url="/")
        url = urlsplit(DaemonHost(SimpleNamespace(serverapp=jupyter, launcher="lab"), Home(tmp_path)).url)
        with socket.create_connection((url.hostname, url.port)) as connection:
            assert connection.getpeername()[0] in ("127.0.0.1", "::1")
