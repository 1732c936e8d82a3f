"""What saving, exporting, importing and restoring must keep, in a daemon opened in this process."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.errors import refused
from tests.support.homes import open_home  # noqa: F401
from timon_lab.cli.agents import export as export_command
from timon_lab.daemon.agents.docs import DOC_BYTES


@pytest.fixture
def home(open_home):  # noqa: F811
    return open_home()


def exported(home):
    return home("agent.export", names=["worker"]).text


def test_importing_an_agent_over_itself_leaves_a_doc_that_the_export_masked(home):
    text = "An ID looks like AKIA" + "IOSFODNN7EXAMPLE.\nNever push to main.\n"
    (file := Path(home.hire().folder, "system-prompt.md")).write_text(text)
    [result] = home("agent.import", text=exported(home))
    assert (file.read_text(), result.notes) == (text, [])


@pytest.mark.parametrize("content", ["Café".encode("cp1252"), b"x" * (DOC_BYTES + 1)], ids=["latin", "large"])
def test_a_doc_that_no_version_can_hold_is_copied_before_it_is_removed_or_replaced(home, content):
    folder = Path(home.hire().folder)
    export, names = exported(home), ["a.md", "b.md", "c.md", "system-prompt.md"]
    for name in names:
        (folder / name).write_bytes(content)
    home("agent.doc.rm", agent="worker", file="a.md")
    home("agent.doc.put", agent="worker", file="b.md", text="New.")
    [result] = home("agent.import", text=export)
    copies = sorted(folder.glob("*.bak"))
    assert [each.name.rsplit(".", 2)[0] for each in copies] == names
    assert all(each.read_bytes() == content for each in copies)
    assert [each.name for each in home("agent.doc.list", agent="worker")] == ["system-prompt.md"]
    assert all(str(each) in " ".join(result.notes) for each in copies[2:])
    assert [note[:4] for note in result.notes if "versions are kept" in note] == ["b.md"]


@pytest.mark.parametrize("value", ["hunter2-secret", "ghp_" + "Zq8Lm3Vt" * 5], ids=["plain", "key"])
def test_saving_a_doc_puts_a_vault_value_back_behind_its_mask(home, value):
    file, doc = Path(home.hire().folder, "SOUL.md"), {"agent": "worker", "file": "SOUL.md"}
    home("vault.put", name="KEY", value=value)
    file.write_text(f"Be ***brief***.\nPassword: {value}\n")
    with refused("conflict", "would lose it"):
        home("agent.doc.put", **doc, text="Be brief.\nThe password: ***\n")
    home("agent.doc.put", **doc, text="Be brief.\nPassword: ***\n")
    assert file.read_text() == f"Be brief.\nPassword: {value}\n"
    assert home("agent.doc.version.get", **doc, version=2).text == "Be brief.\nPassword: ***\n"


@pytest.mark.parametrize("way", ["import", "restore"])
def test_a_model_comes_back_only_while_its_profile_is_on_the_same_backend(home, way):
    home.hire()
    home("profile.put", name="work", backend="puppet")
    home("agent.update", name="worker", profile="work", model="puppet-big", reader_model="puppet-small")
    export = exported(home)

    def brought_back():
        home("agent.update", name="worker", backend="demo")
        if way == "import":
            home("agent.import", text=export)
        else:
            home("agent.history.restore", agent="worker", version=2)
        agent = home("agent.get", name="worker")
        return agent.profile, agent.backend, agent.model, agent.reader_model

    assert brought_back() == ("work", "puppet", "puppet-big", "puppet-small")
    home("profile.put", name="work", backend="demo")
    assert brought_back() == ("work", "demo", None, None)


def test_an_imported_role_follows_the_backend_that_replaces_a_missing_one(home, open_home):  # noqa: F811
    home("role.put", name="translator", prompt="Translate.", backend=home.hire().backend, model="puppet-big")
    home("agent.update", name="worker", role="translator")
    other = open_home("other")
    [result] = other("agent.import", text=exported(home), backend="demo")
    role = other("role.get", name="translator")
    assert (role.prompt, role.backend, role.model) == ("Translate.", "demo", None)
    assert "no backend puppet here for the role translator" in result.notes[0]


def test_an_export_says_which_skill_is_too_large_for_it(home, monkeypatch):
    home.hire()
    for skill in ("big", "small"):
        home("skill.put", id=skill, text="---\ndescription: Tides\n---\nDo it.")
        home("skill.attach", id=skill, target="worker")
    for number in range(200):
        (home.home.skills / "big" / f"{number}.md").write_text("x")
    export = home("agent.export", names=["worker"])
    [note] = export.notes
    assert "worker" in note and "skill big has more than 200 files" in note
    assert "notes" not in json.loads(export.text)["agents"][0]

    monkeypatch.setattr("timon_lab.cli.agents.call_daemon", lambda name, given: dict(home(name, **given)))
    printed = CliRunner().invoke(export_command, ["worker"])
    assert (printed.stdout, printed.stderr) == (export.text, f"{note}\n")
