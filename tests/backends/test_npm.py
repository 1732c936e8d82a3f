"""Which copy of a CLI is used, and installing one."""

import asyncio
import json

import pytest

from tests.support import clis
from tests.support.errors import refused
from timon_lab.daemon.backends.npm import Package
from timon_lab.home import Home

PACKAGE = Package("some-agent", "2.13.0", "some-agent")


def npm_copy(folder, version):
    """As `npm install` leaves it. Returns the program."""
    package, program = folder / "node_modules/some-agent", folder / "node_modules/.bin/some-agent"
    clis.write(package / "package.json", json.dumps({"version": version}))
    clis.write(package / "cli.js", "")
    (package / "cli.js").chmod(0o755)
    program.parent.mkdir()
    program.symlink_to(package / "cli.js")
    return program


@pytest.mark.parametrize(
    ("version", "fits"),
    [("2.13.0", True), ("2.100.1", True), ("2.9.0", False), ("3.0.0", False), ("next", False)],
)
def test_a_copy_on_path_is_used_only_if_it_fits(tmp_path, monkeypatch, version, fits):
    program = npm_copy(tmp_path, version)
    monkeypatch.setenv("PATH", str(program.parent))
    assert PACKAGE.locate(Home(tmp_path / "home")) == (program if fits else None)


def test_the_homes_copy_comes_before_one_on_path(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    monkeypatch.setenv("PATH", str(npm_copy(tmp_path, "2.14.0").parent))
    own = npm_copy(PACKAGE.folder(home), PACKAGE.version)
    assert PACKAGE.locate(home) == own


def test_an_install_that_fails_says_why_and_leaves_nothing(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "empty-cache"))
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    with refused("unavailable", "(?s)could not install some-agent@2.13.0.*ENOTCACHED"):
        asyncio.run(PACKAGE.install(home))
    assert [each for each in home.backends.iterdir() if each.is_dir()] == []
