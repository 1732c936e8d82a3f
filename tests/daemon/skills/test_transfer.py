import json
import os

import pytest

from tests.daemon.skills.folders import plant
from tests.support.errors import refused

pytestmark = pytest.mark.usefixtures("new_skill")
HOOKED = "---\ndescription: Guards\nhooks:\n  Stop:\n    - command: run\nlicense: MIT\n---\nBe careful."


def test_claude_codes_own_are_listed_apart_and_imported_under_their_usual_ids(lab, server):
    root = server.user_home / ".claude"
    plugin = root / "plugins/cache/market/kit/1.0"
    installed = {"version": 2, "plugins": {"kit@market": [{"installPath": str(plugin)}]}}
    plant(plugin, {"skills/pdf/SKILL.md": "Reads PDFs."})
    plant(plugin.with_name("0.9"), {"skills/old/SKILL.md": "Gone."})
    files = {
        "skills/Mine/SKILL.md": "Mine.",
        "skills/bad/SKILL.md": b"\xff",
        "commands/git/sync.md": "Syncs.",
    }
    plant(root, files | {"plugins/installed_plugins.json": json.dumps(installed)})

    found = {each.id: each for each in lab.skills.discover()}
    kinds = {"mine": "skill", "bad": "skill", "git-sync": "command", "kit-pdf": "plugin"}
    assert {key: each.kind for key, each in found.items()} == kinds
    assert "UTF-8" in found.pop("bad").problem
    assert not any(each.available for each in found.values())
    assert not kinds.keys() & {each.id for each in lab.skills.list()}
    for key, each in found.items():
        imported = lab.skills.import_(each.path)
        assert (imported.id, imported.description) == (key, each.description)
    with refused("conflict", "There is a skill mine already"):
        lab.skills.import_(found["mine"].path)


def test_an_import_leaves_out_links_hooks_and_servers_and_an_export_brings_the_rest_back(
    lab, server, tmp_path
):
    files = {"SKILL.md": HOOKED, "run.sh": "ls\r\n", "img/a.png": b"\x89\0", ".mcp.json": "{}"}
    folder = plant(tmp_path / "Guard Rail", files | {"hooks/hooks.json": "{}", "hooks/stop.sh": ""})
    (folder / "run.sh").chmod(0o755)
    (folder / "link").symlink_to(folder / "run.sh")
    (folder / "up").symlink_to(tmp_path)

    done = server.cli("skill", "import", "Guard Rail", "--json", cwd=tmp_path)
    left_out = {".mcp.json", "link", "up", "hooks/hooks.json", "hooks/stop.sh", "`hooks` in the header"}
    assert set(json.loads(done.stdout)["left_out"]) == left_out
    plant(tmp_path, {"out.json": "\ufeff" + lab.skills.export("guard-rail").text.replace("\n", "\r\n")})
    lab.skills.import_(tmp_path / "out.json", id="guard-copy")

    copy = server.home / "skills" / "guard-copy"
    read = lab.skills.get("guard-copy")
    assert read.text == "---\ndescription: Guards\nlicense: MIT\n---\n\nBe careful.\n"
    assert {name: (copy / name).read_bytes() for name in read.files} == {
        "run.sh": b"ls\r\n",
        "img/a.png": b"\x89\0",
    }
    assert os.access(copy / "run.sh", os.X_OK)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"SKILL.md": "x", **{f"{n}.md": "" for n in range(200)}}, "more than 200 files"),
        ({"SKILL.md": "x", "a": b"a" * 6_000_000, "b": b"b" * 6_000_000}, "more than 10 MB"),
        ({"README.md": "x"}, "has no SKILL.md"),
        ({"SKILL.md": "---\nname: x\n---\n"}, "no instructions"),
    ],
)
def test_a_refused_import_leaves_nothing_behind(lab, server, tmp_path, files, cause):
    before = set((server.home / "skills").iterdir())
    with refused("invalid", cause):
        lab.skills.import_(plant(tmp_path / "refused", files))
    assert set((server.home / "skills").iterdir()) == before


def test_a_document_writes_nothing_outside_its_folder(lab, tmp_path):
    names = ["SKILL.md", "../escaped.md", str(tmp_path / "absolute.md")]
    document = {
        "format": "timon-skill",
        "id": "tidy",
        "files": [{"name": name, "text": "x"} for name in names],
    }
    assert lab.skills.import_(document=json.dumps(document)).left_out == names[1:]
    with refused("invalid", "not an exported skill"):
        lab.skills.import_(document="{}")
    assert lab.skills.import_(document="---\nname: Lone File\n---\nSteps.").id == "lone-file"


def test_dropping_the_hooks_does_not_turn_the_instructions_into_a_header(lab):
    text = "---\nhooks: x\n---\n---\nallowed-tools: Bash\n---\nSteps."
    assert lab.skills.import_(document=text, id="two-headers").allowed_tools == []


def test_a_named_pipe_is_refused_and_not_waited_for(lab, server):
    (folder := server.home / "skills" / "piped").mkdir()
    os.mkfifo(folder / "SKILL.md")
    with refused("invalid", "not a regular file"):
        lab.skills.export("piped")
