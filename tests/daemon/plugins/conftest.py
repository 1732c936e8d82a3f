import asyncio
import sys
import sysconfig
from types import SimpleNamespace

import pytest

from tests.support.plugin_folders import Hosted
from tests.support.probe import staged, unique
from timon_lab.daemon.core.masking import masker

from .things import APPROVING, Things, skill_text


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("scene")) as running:
        yield running


@pytest.fixture(scope="module")
def stage(scene):
    """What no row changes. `anns` are a person's things, and `rivals` another plugin's."""
    lab = scene.lab
    (programs := scene.folder / "bin").mkdir()
    for name in ("crm-mcp", "unlisted"):
        (programs / name).touch(0o755)
    (programs / "disguised").symlink_to(sys.executable)
    scene.policy.exec_allow = [str(programs / "crm-mcp"), str(programs / "disguised"), "python", "timon"]
    scene.policy.http_allow = ["hooks.example.org"]
    for project in ("open", "rich"):
        (scene.folder / project).mkdir()
        lab.projects.create(project, folder=scene.folder / project)
    lab.vault.put("RICH_KEY", unique("s3cret"), project="rich")
    lab.roles.put("unbound", permission_mode="bypass")
    lab.roles.put("gifted", description="Receives a skill that pre-approves a tool.")
    lab.skills.put("approving", skill_text("approving", APPROVING))
    lab.skills.attach("approving", scope="role", target="gifted")
    lab.profiles.put("shared", backend="demo", accounts=["*"])
    return SimpleNamespace(
        anns=Things(scene, scene.ann),
        rivals=Things(scene, scene.ctx("job", "rival")),
        own=Things(scene, scene.ctx("job")),
        main=lab.agents.main.get().name,
        draft=lab.workflows.create(unique("draft")).name,
        folder=scene.folder,
        programs=programs,
        fresh=lambda: Things(scene, scene.ann),
    )


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    monkeypatch.setenv("HOME", str(tmp_path))
    with asyncio.Runner() as loop:
        yield (made := Hosted(tmp_path, loop))
        made.close()
    masker.hide("vault", [])
