"""A real Jupyter server with Timon, in a scratch home and a cleared environment."""

import json
import os
import random
import socket
import subprocess
import sys
import sysconfig
import time
import urllib.request
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import timon_lab

TIMON = str(Path(sysconfig.get_path("scripts")) / "timon")
# Switches off what Timon does not use and every start or page load pays for, such as Lab's check for a build.
LEAN = {"JUPYTER_CONFIG_PATH": str(Path(__file__).with_name("lean_jupyter"))}
# Not the developer's PATH, which may hold their own agent CLIs.
PLAIN_PATH = os.pathsep.join([sysconfig.get_path("scripts"), "/usr/bin", "/bin"])
LEAN_PATH = os.pathsep.join([f"{LEAN['JUPYTER_CONFIG_PATH']}/bin", PLAIN_PATH])


def until(condition, what, timeout=60):
    """For things that give no event, such as a port that opens or a process that ends."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still waiting for {what}"
        time.sleep(0.02)
    return result


def _own_ports():
    """Below those that the system hands out, and this worker's alone: a server binds one seconds later."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(11_000 + worker, 32_000, 64)
    # Shuffled, for runs side by side.
    return cycle(random.sample(ports, len(ports)))


_PORTS = _own_ports()


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


class Server:
    """`timon lab`, or with `plain` set, `jupyter lab` with every extension that is installed.

    A restart keeps the port and the token.
    """

    def __init__(self, folder, *, env=None, base_url="/", args=(), plain=False, quiet=True):
        folder = Path(folder).resolve()
        self.home, self.root, self.user_home = folder / "timon", folder / "work", folder / "user"
        for each in (self.root, self.user_home):
            each.mkdir(parents=True, exist_ok=True)
        self.port, self.token = free_port(), "jupyter-secret-for-tests"
        self.url = f"http://127.0.0.1:{self.port}{base_url}"
        self.log = folder / f"server-{self.port}.log"
        self.env = {
            "PATH": PLAIN_PATH if plain else LEAN_PATH,
            "HOME": str(self.user_home),
            "LANG": "C.UTF-8",
            "TIMON_HOME": str(self.home),
            "JUPYTER_TOKEN": self.token,
            **({} if plain else LEAN),
            **(env or {}),
        }
        self.command = [
            *([sys.executable, "-m", "jupyterlab"] if plain else [TIMON, "lab"]),
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={self.port}",
            "--ServerApp.port_retries=0",
            f"--ServerApp.base_url={base_url}",
            "--LanguageServerManager.autodetect=False",
            "--LabApp.news_url=",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            "--LabApp.expose_app_in_browser=True",
            *args,
        ]
        self.process, self._quiet = None, quiet

    def launch(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.root, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def start(self):
        """Returns once Timon answers, be it with a refusal."""
        self.launch()
        status, _ = until(self._answers, "the server to start")
        if self._quiet and status == 200:
            self._quiet_main()
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(30)
            finally:
                self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def connect(self):
        """A client tied to this server, which never starts a daemon of its own."""
        return timon_lab.connect(self.home, url=self.url, token=self.token)

    def cli(self, *arguments, stdin="", cwd=None, env=None):
        return subprocess.run(
            [TIMON, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=cwd or self.root,
            env=self.env | (env or {}),
        )

    def request(self, path, body=None, *, token=..., headers=None, method=None):
        """The status and the decoded body of a plain HTTP request."""
        token = self.token if token is ... else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            content = response.read()
            is_json = "json" in response.headers.get("Content-Type", "") and content
            return response.status, json.loads(content) if is_json else content

    def _quiet_main(self):
        """No recap may wake a real CLI. A backend that a test chose for the main orchestrator stays."""
        _, main = self.request("timon/api/agent/main/get", {})
        _, backends = self.request("timon/api/backend/list", {})
        if any(each["builtin"] and each["name"] == main["backend"] for each in backends):
            self.request("timon/api/agent/update", {"name": main["name"], "backend": "demo"})

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.request("timon/api/whoami")
        except OSError:
            return None
