import asyncio
import base64
import json
import os
import shutil
import stat
import subprocess
import zipfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from tests.daemon.agents.at_work import PNG
from tests.support.errors import refused
from tests.support.homes import files_of
from tests.support.server import TIMON
from timon_lab.daemon.backups import packing, restoring, shelf
from timon_lab.daemon.backups.archive import MANIFEST
from timon_lab.daemon.backups.contents import DATABASE
from timon_lab.daemon.backups.opening import prepare
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.formats import stored_format
from timon_lab.daemon.store.migrations import MIGRATIONS, migrate
from timon_lab.home import Address, Home

PICTURE = base64.b64encode(PNG).decode()
NEWER = (*MIGRATIONS, "CREATE TABLE store.future (x INTEGER)")


def timon(home, *arguments):
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home.root.parent), "TIMON_HOME": str(home.root)}
    return subprocess.run([TIMON, *map(str, arguments)], capture_output=True, text=True, env=environment)


def home_at_rest(root, migrations=MIGRATIONS, soul="Be kind."):
    home = Home(root)
    for folder in (home.database.parent, home.agents / "writer"):
        folder.mkdir(parents=True)
    (home.agents / "writer" / "SOUL.md").write_text(soul)
    home.claim().close()
    with duckdb.connect(home.database) as connection:
        migrate(connection, migrations)
    return home


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return packing.pack_at_rest(home_at_rest(tmp_path_factory.mktemp("source")), "manual").path


def test_a_backup_taken_during_streaming_restores_into_an_empty_home_whole(open_home, tmp_path):
    old = open_home("old")
    worker, main = old.hire(prompt="Be brief."), old("agent.main.get")
    old.hire("leaver")
    old("agent.delete", name="leaver")
    old("agent.doc.put", agent="worker", file="SOUL.md", text="Curious.")
    old("agent.picture.set", agent="worker", data=PICTURE)
    old("skill.create", id="style", description="How to write.")
    old("vault.put", name="SHOP_KEY", value="a-secret-of-the-shop")
    task = old("task.add", title="Call Ada", type="todo")
    old("task.file.put", task_id=task.id, name="notes.txt", data=base64.b64encode(b"Ring twice.").decode())
    (script := old.home.skills / "style" / "check.sh").write_text("true")
    script.chmod(0o755)
    (old.home.skills / "linked").symlink_to(tmp_path / "elsewhere")
    (old.home.worktrees / "large").mkdir(parents=True)
    os.mkfifo(gate := tmp_path / "gate")
    table = {"name": "sales.csv", "data": base64.b64encode(b"a,b").decode()}
    mission = old.spawn({"flood": 300}, {"hold": str(gate)}, {"flood": 3000}, attachments=[table])

    def said(home):
        return home.rows("select string_agg(text, '' order by seq) from messages where role = 'agent'")[0][0]

    cursor = old("mission.events").cursor
    while "chunk 000299" not in (said(old) or ""):
        cursor = old("mission.events", after=cursor).cursor
    gate.write_text("")
    backup = old("backup.create")
    assert old.finish(mission).state == "done"
    whole = said(old)
    assert whole.count("chunk") == 3300
    assert (backup.agents, backup.skills, backup.missions, backup.problem) == (2, 1, 1, None)
    assert stat.S_IMODE(Path(backup.path).stat().st_mode) == 0o600 and old("backup.list") == [backup]
    explained = old.rows("from view_columns")
    old.close()
    kept = shutil.copy(backup.path, tmp_path / "Kept Backup.ZIP")
    written = {name: files_of(old.home.root / name) for name in ("agents", "skills", "trash", "tasks")}
    shutil.rmtree(old.home.root)

    done = timon(Home(tmp_path / "new"), "backup", "restore", kept, "--json")
    assert json.loads(done.stdout)["replaced"] is None, done.stderr
    assert {name: files_of(tmp_path / "new" / name) for name in written} == written
    new = open_home("new")
    assert os.access(new.home.skills / "style" / "check.sh", os.X_OK) and not new.home.worktrees.exists()
    assert new.rows("from view_columns") == explained
    assert whole.startswith(said(new)) and said(new).count("chunk") >= 300
    assert new.rows("select state, reason from missions") == [["interrupted", "restart"]]
    assert (new("agent.get", name="worker").id, new("agent.main.get").id) == (worker.id, main.id)
    assert new("agent.main.get").cwd == str(new.home.root / "workspace")
    assert new("agent.picture.get", agent="worker") and new("task.get", task_id=task.id).title == "Call Ada"
    assert new("agent.trash.restore", agent="leaver").name == "leaver"
    steps = [
        {"shell": 'test "$SHOP_KEY" = a-secret-of-the-shop && find "$TIMON_SCRATCH" -type f | xargs cat'}
    ]
    assert "a,b" in new.finish(new("mission.send", mission_id=mission.id, text=json.dumps(steps))).text


