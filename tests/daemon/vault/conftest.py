import uuid
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def put(lab):
    """Stores secrets, and removes them afterwards. Returns the value, which is made up if none is given."""
    before = lab.vault.list()

    def put(name, value=None, **scope):
        value = value or f"tok-{uuid.uuid4().hex}"
        lab.vault.put(name, value, **scope)
        return value

    yield put
    for each in lab.vault.list():
        if each not in before:
            lab.vault.rm(each.name, **({each.scope: each.target} if each.target else {}))


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture
def made(lab, tmp_path):
    """Makes gateways, profiles and agents on them under fresh names, and removes them afterwards."""
    with ExitStack() as undo:
        yield Maker(lab, tmp_path, undo)


@dataclass
class Maker:
    lab: object
    cwd: object
    undo: ExitStack

    def _name(self, kind):
        return f"{kind}-{uuid.uuid4().hex[:8]}"

    def gateway(self, url, **options):
        name = self.lab.backends.add_gateway(self._name("gateway"), url, **options).name
        self.undo.callback(self.lab.backends.remove, name)
        return name

    def profile(self, backend, **settings):
        name = self.lab.profiles.put(self._name("profile"), backend=backend, **settings).name
        self.undo.callback(self.lab.profiles.rm, name)
        return name

    def agent(self, **settings):
        name = self.lab.agents.create(self._name("agent"), cwd=self.cwd, prompt="Be brief.", **settings).name
        self.undo.callback(self.lab.agents.delete, name)
        return self.lab.agent(name)
