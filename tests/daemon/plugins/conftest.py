import pytest

from tests.support.probe import staged


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("scene")) as running:
        yield running
