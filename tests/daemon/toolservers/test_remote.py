import pytest

from tests.support.errors import refused
from tests.support.guarded_server import GuardedServer, consent
from tests.support.puppets import relayed, steps, turn
from tests.support.server import free_port
from timon_lab.daemon.toolservers.sign_in_operations import base_url_seen_from

CALL = relayed("remote", "notes")
KEY = "header-key-93be2d"


def come_back(server, address, **options):
    status, page = server.request(address.removeprefix(server.url), **options)
    return status, page.decode()


def test_a_header_reaches_the_server_and_nobody_else(lab, servers, guarded, agent):
    guarded.access_tokens.add(KEY)
    added = servers.add("remote", url=guarded.url, headers={"Authorization": f"Bearer {KEY}"})
    assert (added.state, added.headers) == ("up", {"Authorization": "***"})
    assert servers.update("remote", headers={"authorization": "***"}).state == "up"
    servers.attach("remote", agent.name)
    mission = agent.spawn(steps(CALL))
    assert mission.wait(timeout=60).text == "You sent ***"

    with GuardedServer() as elsewhere:
        for headers in ({"Authorization": "***"}, None):
            with refused("invalid", "never sent to a new address"):
                servers.update("remote", url=elsewhere.url, headers=headers)
        guarded.moved_to = elsewhere.url
        assert f"{elsewhere.url}" in servers.check("remote").problem
        assert elsewhere.headers_seen == []
        guarded.moved_to = None

    assert (
        "HTTP 401. Check its headers"
        in servers.update("remote", headers={"Authorization": "${NONE:-x}"}).problem
    )
    lab.vault.put("REMOTE_KEY", KEY, variable=False)
    servers.update("remote", headers={"Authorization": "Bearer ${REMOTE_KEY}"})
    assert turn(mission, CALL) == "You sent Bearer ***"
    lab.vault.put("REMOTE_KEY", "rotated-key-5a")
    assert "is down" in turn(mission, CALL)
    assert guarded.headers_seen[-1]["Authorization"] == "Bearer rotated-key-5a"
    lab.vault.rm("REMOTE_KEY")


def test_a_server_that_is_down_says_why(servers, guarded):
    assert "cannot be reached" in servers.add("closed", url=f"http://127.0.0.1:{free_port()}/mcp").problem
    assert "HTTP 404. Check the URL" in servers.add("astray", url=f"{guarded.origin}/wrong").problem
    assert "cannot run no-such-program" in servers.add("absent", ["no-such-program"]).problem


def test_a_sign_in_comes_back_to_jupyter_and_its_tokens_are_refreshed_hidden_and_revoked(
    server, servers, guarded, agent
):
    assert servers.add("remote", url=guarded.url).state == "needs_sign_in"
    servers.attach("remote", agent.name)
    mission = agent.spawn(steps(CALL))
    assert "needs the user to sign in" in mission.wait(timeout=60).text

    address = consent(servers.sign_in("remote").url)
    assert address.startswith(f"{server.url}timon/oauth/")
    status, page = come_back(server, address, token=None)
    assert (status, guarded.issued) == (403, [])
    assert "timon server finish-sign-in" in page
    assert come_back(server, address.replace("state=", "state=x"))[0] == 404
    status, page = come_back(server, address)
    assert (status, "Signed in to remote" in page) == (200, True)
    assert (servers.get("remote").state, servers.get("remote").signed_in) == ("up", True)
    assert turn(mission, CALL) == "You sent Bearer ***"

    guarded.access_tokens.clear()
    assert turn(mission, CALL) == "You sent Bearer ***"
    assert len(guarded.issued) == 4
    files = [file.read_bytes() for file in (*server.home.rglob("*"), server.log) if file.is_file()]
    assert not [token for token in guarded.issued if any(token.encode() in file for file in files)]

    servers.sign_out("remote")
    assert (guarded.refresh_tokens, servers.get("remote").signed_in) == (set(), False)
    assert "needs the user to sign in" in turn(mission, CALL)


def test_a_sign_in_with_a_registered_app_can_be_declined_and_ends_with_the_url(servers, guarded):
    guarded.registers_clients, guarded.client_secret = False, "app-secret-81c"
    servers.add("remote", url=guarded.url)
    with refused("invalid", "Register an app there, with the redirect URI http.*/user/ada/timon/oauth/"):
        servers.sign_in("remote")
    app = {"issuer": guarded.origin, "client_id": "mine", "client_secret": guarded.client_secret}
    assert servers.update("remote", **app, scopes=["notes:read"]).client_secret == "***"

    guarded.consents = False
    url = servers.sign_in("remote").url
    assert "scope=notes%3Aread" in url
    with refused("invalid", "it was declined"):
        servers.finish_sign_in(consent(url))
    guarded.consents = True
    assert servers.finish_sign_in(consent(servers.sign_in("remote").url)).signed_in

    late = consent(servers.sign_in("remote").url)
    assert not servers.update("remote", url=f"{guarded.origin}/other", **app, check=False).signed_in
    with refused("not_found", "has changed since"):
        servers.finish_sign_in(late)


@pytest.mark.parametrize(
    ("page", "base_url"),
    [
        (None, "http://127.0.0.1:8888/user/ada/"),
        ("https://hub.example/user/ada/lab/tree/a.ipynb?token=secret-value", "https://hub.example/user/ada/"),
        ("https://hub.example/user/bob/lab", "http://127.0.0.1:8888/user/ada/"),
    ],
)
def test_the_browser_comes_back_by_the_host_that_it_knows(page, base_url):
    assert base_url_seen_from(page, "http://127.0.0.1:8888/user/ada/") == base_url