def test_a_backup_holds_a_vault_key_that_is_a_link_and_can_be_restored(open_home, tmp_path):
    old = open_home("old")
    old("vault.put", name="SHOP_KEY", value="a-secret-of-the-shop")
    key = old.home.root / ".vault" / "key"
    key.symlink_to(key.rename(tmp_path / "key"))
    key.with_name("lost").symlink_to(tmp_path / "nowhere")
    backup = old("backup.create")
    (tmp_path / "key").unlink()
    restoring.restore_at_rest(Home(tmp_path / "new"), Path(backup.path))
    assert [each.name for each in open_home("new")("vault.list")] == ["SHOP_KEY"]
    assert backup.unreadable == [".vault/lost"]


def test_a_failed_backup_leaves_nothing_and_the_nightly_one_says_so(open_home, monkeypatch):
    home = open_home()
    system = home.daemon.automations.system
    nightly = system.declared[0]

    free = iter([10**12] * 3)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free, 0)))
        home.run(system.run_due(system.next_run(nightly)))
    assert not list(home.home.backups.iterdir()) and not home.home.database_copy.parent.exists()
    [failed], [told] = home("routine.runs", name="nightly backup"), home("notification.list")
    assert failed.status == "failed" and "MB free" in told.body and told.title == "Nightly backup failed"
    assert (system.next_run(nightly) - failed.started_at).total_seconds() <= 3600

    assert home("routine.run", name="Nightly backup").status == "done"
    assert [each.reason for each in home("backup.list")] == ["nightly"]
    assert home.rows("select count(*) from missions") == [[0]]


def test_timons_own_routines_are_a_superadmins_to_see_and_nobodys_to_change(open_home):
    home, admin = open_home(), Principal.user("ada")
    assert home("routine.list") == [] and not home.daemon.automations.has_work_ahead
    own = home("routine.list", system=True)
    assert [(each.name, each.system) for each in own] == [
        ("Nightly backup", True),
        ("Nightly clean-up", True),
    ]
    assert home("routine.list", admin, system=True) == []
    for verb in ("update", "enable", "disable", "delete"):
        with refused("forbidden", "nobody changes it"):
            home(f"routine.{verb}", name="Nightly backup")
    for verb in ("get", "runs", "run", "update", "delete"):
        with refused("not_found"):
            home(f"routine.{verb}", admin, name="Nightly backup")
    home("routine.run", name="nightly-clean-up")
    assert home.rows("select count(*) from automation_runs") == [[0]]

    home("routine.create", name="Nightly backup", agent=home.hire().name, cron="@daily", prompt="Dump it.")
    assert not home("routine.get", name="Nightly backup").system
    assert home("routine.get", name="nightly-backup").system

    backup = home("backup.create", admin)
    for verb, arguments in {
        "restore": {"backup": backup.name},
        "delete": {"name": backup.name},
        "create": {"folder": str(home.home.root.parent)},
    }.items():
        with refused("forbidden", "superadmin"):
            home(f"backup.{verb}", admin, **arguments)
    with refused("forbidden", "daemon:manage"):
        home("backup.list", replace(admin, rights=admin.rights - {"daemon:manage"}))
    with refused("invalid", "the home's database"):
        home("backup.restore", backup=str(home.home.database))
    with refused("invalid", "is in the home"):
        home("backup.create", folder=str(home.home.skills))


def test_a_night_that_was_missed_is_made_up_for_soon_after_the_start(open_home):
    home = open_home()
    home.run(home.daemon.missions.around.store.execute("UPDATE store.migrations SET ran_at = '2020-01-01'"))
    system = home.reopen().daemon.automations.system
    assert home("backup.list") == []
    due = home("routine.get", name="Nightly backup").next_run
    assert 0 < (due - packing.now()).total_seconds() <= 60

    async def busy_meanwhile():
        running = asyncio.ensure_future(system.run_due(due))
        await asyncio.sleep(0)
        busy = home.daemon.automations.busy
        await running
        return busy

    assert not home.run(busy_meanwhile())
    assert [each.reason for each in home("backup.list")] == ["nightly"]
    assert home("routine.get", name="Nightly backup").next_run.hour == 3


