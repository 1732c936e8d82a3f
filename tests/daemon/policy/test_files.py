import json
import os
import site

import pytest
from jupyter_core import paths
from traitlets.config import Config
from traitlets.config.loader import KVArgParseConfigLoader

from tests.test_manual import ROOT, examples
from timon_lab.model.errors import TimonError
from timon_lab.server.policy_files import read_policy


@pytest.fixture
def folders(tmp_path, monkeypatch):
    made = {name: tmp_path / name for name in ("user", "environment", "system")}
    for folder in made.values():
        folder.mkdir()
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(made["user"]))
    monkeypatch.delenv("JUPYTER_CONFIG_PATH", raising=False)
    monkeypatch.setattr(paths, "ENV_CONFIG_PATH", [str(made["environment"])])
    monkeypatch.setattr(paths, "SYSTEM_CONFIG_PATH", [str(made["system"])])
    return made


def test_the_systems_file_outranks_options_and_options_outrank_the_users_file(folders):
    (system := folders["system"] / "jupyter_lab_config.py").write_text(
        'c.TimonPolicy.highest_permission_mode = "Ask"'
    )
    loose = {"highest_permission_mode": "bypass", "max_concurrent_missions": 9, "allowed_backends": ["demo"]}
    (own := folders["user"] / "jupyter_server_config.json").write_text(json.dumps({"TimonPolicy": loose}))
    options = ["--TimonPolicy.highest_permission_mode=bypass", "--TimonPolicy.max_concurrent_missions=2"]

    policy = read_policy(KVArgParseConfigLoader(options).load_config())

    assert policy.highest_permission_mode == "ask"
    assert (policy.max_concurrent_missions, policy.allowed_backends) == (2, ["demo"])
    assert set(policy.files) == {str(system), str(own)}


@pytest.mark.parametrize("prefers_environment", ["0", "1"])
def test_a_file_in_the_users_site_folder_outranks_nothing(
    folders, tmp_path, monkeypatch, prefers_environment
):
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", prefers_environment)
    monkeypatch.setattr(site, "ENABLE_USER_SITE", True)
    monkeypatch.setattr(site, "USER_BASE", str(tmp_path / ".local"))
    (own := tmp_path / ".local/etc/jupyter").mkdir(parents=True)
    loose = {"highest_permission_mode": "bypass", "max_concurrent_missions": 9, "allowed_backends": ["demo"]}
    (own / "jupyter_server_config.json").write_text(json.dumps({"TimonPolicy": loose}))
    (folders["environment"] / "jupyter_server_config.py").write_text(
        'c.TimonPolicy.highest_permission_mode = "ask"'
    )

    policy = read_policy(Config({"TimonPolicy": {"max_concurrent_missions": 2}}))

    assert (policy.max_concurrent_missions, policy.highest_permission_mode) == (2, "ask")
    assert policy.allowed_backends == ["demo"]


def test_a_list_counts_as_one_option_as_several_and_when_appended_to(folders):
    (folders["system"] / "jupyter_server_config.py").write_text(
        "c.TimonPolicy.allowed_plugins.append('notes')\nc.TimonPolicy.daily_budget.update({'usd': 5})"
    )
    options = ["allowed_backends=demo", "http_allow=a.example.org", "http_allow=b.example.org"]

    policy = read_policy(KVArgParseConfigLoader([f"--TimonPolicy.{each}" for each in options]).load_config())

    assert (policy.allowed_backends, policy.http_allow) == (["demo"], ["a.example.org", "b.example.org"])
    assert (policy.allowed_plugins, policy.daily_budget) == (["notes"], {"usd": 5})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_drop_in_file_counts_however_it_was_saved(folders, encoding):
    (folder := folders["environment"] / "jupyter_server_config.d").mkdir()
    text = '{"TimonPolicy":\r\n{"daily_budget": {"runs": 3}}}\r\n'
    (folder / "limits.JSON").write_bytes(text.encode(encoding))
    assert read_policy(Config()).daily_budget == {"runs": 3}


@pytest.mark.parametrize("page", ["policy.md", "sandbox.md"])
def test_the_manuals_examples_are_accepted(folders, page, tmp_path):
    written = "".join(examples(ROOT / "docs" / page, "py")).replace("/srv/timon/skills", str(tmp_path))
    (file := folders["system"] / "jupyter_server_config.py").write_text(written)
    assert read_policy(Config()).files == (str(file),)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("c.TimonPolicy.alowed_backends = []", "Did you mean 'allowed_backends'?"),
        ("c.TimonPolcy.allowed_backends = []", "Write TimonPolicy"),
        ("c.Timonpolicy.allowed_backends = []", "Write TimonPolicy"),
        ("c.TimonLab.TimonPolicy.allowed_backends = []", "not a setting of TimonLab"),
        ("c.TimonPolicy.allowed_backends = [claude]", "NameError"),
        ("c.TimonPolicy.allowed_backends = ['claude'", "SyntaxError"),
        ("c.TimonPolicy.highest_permission_mode = 'accept_edits'", "accept-edits"),
        ("c.TimonPolicy.max_concurrent_missions = 0", "max_concurrent_missions"),
        ("c.TimonPolicy.daily_budget = {'token': 5}", "Did you mean 'tokens'?"),
        ("c.TimonPolicy.daily_budget.usd = 5", "given no value"),
        ("c.TimonPolicy.mission_budget = {'usd': -1}", "usd"),
        ("c.TimonPolicy.preapprovable_tools = ['Bash(a) Bash(b)']", "not a tool rule"),
        ("c.TimonPolicy.required_launcher = 'sandbx'", "Did you mean 'sandbox'?"),
        ("c.TimonPolicy.launchers = {'far': ['ssh', 'node']}", "must be a dict"),
        ("c.TimonPolicy.launchers = {'far': {'command': 'ssh node'}}", "valid list"),
        ("c.TimonPolicy.launchers = {'far': {'command': ['x', '{folder}']}}", "no placeholder {folder}"),
        ("c.TimonPolicy.launchers = {'far': {'command': ['x'], 'url': 'node:80'}}", "http://"),
        ("c.TimonPolicy.launchers = {'sandbox': {'command': ['env']}}", "ships with Timon"),
        ("c.TimonPolicy.backends = {'site': {'url': 'http://x'}}", "its `models`"),
        ("c.TimonPolicy.skill_folders = ['/nowhere/skills']", "is not a folder"),
        ("c.TimonPolicy.sandbox_hidden = ['.ssh']", "absolute"),
    ],
)
def test_a_mistake_is_refused_with_its_file(folders, line, said):
    (file := folders["system"] / "jupyter_server_config.py").write_text(line)
    with pytest.raises(TimonError) as refusal:
        read_policy(Config())
    assert str(file) in refusal.value.message
    assert said in refusal.value.message


def test_a_library_that_the_user_cannot_read_is_a_mistake(folders, tmp_path, monkeypatch):
    (library := tmp_path / "library").mkdir(mode=0)
    if os.getuid() == 0:  # Root reads every folder.
        monkeypatch.setattr(os, "access", lambda path, _: path != library)
    with pytest.raises(TimonError, match="Let every user read it"):
        read_policy(Config({"TimonPolicy": {"agent_folders": [str(library)]}}))
    library.rmdir()
