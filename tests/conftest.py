import signal

import pytest
from hypothesis import settings

from tests.support import clis
from tests.support.network import enter_loopback_only_network
from tests.support.puppets import puppet_agent
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "real_cli: runs a real agent CLI against the scripted model server")
    # Tests send these. Under `nohup` or `&` they are ignored, and so would be by every child.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_sessionstart(session):
    # Before the workers start: they have threads, and so could not make a user namespace themselves.
    if session.config.pluginmanager.has_plugin("dsession"):
        clis.prepare(clis.selected())
        enter_loopback_only_network()


def pytest_configure_node(node):
    node.workerinput["missing_clis"] = clis.missing


def pytest_collection_finish(session):
    if hasattr(session.config, "workerinput"):
        clis.missing.update(session.config.workerinput["missing_clis"])
    elif not session.config.option.collectonly:
        if any(item.get_closest_marker("real_cli") for item in session.items):
            clis.prepare(map(clis.backend_of, session.items))
        enter_loopback_only_network()


@pytest.fixture(autouse=True)
def no_real_home(monkeypatch, tmp_path):
    """A test that forgets to name its home must not reach the developer's."""
    monkeypatch.setenv("TIMON_HOME", str(tmp_path / "unnamed-home"))
    monkeypatch.delenv("TIMON_URL", raising=False)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by the tests that neither stop it nor need it empty."""
    hub = {"JUPYTERHUB_API_TOKEN": "hub-secret-for-tests"}
    with Server(tmp_path_factory.mktemp("shared"), base_url="/user/ada/", env=hub) as running:
        yield running


@pytest.fixture(scope="session")
def lab(server):
    return server.connect()


@pytest.fixture
def new_agent(lab, tmp_path):
    """Makes puppet agents that work in `tmp_path`, and ends their processes afterwards."""
    made = []

    def make(**settings):
        made.append(puppet_agent(lab, tmp_path, **settings))
        return made[-1]

    yield make
    if made:
        lab.missions.stop_all()


@pytest.fixture
def agent(new_agent):
    return new_agent()


@pytest.fixture
def own_server(tmp_path):
    """Makes servers, not yet started, that share one fresh home. Stops them, and any daemon, afterwards."""
    made = []

    def make(**options):
        made.append(Server(tmp_path, **options))
        return made[-1]

    yield make
    for each in made:
        each.stop()
    if made:
        made[0].cli("daemon", "stop")
