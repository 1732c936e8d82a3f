import subprocess
import uuid

import pytest

from tests.backends.bench import Bench, plant
from tests.backends.dialects import DIALECTS
from tests.support import clis
from tests.support.model_server import ModelServer
from tests.support.server import Server


def pytest_configure(config):
    config.addinivalue_line("markers", "only(backend): concerns one CLI")
    config.addinivalue_line("markers", "impossible(backend, reason): must fail on this CLI")


def pytest_collection_modifyitems(items):
    def applies(item):
        return all(clis.backend_of(item) in mark.args for mark in item.iter_markers("only"))

    items[:] = filter(applies, items)
    for item in items:
        for backend, reason in [mark.args for mark in item.iter_markers("impossible")]:
            if backend == clis.backend_of(item):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))


@pytest.fixture(scope="session", params=clis.selected())
def backend(request):
    clis.require(request.param)
    return request.param


@pytest.fixture(scope="session")
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="session")
def signed_in_server(backend, model, tmp_path_factory):
    """Its user has settings of their own for the CLI, which no test should find in a mission."""
    server = Server(tmp_path_factory.mktemp(backend), env={"JUPYTERHUB_API_TOKEN": "hub-secret-for-tests"})
    server.env |= DIALECTS[backend].environment(model.url, server.user_home)
    plant(server.user_home, DIALECTS[backend].personal)
    clis.share_installed(server.home)
    with server:
        yield server


@pytest.fixture
def bench(backend, signed_in_server, model):
    # Inside the user's home, as most projects are: CLIs look for instructions in parent folders.
    project = signed_in_server.user_home / "my projects" / f"café {uuid.uuid4().hex[:8]}"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    bench = Bench(backend, DIALECTS[backend], signed_in_server, model, project)
    yield bench
    for mission in bench.lab.missions.list():
        if mission.state != "closed":
            bench.lab.missions.close(mission.id)
    model.script()


@pytest.fixture(scope="session")
def signed_out_server(model, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("signed-out"), env=clis.signed_out_environment(model.url))
    clis.share_installed(server.home)
    with server:
        yield server


@pytest.fixture
def signed_out_bench(backend, signed_out_server, model, tmp_path):
    return Bench(backend, DIALECTS[backend], signed_out_server, model, tmp_path)
