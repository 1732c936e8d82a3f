"""Installing, setting up and removing real plugins, in a daemon in this process."""

import json
import shutil
import sys

from tests.support.errors import refused
from tests.support.plugin_folders import PING, threads_of, write_plugin
from tests.support.server import until
from timon_lab.cli.plugins import new

COUNTER = """
from .words import WORD
await ctx.state.put("starts", await ctx.state.get("starts", 0) + 1)

@ctx.route
async def hello():
    return [WORD, await ctx.state.get("starts")]
"""


def test_each_change_takes_effect_at_once_and_survives_a_restart(hosted, tmp_path):
    skill = {"skills/greet/SKILL.md": "Say hello."}
    hosted.install(COUNTER, files={"words.py": "WORD = 'one'", **skill})
    assert hosted.call("hello") == ["one", 1]
    hosted("skill.attach", id="greet", scope="all")
    with refused("forbidden", "comes with the plugin probe"):
        hosted("skill.put", id="greet", text="Mine.")

    # What runs is the copy, until a person installs it again.
    (tmp_path / "probe/words.py").write_text("WORD = 'two'")
    hosted.restart()
    assert hosted.call("hello") == ["one", 2]
    hosted("plugin.install", folder=str(tmp_path / "probe"))
    assert hosted.call("hello") == ["two", 3]

    assert hosted("plugin.disable", id="probe").state == "disabled"
    hosted.restart()
    with refused("unavailable", "is disabled"):
        hosted.call("hello")
    assert hosted("skill.list", query="greet") == []
    assert hosted("plugin.enable", id="probe").state == "running"
    assert hosted.call("hello") == ["two", 4]
    assert [each.id for each in hosted("skill.resolve", agent="_main") if each.scope == "all"] == ["greet"]

    hosted("plugin.remove", id="probe")
    until(lambda: not threads_of("probe"), "its thread to end")
    hosted.restart()
    assert hosted("plugin.list") == [] and not (hosted.home.plugins / "probe").exists()
    hosted("plugin.install", folder=str(tmp_path / "probe"))
    assert hosted.call("hello") == ["two", 1]


def test_plugins_that_start_together_all_start(hosted, monkeypatch):
    names = ["first", "second", "third"]
    for name in names:
        hosted.install(PING, id=name)
    # Dropping these one by one would take long enough for the plugins' threads to meet.
    missing = dict.fromkeys(f"/missing/{number}" for number in range(200_000))
    monkeypatch.setattr(sys, "path_importer_cache", sys.path_importer_cache | missing)
    hosted.restart()
    assert [hosted.call("ping", name) for name in names] == ["pong"] * 3


def test_a_refused_install_leaves_the_running_plugin_as_it_is(hosted, tmp_path):
    hosted.install(PING)
    folder = write_plugin(tmp_path / "probe", permissions=["agents:read", "skills:write"])
    offer = hosted("plugin.inspect", folder=str(folder))
    marks = [(each.name, each.sensitive, each.granted) for each in offer.permissions]
    assert offer.installed and marks == [("agents:read", False, False), ("skills:write", True, False)]
    with refused("invalid", "`grant` lacks: skills:write"):
        hosted("plugin.install", folder=str(folder), grant=["agents:read"])
    with refused("invalid", "absolute path"):
        hosted("plugin.install", folder="~no-such-user/probe")
    # The copy would take its place, without its dotfiles.
    own = write_plugin(hosted.home.plugins / "own", files={".git/HEAD": "ref: refs/heads/main"})
    with refused("invalid", "Move the folder elsewhere"):
        hosted("plugin.install", folder=str(own))
    assert (own / ".git/HEAD").exists()
    assert hosted.call("ping") == "pong" and hosted("plugin.get", id="probe").permissions == []


def test_a_package_is_found_without_running_and_gets_no_more_by_an_upgrade(hosted, tmp_path, monkeypatch):
    site, ran = tmp_path / "site", tmp_path / "ran"
    (info := site / "acme-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[timon_lab.plugins]\nacme = acme_for_tests.timon\n")
    write_plugin(folder := site / "acme_for_tests/timon", PING, id="acme")
    (site / "acme_for_tests/__init__.py").write_text(f"open({str(ran)!r}, 'w').close()")
    monkeypatch.syspath_prepend(site)
    assert [(each.id, each.problem) for each in hosted("plugin.available")] == [("acme", None)]
    assert not ran.exists()
    hosted("plugin.install", package="acme")
    assert hosted.call("ping", "acme") == "pong" and ran.exists()

    counting = "@ctx.route\nasync def count():\n    return len(await ctx.agents.list())"
    write_plugin(folder, counting, id="acme", permissions=["agents:read"])
    hosted.restart()
    with refused("forbidden", "needs the permission agents:read"):
        hosted.call("count", "acme")
    assert "also asks for agents:read" in hosted.notified("asks for more").body
    assert hosted("plugin.install", package="acme", grant=["agents:read"]).problem is None
    assert hosted.call("count", "acme") == 1

    shutil.rmtree(info)
    assert "Install its package" in hosted("plugin.enable", id="acme").problem