def test_a_clock_that_was_far_ahead_stops_no_nightly_backup(open_home, monkeypatch):
    today = packing.now().astimezone().replace(hour=12)
    time = today + timedelta(days=365)
    monkeypatch.setattr("timon_lab.daemon.automations.system.now", lambda: time)
    home = open_home()

    def backups_at(start):
        nonlocal time
        for minutes in (0, 2):
            time = start + timedelta(minutes=minutes)
            home.run(home.daemon.automations.system.run_due(time))
        return len(home("backup.list"))

    assert (backups_at(time), backups_at(today)) == (1, 2)
    home.reopen()
    assert [backups_at(today + timedelta(hours=hours)) for hours in (1, 24, 12, 24)] == [2, 3, 3, 3]


def test_a_home_is_backed_up_before_it_is_migrated(tmp_path, open_home):
    home = home_at_rest(tmp_path / "timon", MIGRATIONS[:3])
    prepare(home)
    [backup] = open_home().reopen()("backup.list")
    assert backup.reason == "migration"
    restoring.restore_at_rest(earlier := Home(tmp_path / "earlier"), Path(backup.path))
    assert stored_format(earlier.database) == 3 and files_of(earlier.agents) == {
        "writer/SOUL.md": b"Be kind."
    }

    earlier.backups.write_text("A file is in the way.")
    with refused("unavailable", "cannot back it up first"):
        open_home("earlier")
    assert stored_format(earlier.database) == 3


def test_a_newer_home_is_refused_byte_for_byte_and_can_be_taken_back(tmp_path, good):
    source = home_at_rest(tmp_path / "source")
    with duckdb.connect(source.database) as connection:
        migrate(connection, NEWER)
        # As a crash leaves it: the newer format is only in the log.
        home = Home(shutil.copytree(source.root, tmp_path / "timon"))
    home.announce(Address("http://127.0.0.1:1/", "", 1, "lab"))
    before = files_of(home.root)
    assert f"{DATABASE}.wal" in before
    done = timon(home, "agent", "list")
    assert done.returncode == 1 and "written by a newer release" in done.stderr
    with refused("unavailable", "newer release"):
        prepare(home)
    assert files_of(home.root) == before

    replaced = restoring.restore_at_rest(home, good).replaced
    assert stored_format(home.database) == len(MIGRATIONS)
    assert "newer release" in shelf.named(home, replaced).problem


def test_a_restore_over_a_used_home_loses_nothing_and_can_be_undone(tmp_path, good):
    home = home_at_rest(tmp_path / "timon", soul="Be bold.")
    (home.worktrees / "task").mkdir(parents=True)
    home.tokens.write_text("{}")
    (home.root / "notes.txt").write_text("Mine.")
    replaced = restoring.restore_at_rest(home, good).replaced
    assert files_of(home.agents) == {"writer/SOUL.md": b"Be kind."} and not (home.root / "notes.txt").exists()
    assert (home.worktrees / "task").exists() and home.tokens.exists()
    assert replaced in timon(home, "backup", "list").stdout and not home.read_address()

    restoring.restore_at_rest(home, shelf.located(home, replaced.upper()))
    assert files_of(home.agents) == {"writer/SOUL.md": b"Be bold."} and (home.root / "notes.txt").exists()


@pytest.mark.parametrize(
    ("name", "stays"),
    [
        ("workspace/.cache/embeddings.npy", True),
        ("workspace/tool/node_modules/patched.js", True),
        ("workspace/__pycache__/tool.pyc", False),
        ("skills/style/.venv/pyvenv.cfg", False),
    ],
)
def test_a_restore_sets_aside_the_folders_that_its_own_backup_leaves_out(tmp_path, good, name, stays):
    home = home_at_rest(tmp_path / "timon")
    (home.root / name).parent.mkdir(parents=True)
    (home.root / name).write_text("Mine.")
    replaced = restoring.restore_at_rest(home, good).replaced
    [backup] = shelf.listed(home)
    folder = home.root / f".replaced-{backup.name}"
    assert (replaced, (folder / name).exists()) == (str(folder) if stays else backup.name, stays)


