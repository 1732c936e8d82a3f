import uuid

import pytest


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
