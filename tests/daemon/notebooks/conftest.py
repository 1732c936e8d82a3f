import pytest

from tests.daemon.notebooks.desk import Worker, write_notebook


@pytest.fixture
def path(tmp_path):
    return write_notebook(tmp_path.resolve() / "sales.ipynb", load="units = 120", show="print(units)")


@pytest.fixture
def worker(lab, new_agent, path):
    """Makes a puppet that names the notebook from its working folder."""
    return lambda **settings: Worker(lab, new_agent(**settings), path.name)
