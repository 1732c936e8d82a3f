import pytest

from tests.support import notes_server
from tests.support.guarded_server import GuardedServer


@pytest.fixture
def servers(lab):
    """The shared home's, left empty afterwards."""
    yield lab.servers
    for each in lab.servers.list():
        lab.servers.remove(each.name)


@pytest.fixture
def notes(servers):
    return servers.add("notes", notes_server.COMMAND)


@pytest.fixture
def guarded():
    with GuardedServer() as running:
        yield running
