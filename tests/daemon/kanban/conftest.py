import os

import pytest

from tests.support.boards import Shop, repository
from tests.support.homes import open_home  # noqa: F401


@pytest.fixture
def new_shop(lab, tmp_path):
    """Makes projects, on a new repository unless a folder is given, and stops their work afterwards."""
    made = []

    def make(folder=None, **settings):
        made.append(Shop(lab, folder or repository(tmp_path / f"my shop {len(made)}"), **settings))
        return made[-1]

    yield make
    for shop in made:
        lab.missions.stop_all(project=shop.name)


@pytest.fixture
def shop(new_shop):
    return new_shop()


@pytest.fixture
def home(open_home):  # noqa: F811
    """A daemon in this process, with the agent `worker`."""
    home = open_home()
    home("agent.update", name="_main", backend="demo")
    home.hire()
    return home


class Gate:
    """Holds a puppet until it is opened."""

    def __init__(self, path):
        os.mkfifo(path)
        self.path, self.step, self._writer = path, {"hold": str(path)}, None

    def reached(self):
        self._writer = self._writer or self.path.open("w")

    def open(self):
        self.reached()
        self._writer.close()
        self._writer = None

    def stay_open(self):
        """For those that wait now, and all that come."""
        waiting = os.open(self.path, os.O_RDWR)
        (passable := self.path.with_suffix(".open")).touch()
        passable.replace(self.path)
        os.close(waiting)
        if self._writer:
            self._writer.close()


@pytest.fixture
def new_gate(tmp_path):
    return lambda name="gate": Gate(tmp_path / name)


@pytest.fixture
def gate(new_gate):
    return new_gate()
