import os
import shutil

import pytest

from tests.daemon.repos.projects import Project, create
from timon_lab.home import Home


def isolate(patch, folder):
    for name in [name for name in os.environ if name.startswith(("GIT_", "GH_"))]:
        patch.delenv(name)
    patch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    patch.setenv("XDG_CONFIG_HOME", str(folder))


@pytest.fixture(autouse=True)
def no_git_settings(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder)
        files = {"a.txt": "one\ntwo\nthree\n", "b.txt": "b\n", "src/c.py": "c = 1\n", ".gitignore": "*.log\n"}
        return create(folder / "repository", files)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "timon home")


@pytest.fixture
def folder(template, tmp_path):
    return shutil.copytree(template, tmp_path / "my café")


@pytest.fixture
def project(home, folder):
    return Project(home, folder)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a script on PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return install