@pytest.mark.parametrize("renames", range(6))
def test_a_restore_that_is_cut_short_is_finished_by_the_next_start(tmp_path, good, monkeypatch, renames):
    home = Home(tmp_path / "timon")
    for folder in (home.agents, home.database.parent):
        folder.mkdir(parents=True)
    home.database.write_text("Damaged.")
    (home.agents / "old.md").write_text("Old.")
    name, rename, left = restoring.stage(home, good).replaced, Path.rename, iter(range(renames))

    def cut_short(*paths):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return rename(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", cut_short)
        restoring.finish(home)
        raise KeyboardInterrupt
    prepare(home)
    assert files_of(home.agents) == {"writer/SOUL.md": b"Be kind."} and stored_format(home.database)
    with zipfile.ZipFile(shelf.named(home, name).path) as kept:
        assert (kept.read("agents/old.md"), kept.read(DATABASE)) == (b"Old.", b"Damaged.")


def test_a_server_that_cannot_open_its_home_finishes_a_restore_when_it_restarts(tmp_path, good):
    home = home_at_rest(tmp_path / "timon", soul="Be bold.")
    with home.claim():
        with refused("conflict", "starting"):
            restoring.restore_at_rest(home, good)
        home.announce(Address("http://127.0.0.1:1/", "", 1, "lab", "Its database is damaged."))
        assert restoring.restore_at_rest(home, good).needs_restart
    prepare(home)
    assert files_of(home.agents) == {"writer/SOUL.md": b"Be kind."}


def rewritten(members=(), links=(), **manifest):
    def change(good, path):
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(path, "w") as target:
            contents = {name: source.read(name) for name in source.namelist()}
            contents[MANIFEST] = json.dumps(json.loads(contents[MANIFEST]) | manifest)
            for name, content in (contents | dict(members)).items():
                if content is not None:
                    target.writestr(name, content)
            for name, leads_to in dict(links).items():
                (link := zipfile.ZipInfo(name)).external_attr = (stat.S_IFLNK | 0o777) << 16
                target.writestr(link, leads_to)

    return change


def flipped(good, path):
    content = bytearray(good.read_bytes())
    content[len(content) // 3] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda good, path: path.write_bytes(good.read_bytes()[:-200]), "damaged"),
        (lambda good, path: path.write_bytes(b""), "damaged"),
        (flipped, "damaged"),
        (rewritten({MANIFEST: None}), "not a Timon backup"),
        (rewritten({MANIFEST: "{"}), "cannot be read"),
        (rewritten({DATABASE: "junk"}), "its database cannot be read"),
        (rewritten(format=len(NEWER)), "newer release"),
        (rewritten(layout=2, reason="unheard of"), "newer release"),
        (rewritten({"../outside": "x"}), "leads outside"),
        (rewritten({"agents/../../../../outside": "x"}), "leads outside"),
        (rewritten({"daemon.lock": "x"}), "does not belong"),
        (rewritten(links={"skills": ".."}), "leads outside"),
        (rewritten(links={"agents/up": "../../../..", "agents/up/outside": "x"}), "leads outside"),
        (rewritten({"agents/up/outside": "x"}, links={"agents/up": "../../../.."}), "does not fit"),
    ],
)
def test_an_archive_that_is_not_right_is_refused_and_changes_nothing(tmp_path, good, spoil, why):
    home = Home(tmp_path / "timon")
    home.agents.mkdir(parents=True)
    home.claim().close()
    spoil(good, path := tmp_path / "spoilt.zip")
    before = set(tmp_path.rglob("*"))
    with refused("invalid", why):
        restoring.restore_at_rest(home, path)
    assert set(tmp_path.rglob("*")) == before


def test_a_half_written_file_is_never_listed_as_good(tmp_path, good):
    home = Home(tmp_path)
    home.backups.mkdir()
    for name in ("cut.zip", ".draft-abc"):
        (home.backups / name).write_bytes(good.read_bytes()[:-30])
    [listed] = shelf.listed(home)
    assert listed.name == "cut" and "damaged" in listed.problem
    prepare(home)
    assert [each.name for each in home.backups.iterdir()] == ["cut.zip"]
