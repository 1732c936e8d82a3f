"""`python -m timon_lab.server.headless LAUNCHER`: Jupyter Server for the daemon's sake alone."""

import os
import secrets
import sys
from pathlib import Path

from jupyter_server.serverapp import ServerApp

from timon_lab.home import Home
from timon_lab.model.errors import TimonError

from .hosting import refuse_newer_home

# Away from JupyterLab's 8888, and the same each time, because MCP clients keep the URL.
PORT = 8877
# They serve only a browser, and would be half of the time to start.
UNUSED_EXTENSIONS = ("jupyterlab", "jupyter_lsp", "jupyter_server_terminals", "nbdime")


def _write_to_log(home: Home) -> None:
    home.create()
    with home.log.open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())


def main(launcher: str) -> None:
    try:
        # Before the log is opened, since that is in the home too.
        refuse_newer_home(home := Home.locate())
        if launcher != "service":
            _write_to_log(home)
    except (TimonError, OSError) as error:
        sys.exit(f"Timon could not start: {error}")
    # These outrank the user's Jupyter configuration, which may open a server to the network.
    settings = {
        "TimonLab.launcher": launcher,
        "IdentityProvider.token": "t" + secrets.token_hex(24),
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": PORT,
        "ServerApp.port_retries": 200,
        "ServerApp.base_url": "/",
        "ServerApp.certfile": "",
        "ServerApp.keyfile": "",
        "ServerApp.root_dir": Path.home() if Path.home().is_dir() else Path.cwd(),
        "ServerApp.open_browser": False,
        "ServerApp.allow_root": True,
    }
    extensions = {"timon_lab": True} | dict.fromkeys(UNUSED_EXTENSIONS, False)
    ServerApp.launch_instance(
        [f"--{name}={value}" for name, value in settings.items()]
        + [f"--ServerApp.jpserver_extensions={name}={enabled}" for name, enabled in extensions.items()]
    )


if __name__ == "__main__":
    main(sys.argv[1])
