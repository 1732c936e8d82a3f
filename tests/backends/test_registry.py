"""Adding, checking and removing backends."""

import asyncio
import sys

import pytest

from tests.support.errors import refused
from tests.support.puppets import PUPPET
from timon_lab.daemon.backends.claude.driver import ClaudeDriver


def named(lab, name):
    return next((each for each in lab.backends.list() if each.name == name), None)


def test_an_added_program_is_listed_checked_and_removed(lab):
    lab.backends.add("mine", PUPPET)
    added = named(lab, "mine")
    assert (added.builtin, added.installed, added.command) == (False, True, PUPPET)
    assert [check.status for check in lab.backends.check("mine")] == ["ok", "ok"]

    lab.backends.remove("mine")
    assert named(lab, "mine") is None


@pytest.mark.parametrize(
    ("name", "command", "code", "says"),
    [
        ("My Agent", PUPPET, "invalid", "lowercase letters"),
        ("claude", PUPPET, "conflict", "Choose another name"),
        ("empty", [], "invalid", "timon backend add NAME -- COMMAND"),
        ("relative", ["./agent"], "invalid", "absolute path"),
        ("joined", ["sh -c true"], "invalid", "a word of its own"),
    ],
)
def test_a_bad_backend_is_refused_with_the_fix(lab, name, command, code, says):
    with refused(code, says):
        lab.backends.add(name, command)


def test_a_backend_that_ships_with_timon_cannot_be_removed(lab):
    with refused("invalid", "ships with Timon"):
        lab.backends.remove("demo")


def test_a_program_that_does_not_speak_acp_fails_its_check_with_its_last_output(lab):
    lab.backends.add("mute", [sys.executable, "-c", "raise SystemExit('unknown flag')"])
    [check] = lab.backends.check("mute")
    lab.backends.remove("mute")
    assert check.status == "failed"
    assert "exited with code 1" in check.detail
    assert "unknown flag" in check.detail


def test_a_cli_that_is_not_installed_names_the_fix_and_has_built_in_models(lab, tmp_path):
    if named(lab, "gemini").installed:
        pytest.skip("Gemini CLI is installed for the whole machine.")
    fix = "timon backend install gemini"
    [check] = lab.backends.check("gemini")
    assert (check.status, fix in check.fix) == ("absent", True)
    assert {model.source for model in lab.backends.models("gemini")} == {"builtin"}

    lab.agents.create("uninstalled", cwd=tmp_path, backend="gemini", prompt="Help.")
    with refused("unavailable", fix):
        lab.agent("uninstalled").run("Hello.")


def test_claude_without_its_extra_names_the_fix_though_a_claude_is_on_path(tmp_path, monkeypatch):
    (tmp_path / "claude").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)
    with refused("invalid", r'pip install "\.\[claude\]".*on PATH is not enough') as refusal:
        asyncio.run(ClaudeDriver().install())
    assert ClaudeDriver().describe().fix in refusal.value.message
