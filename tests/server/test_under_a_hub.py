"""What needs only a Hub's variables. tests/browser/test_hub.py runs the real one."""

import asyncio
import subprocess
from types import SimpleNamespace

import pytest
from certipy import Certipy
from jupyter_server.auth.identity import IdentityProvider
from tornado.httputil import HTTPHeaders, HTTPServerRequest, RequestStartLine

import timon_lab
from tests.support.errors import refused
from tests.support.puppets import call, puppet_agent, steps
from tests.support.server import until
from timon_lab.home import Home
from timon_lab.hub import Hub, this_hub
from timon_lab.server.hub_login import guard_login


@pytest.fixture
def spawned(monkeypatch):
    def become(user, server=""):
        for name, value in {"API_URL": "unused", "USER": user, "SERVER_NAME": server}.items():
            monkeypatch.setenv(f"JUPYTERHUB_{name}", value)
        this_hub.cache_clear()

    yield become
    this_hub.cache_clear()


def test_a_home_that_two_users_were_given_is_the_firsts_alone(spawned, tmp_path):
    home = Home(tmp_path / "shared")
    spawned("zoë")
    home.create()
    spawned("bob")
    for use in (home.create, lambda: timon_lab.connect(home.root)):
        with refused("conflict", "belongs to the JupyterHub user zoë.*TIMON_HOME.*delete .*/.hub-user"):
            use()
    spawned("zoë", "named")
    home.create()


def test_a_named_server_has_a_home_of_its_own_unless_one_is_set(spawned, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    spawned("ada", "churn")
    assert Home.locate().root.name == "unnamed-home"
    monkeypatch.delenv("TIMON_HOME")
    assert Home.locate().root == tmp_path.resolve() / ".timon-servers/churn"


@pytest.mark.parametrize(
    ("declared", "token", "scheme", "expected"),
    [
        ("", "right", "https,http", "https://hub.example.org/user/ada/"),
        ("", "right", "ws", "http://hub.example.org/user/ada/"),
        ("", "wrong", "https", ""),
        ("https://ada.example.org/user/ada/", "right", "http", "https://ada.example.org/user/ada/"),
    ],
)
def test_the_public_address_is_the_hubs_word_or_else_a_signed_in_visitors(declared, token, scheme, expected):
    hub, provider = Hub("ada", "", declared), IdentityProvider(token="right")
    provider.get_user = lambda handler: "ada" if token == "right" else None
    guard_login(provider, hub, "/user/ada/")
    headers = {"Host": "hub.example.org", "X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": scheme}
    request = HTTPServerRequest(
        start_line=RequestStartLine("GET", "/", "HTTP/1.1"), headers=HTTPHeaders(headers)
    )
    asyncio.run(provider.get_user(SimpleNamespace(request=request)))
    assert hub.public_url == expected


def test_agents_reach_a_server_that_wants_the_hubs_client_certificate(own_server, tmp_path):
    certificates = Certipy(store_dir=str(tmp_path / "certificates"))
    authority = certificates.create_ca("hub")["files"]["cert"]
    files = certificates.create_signed_pair("ada", "hub")["files"]
    settings = {"certfile": files["cert"], "keyfile": files["key"], "client_ca": authority}
    server = own_server(
        env={"JUPYTERHUB_API_URL": "unused"},
        base_url="/user/ada/",
        args=[f"--ServerApp.{name}={value}" for name, value in settings.items()],
    )
    server.process = subprocess.Popen(server.command, cwd=server.root, env=server.env)
    server.url = until(Home(server.home).read_address, "the daemon").url
    agent = puppet_agent(timon_lab.connect(server.home), server.root)
    assert agent.name in agent.run(steps(call("whoami"))).text
    assert server.request("timon/api/whoami", token=None)[0] == 403
    assert server.request("api/contents")[0] == 404
