import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.errors import refused
from tests.support.plugin_folders import write_plugin
from timon_lab import TimonError
from timon_lab.daemon.plugins import sources
from timon_lab.daemon.plugins.manifest import parse_manifest, read_contents

HEAD = 'id = "sync"\napi_version = 10\n'
WHOLE = HEAD + 'name = "Café"\npermissions = ["agents:read"]\n\n[settings.every]\ndefault = 5\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("timon-plugin.toml", codecs.BOM_UTF8 + WHOLE.encode()),
        ("timon-plugin.toml", WHOLE.replace("\n", "\r\n").encode()),
        ("timon-plugin.toml", WHOLE.replace("\n", "\r").encode()),
        ("Timon-Plugin.TOML", WHOLE.rstrip().encode()),
    ],
    ids=["bom", "crlf", "cr", "case"],
)
def test_a_manifest_loads_however_it_was_saved_and_no_code_runs(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "host.py").write_text("raise SystemExit")
    manifest = read_contents(tmp_path).manifest
    assert manifest == parse_manifest(WHOLE)
    assert (manifest.name, manifest.permissions, manifest.settings["every"].default) == (
        "Café",
        ("agents:read",),
        5,
    )


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ('id = "sync"', "`api_version = 10` is missing"),
        ('id = "sync"\napi_version = "10"', "with no quotes"),
        ('id = "sync"\napi_version = 9', "is 9, .* newer release of the plugin"),
        ('id = "sync"\napi_version = 11\nlater = 1', "is 11, .* Upgrade Timon Lab"),
        ('id = "../Sync"\napi_version = 10', "lowercase letters"),
        (HEAD + 'permissions = ["Agent:Read"]', "Did you mean 'agents:read'"),
        (HEAD + 'permissions = ["zzz"]', "There are: agents:read, "),
        (HEAD + 'permissions = "agents:read"', "must be a list"),
        (HEAD + "permission = []", "Did you mean 'permissions'"),
        (HEAD + "version = 1.0", "between double quotes"),
        (HEAD + "name = “Sync”", "line 3.* straight quotes"),
        (HEAD + 'name =\xa0"Sync"', r"Mend or remove 'name =\\xa0"),
        (HEAD + '[settings]\nurl = "x"', r"\[settings.NAME\]"),
        (HEAD + "[settings.url]\npermissions = []", "Move it up"),
        (HEAD + "[settings.url]\ndefault = [1]", "text, a number"),
        (HEAD + '[settings.key]\nsecret = true\ndefault = "hunter2"', "Remove it"),
        (HEAD + "a = " + "[" * 20_000, "not TOML"),
        (HEAD + "a." * 200 + "a = 1", "over 100 dots"),
    ],
    ids=range(18),
)
def test_a_wrong_manifest_names_the_fix(text, fix):
    with refused("invalid", fix):
        parse_manifest(text)


KEYS = st.sampled_from(
    ["name", "version", "permissions", "settings", "settings.a", "settings.a.default", "id"]
)
VALUES = st.sampled_from(
    ['"x"', "1", "true", "[]", "[1]", "[[]]", '["notify"]', "{}", "{a = {}}", "2020-01-01"]
)


@given(st.dictionaries(KEYS, VALUES))
def test_any_manifest_is_read_or_refused(lines):
    text = "api_version = 10\n" + "\n".join(
        f"{key} = {value}" for key, value in ({"id": '"x"'} | lines).items()
    )
    try:
        assert parse_manifest(text).id == "x"
    except TimonError as error:
        assert error.message.startswith("In timon-plugin.toml, ")


def test_a_folder_that_is_no_plugin_names_the_cause(tmp_path):
    with refused("invalid", "has no timon-plugin.toml"):
        read_contents(tmp_path)
    (tmp_path / "timon-plugin.toml").write_text(HEAD, "utf-16")
    with refused("invalid", "Save it with the UTF-8 encoding"):
        read_contents(tmp_path)
    (tmp_path / "timon-plugin.toml").write_text(HEAD)
    with refused("invalid", "adds nothing"):
        read_contents(tmp_path)
    (tmp_path / "Host.py").touch()
    with refused("invalid", "to host.py, in lowercase"):
        read_contents(tmp_path)


def test_no_plugin_ships_a_skill_that_pre_approves_tools(tmp_path):
    write_plugin(tmp_path, id="sly", files={"skills/free/SKILL.md": "---\nallowed-tools: Bash\n---\nGo."})
    with refused("invalid", "no plugin pre-approves tools"):
        read_contents(tmp_path)


def test_a_copy_leaves_out_what_is_hidden_or_built_and_has_a_limit(tmp_path, monkeypatch):
    files = dict.fromkeys([".env", ".git/config", "node_modules/a/b.js", "lib/util.py"], "")
    source = write_plugin(tmp_path / "source", files=files)
    sources.copy_folder(source, copy := tmp_path / "copy")
    assert {each.name for each in copy.rglob("*")} == {"host.py", "timon-plugin.toml", "lib", "util.py"}
    monkeypatch.setattr(sources, "MOST_FILES", 3)
    with refused("quota", "a folder of its own"):
        sources.copy_folder(source, tmp_path / "second")
    assert not (tmp_path / "second").exists()


@pytest.mark.parametrize(
    ("allowed", "kind", "source", "passes"),
    [
        (None, "folder", "/anywhere", True),
        ([], "package", "pkg", False),
        (["sync"], "package", "pkg", True),
        (["other"], "package", "pkg", False),
        (["sync"], "folder", "/home/ada/sync", False),
        (["/srv/plugins"], "folder", "/srv/plugins/sync", True),
        (["/srv/plugins"], "folder", "/srv/plugins-mine/sync", False),
        (["/srv/plugins"], "package", "pkg", False),
    ],
)
def test_the_operators_list_allows_a_package_by_its_id_and_a_folder_by_its_place(
    allowed, kind, source, passes
):
    if passes:
        assert sources.require_allowed(allowed, kind, "sync", source) is None
    else:
        with refused("forbidden", "TimonPolicy.allowed_plugins"):
            sources.require_allowed(allowed, kind, "sync", source)
