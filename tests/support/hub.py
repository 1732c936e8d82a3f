"""A real JupyterHub with its proxy, on loopback, under the configuration that docs/hub.md shows."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import psutil

import timon_lab
from tests.support import clis
from tests.support.puppets import quiet_main
from tests.support.server import LEAN, LEAN_PATH, TIMON, Server, free_port, until
from timon_lab.daemon.backends.npm import with_node

PAGE = Path(__file__).parents[2] / "docs" / "hub.md"
OPERATOR, CULLER, PASSWORD = "operator-secret-for-tests", "culler-secret-for-tests", "password-for-tests"

# What an operator has already: an address, a login and a spawner.
SITE = """
c.JupyterHub.bind_url = {url!r}
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.JupyterHub.authenticator_class = "dummy"
c.DummyAuthenticator.password = {password!r}
c.Authenticator.allowed_users = {users!r}
c.Authenticator.admin_users = {admins!r}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.environment = {environment!r}
c.Spawner.http_timeout = 120
c.Spawner.args = [
    "--allow-root",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
    "--ServerApp.tornado_settings={{'ws_ping_interval': 500}}",
]
"""
# The culler keeps its role, but runs only when a test says so. Minutes become seconds.
FOR_TESTS = """
import json
[culler] = c.JupyterHub.services
with open("culler.json", "w") as file:
    json.dump(culler.pop("command"), file)
culler["api_token"] = {culler!r}
c.JupyterHub.services.append({{"name": "tests", "api_token": {operator!r}}})
scopes = ["admin:users", "admin:servers", "tokens", "proxy"]
c.JupyterHub.load_roles.append({{"name": "tests", "scopes": scopes, "services": ["tests"]}})
c.JupyterHub.last_activity_interval = 1
c.JupyterHub.tornado_settings = {{"slow_spawn_timeout": 0, "slow_stop_timeout": 60}}
"""


def shown_as(name):
    """The page's blocks of one configuration file, in their order."""
    blocks = re.findall(rf"^```py\n# {re.escape(name)}\n(.*?)^```", PAGE.read_text(), re.S | re.M)
    assert blocks, name
    return "\n".join(blocks)


class Hub:
    def __init__(self, folder, users, admins):
        self.folder = folder
        self.url, self.log = f"http://127.0.0.1:{free_port()}/", folder / "hub.log"
        clis.require("proxy")
        path = os.pathsep.join([str(clis.PROXY.programs(clis.SERVER_CACHE)), LEAN_PATH])
        self.env = with_node({"PATH": path, "HOME": str(folder), "LANG": "C.UTF-8"})
        (folder / "etc").mkdir()
        (folder / "etc" / "jupyter_server_config.py").write_text(shown_as("jupyter_server_config.py"))
        settings = os.pathsep.join([str(folder / "etc"), LEAN["JUPYTER_CONFIG_PATH"]])
        site = SITE.format(
            url=self.url,
            hub_port=free_port(),
            proxy_port=free_port(),
            password=PASSWORD,
            users=set(users),
            admins=set(admins),
            homes=f"{folder}/homes/{{username}}",
            environment={"JUPYTER_CONFIG_PATH": settings, "PATH": path, "JUPYTERHUB_ACTIVITY_INTERVAL": "1"},
        )
        ours = FOR_TESTS.format(culler=CULLER, operator=OPERATOR)
        (folder / "jupyterhub_config.py").write_text(site + shown_as("jupyterhub_config.py") + ours)

    def __enter__(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "jupyterhub"],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            until(self._is_up, "the Hub to start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process.poll() is not None:
            return
        started = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
            # The proxy outlives the script that starts Node.
            for each in started:
                with suppress(psutil.NoSuchProcess):
                    each.kill()

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        return "JupyterHub is now running" in self.log.read_text()

    def api(self, path, body=None, *, method=None, token=OPERATOR):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"}
        request = urllib.request.Request(f"{self.url}hub/api/{path}", data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.loads(response.read() or "null")

    @cache  # noqa: B019
    def token_of(self, user):
        """As from the Hub's Token page."""
        return self.api(f"users/{quote(user)}/tokens", {})["token"]

    @contextmanager
    def culling(self, seconds):
        """Runs the page's culler, with a shorter timeout."""
        command = json.loads((self.folder / "culler.json").read_text())
        command = [each for each in command if not each.startswith("--timeout=")]
        with self.log.open("ab") as log:
            culler = subprocess.Popen(
                [*command, f"--timeout={seconds}", "--cull-every=1"],
                cwd=self.folder,
                env=self.env | {"JUPYTERHUB_API_URL": f"{self.url}hub/api", "JUPYTERHUB_API_TOKEN": CULLER},
                stdout=log,
                stderr=log,
            )
        try:
            yield
        finally:
            culler.kill()
            culler.wait()


class HubServer:
    """One user's server, reached through the proxy with the Hub token of its owner or of a `visitor`."""

    request = Server.request

    def __init__(self, hub, owner, name="", visitor=None):
        self.hub, self.owner, self.name, self.visitor = hub, owner, name, visitor or owner
        self.url = f"{hub.url}user/{quote(owner, safe='@~')}/{name and name + '/'}"
        self.root = hub.folder / "homes" / owner

    @property
    def token(self):
        return self.hub.token_of(self.visitor)

    def visited_by(self, visitor):
        return HubServer(self.hub, self.owner, self.name, visitor)

    def standing(self):
        """What the Hub has on it, or None once it has stopped."""
        return self.hub.api(f"users/{quote(self.owner)}")["servers"].get(self.name)

    def spawn(self):
        if self.standing() is None:
            self.hub.api(f"users/{quote(self.owner)}/{f'servers/{self.name}' if self.name else 'server'}", {})

    def ready(self):
        while not (standing := self.standing() or {}).get("ready"):
            assert standing, self.hub.log.read_text()
            # Each look costs the Hub as much as the servers that are starting.
            time.sleep(0.2)
        quiet_main(self.connect())
        return self

    def connect(self):
        return timon_lab.connect(url=self.url, token=self.token)

    def cli(self, *arguments, url=None):
        """From another machine, with no home of its own."""
        env = {"HOME": str(self.hub.folder / "laptop"), "LANG": "C.UTF-8"}
        env |= {"TIMON_URL": url or self.url, "TIMON_TOKEN": self.token}
        return subprocess.run([TIMON, *arguments], capture_output=True, text=True, env=env)