def test_the_operators_list_holds_at_install_and_for_what_is_installed(hosted, tmp_path):
    hosted.install(PING)
    hosted.policy.allowed_plugins = ["probe", str(tmp_path / "approved")]
    hosted.restart()
    assert "operator does not allow" in hosted.in_state("failed").problem
    for operation, arguments in (
        ("enable", {"id": "probe"}),
        ("install", {"folder": str(tmp_path / "probe")}),
    ):
        with refused("forbidden", "allowed_plugins"):
            hosted(f"plugin.{operation}", **arguments)
    write_plugin(tmp_path / "approved/fine", PING)
    (tmp_path / "approved/link").symlink_to(tmp_path / "probe")
    with refused("forbidden"):
        hosted("plugin.install", folder=str(tmp_path / "approved/link"))
    assert hosted("plugin.install", folder=str(tmp_path / "approved/fine")).state == "running"


def test_settings_are_typed_kept_and_a_secret_stays_in_the_vault(hosted):
    settings = "[settings.limit]\ndefault = 5\n[settings.token]\nsecret = true"
    reading = """
        @ctx.route
        async def read():
            ctx.log.info("With %s", token := ctx.settings["token"])
            await ctx.state.put("token", token)
            return [ctx.settings["limit"], token and len(token)]
        """
    hosted.install(reading, manifest=settings)
    assert hosted.call("read") == [5, None]
    hosted("vault.put", name="ACME", value=(secret := "a-secret-for-acme"))
    for wrong, code, fix in (
        ({"limit": "many"}, "invalid", "takes a whole number"),
        ({"limits": 1}, "not_found", "Did you mean 'limit'"),
        ({"limit": 9, "token": secret}, "invalid", "takes the name of a secret"),
    ):
        with refused(code, fix):
            hosted("plugin.configure", id="probe", settings=wrong)
    hosted("plugin.configure", id="probe", settings={"limit": "7", "token": "ACME"})
    hosted.install(reading, manifest=settings)
    assert hosted.call("read") == [7, len(secret)]
    assert "With ***" in hosted.daemon.plugins.named("probe").diary.text
    [row] = hosted.run(hosted.daemon.missions.around.store.rows("FROM store.plugin_state"))
    assert row["value"] == '"***"'
    hosted("plugin.configure", id="probe", settings={"limit": None})
    assert hosted.call("read")[0] == 5


def test_removing_switches_off_and_names_its_automations_and_disabling_changes_none(hosted, tmp_path):
    making = f"""
        @ctx.route
        async def make():
            await ctx.agents.create("worker", cwd={str(tmp_path)!r}, backend="demo")
            await ctx.routines.create("Its routine", agent="worker", cron="0 3 * * *", prompt="Go.")
            action, step = dict(type="notify", title="Hi"), dict(id="a", agent="worker", prompt="Go.")
            await ctx.triggers.create("Its trigger", cron="0 4 * * *", actions=[action])
            await ctx.pipelines.create("Its pipeline", steps=[step])
        """
    asked = ["agents:manage", "routines:write", "triggers:write", "pipelines:write", "kanban:write", "notify"]
    hosted.install(making, permissions=asked)
    hosted.call("make")
    hosted("routine.create", name="A person's", agent="worker", cron="0 3 * * *", prompt="Go.")

    def rows():
        return [*hosted("routine.list"), *hosted("trigger.list"), *hosted("pipeline.list")]

    before = rows()
    hosted("plugin.disable", id="probe")
    assert rows() == before
    removed = hosted("plugin.remove", id="probe")
    assert (removed.routines, removed.triggers) == (["Its routine"], ["Its trigger"])
    hosted.restart()
    persons, routine, trigger, pipeline = rows()
    assert (persons, pipeline) == (before[0], before[3])
    assert [(each.enabled, each.next_run) for each in (routine, trigger)] == [(False, None)] * 2


def test_the_sync_template_keeps_agents_in_step_with_a_roster(hosted, tmp_path, capsys):
    new.main([str(folder := tmp_path / "Team Sync"), "--template", "sync"], standalone_mode=False)
    assert f"timon plugin install '{folder}'" in capsys.readouterr().out
    asked = [each.name for each in hosted("plugin.inspect", folder=str(folder)).permissions]
    hosted("plugin.install", folder=str(folder), grant=asked)

    def team():
        return {each.name: each.id for each in hosted("agent.list") if each.plugin == "team-sync"}

    hosted.until(lambda agents: len(agents) == 3, "agent.list")
    assert hosted.call("sync", "team-sync") == ["team-sync-writer", "team-sync-analyst"]
    writer = team()["team-sync-writer"]

    (roster := tmp_path / "roster.json").write_text(
        json.dumps([{"id": "1", "name": "poet", "prompt": "Rhyme."}])
    )
    hosted("plugin.configure", id="team-sync", settings={"roster": str(roster)})
    hosted.call("sync", "team-sync")
    assert team() == {"poet": writer}
    assert hosted("agent.doc.get", agent="poet", file="system-prompt.md").text.strip() == "Rhyme."

    roster.write_text("<html>Down for maintenance</html>")
    with refused("unavailable", "Invalid JSON"):
        hosted.call("sync", "team-sync")
    assert team() == {"poet": writer}
