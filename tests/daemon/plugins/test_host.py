"""Real plugins in a daemon in this process."""

import asyncio
import json
import shutil
import sys
import sysconfig
import threading

import pytest

from tests.support.errors import refused
from tests.support.plugin_folders import Barrier, Hosted, write_plugin
from tests.support.server import until
from timon_lab.cli.plugins import new
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.plugins import context, worker
from timon_lab.daemon.plugins.run import MOST_CALLS

PING = "@ctx.route\nasync def ping():\n    return 'pong'\n"
COUNTER = """
from .words import WORD
await ctx.state.put("starts", await ctx.state.get("starts", 0) + 1)

@ctx.route
async def hello():
    return [WORD, await ctx.state.get("starts")]
"""


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    monkeypatch.setenv("HOME", str(tmp_path))
    with asyncio.Runner() as loop:
        yield (made := Hosted(tmp_path, loop))
        made.close()
    masker.hide("vault", [])


def threads_of(plugin):
    return [each for each in threading.enumerate() if each.name == f"plugin:{plugin}"]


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


def test_a_plugin_that_cannot_start_is_reported_and_stops_no_other(hosted):
    hosted.install(PING)
    broken = {
        "syntax": ({"top": "def ("}, "SyntaxError"),
        "exits": ({"top": "sys.exit(3)"}, "SystemExit: 3 (host.py, line 2)"),
        "raises": ({"setup": PING + "1 / 0"}, "ZeroDivisionError: division by zero (host.py, line 7)"),
        "cancels": ({"setup": "raise asyncio.CancelledError"}, "CancelledError"),
        "empty": ({"files": {"host.py": ""}}, "must define `async def setup(ctx)`"),
        "twice": ({"setup": PING + PING}, "two routes named ping"),
        "mute": ({"setup": "@ctx.tool\ndef act(): pass"}, "Give the tool act a docstring"),
        "hasty": ({"setup": "ctx.every(seconds=0)"}, "1 second at least"),
    }
    for name, (parts, problem) in broken.items():
        plugin = hosted.install(id=name, **parts)
        assert (plugin.state, plugin.routes) == ("failed", []) and problem in plugin.problem
        assert problem in hosted.notified(f"{name} has failed").body
    assert "1 / 0" in hosted("plugin.log", id="raises").text
    with refused("unavailable", "has failed"):
        hosted.call("ping", "raises")
    assert hosted.call("ping") == "pong"
    failed = {each.name for each in hosted.daemon.plugins.checks() if each.status == "failed"}
    assert failed == {f"plugin {name}" for name in broken}


def test_a_handlers_error_is_reported_until_it_runs_well(hosted):
    hosted.install(
        """
        from timon_lab.plugin import TimonError

        @ctx.route
        def divide(by: int, json: int = 6):
            return json // by

        @ctx.route
        async def decline(code="conflict", why="Not now."):
            raise TimonError(code, why)

        @ctx.route
        async def stray():
            async def leave():
                sys.exit(1)
            asyncio.create_task(leave())

        @ctx.route
        async def opaque():
            return object()
        """
    )
    for _ in range(2):
        with refused("unavailable", "the route divide failed. ZeroDivisionError"):
            hosted.call("divide", by=0)
    with refused("invalid", "by: Input should be a valid integer.* It takes: by, json"):
        hosted.call("divide", by="x")
    with refused("conflict", "Not now."):
        hosted.call("decline")
    with refused("not_found", "Did you mean 'divide'"):
        hosted.call("divid")
    [failure] = hosted("plugin.get", id="probe").failures
    assert (failure.where, failure.count) == ("the route divide", 2)
    assert "the route divide" in hosted.notified("had an error").body
    assert hosted.call("divide", by="2") == 3
    assert hosted("plugin.get", id="probe").problem is None

    for wrong in ({"code": "busy"}, {"why": 3}):
        with refused("unavailable", "TimonError takes one of the codes invalid, forbidden.*host.py, line"):
            hosted.call("decline", **wrong)
    with refused("unavailable", "Unable to serialize"):
        hosted.call("opaque")
    hosted.call("stray")
    hosted.until(lambda it: "a task of its own: SystemExit" in it.problem, id="probe")
    assert hosted.call("divide", by=3) == 2


def test_timers_repeat_after_an_error_and_end_with_the_plugin(hosted, tmp_path):
    hosted.install(
        f"""
        runs = []

        @ctx.every(seconds=1)
        async def tick():
            runs.append(ctx.caller)
            assert len(runs) > 1, "the first run"
            await ctx.agents.create("made-in-a-job", cwd={str(tmp_path)!r}, backend="demo")
            await asyncio.Event().wait()

        @ctx.on_stop
        async def stopped():
            ctx.log.info("Stopped after %s.", runs)

        @ctx.events.on("agent_created")
        def hear(event):
            raise KeyError(event.snapshot.name)
        """,
        permissions=["agents:manage", "agents:read", "events:subscribe"],
    )
    plugin = hosted.until(lambda it: len(it.failures) == 2, id="probe")
    assert [each.where for each in plugin.failures] == ["the timer tick", "a listener of agent_created"]
    assert hosted.daemon.plugins.has_work_ahead
    hosted("plugin.disable", id="probe")
    assert "Stopped after [None, None]." in hosted("plugin.log", id="probe").text
    assert not hosted.daemon.plugins.has_work_ahead


def test_a_timer_that_does_not_end_is_reported_and_left_to_go_on(hosted, tmp_path):
    start, end = Barrier(tmp_path), Barrier(tmp_path)
    hosted.policy.plugin_blocked_seconds = 0.1
    timer = f"@ctx.every(seconds=60)\nasync def fetch():\n    await asyncio.to_thread(lambda: {end.code})"
    # Held at its start, so that the short limit is not its set-up's.
    hosted.install(f"{start.code}\n{timer}")
    hosted.policy.plugin_blocked_seconds, hosted.policy.plugin_call_seconds = 600, 0.1
    start.release()
    [failure] = hosted.until(lambda it: it.failures, id="probe").failures
    assert failure.where == "the timer fetch" and "not ended in 0.1 seconds" in failure.message
    end.release()
    hosted.until(lambda it: it.problem is None, id="probe")


def test_a_run_that_is_left_cancelled_ends_neither_its_timer_nor_the_delivery(hosted, tmp_path, monkeypatch):
    monkeypatch.setattr(context, "SHORTEST_INTERVAL", 0)
    hosted.install(
        """
        runs = []

        async def give_up(*_):
            asyncio.current_task().cancel()
            await asyncio.sleep(0)

        @ctx.every(seconds=0.01)
        async def tick():
            runs.append(None)
            assert len(runs) == 1, "a later run"
            await give_up()

        ctx.events.on("agent_created", give_up)
        ctx.events.on("agent_created", lambda event: 1 / 0)
        ctx.route(name="make")(lambda cwd: ctx.agents.create("made", cwd=cwd, backend="demo"))
        """,
        permissions=["agents:manage", "agents:read", "events:subscribe"],
    )
    hosted.call("make", cwd=str(tmp_path))
    failures = hosted.until(lambda it: len(it.failures) == 2, id="probe").failures
    assert sorted(each.message.split(":")[0] for each in failures) == ["AssertionError", "ZeroDivisionError"]


def test_a_call_waits_for_a_set_up_that_was_blocked_and_goes_on(hosted, tmp_path):
    start, end = Barrier(tmp_path), Barrier(tmp_path)
    hosted.policy.plugin_blocked_seconds = 0.1
    hosted.install(f"{start.code}\nawait asyncio.to_thread(lambda: {end.code})\n{PING}")
    hosted.policy.plugin_blocked_seconds = 600
    start.release()
    hosted.in_state("starting")

    async def ask_early():
        call = asyncio.create_task(hosted.dispatch("plugin.call", id="probe", route="ping"))
        await asyncio.to_thread(end.reached)
        end.release()
        return await call

    assert hosted.run(ask_early()).value == "pong"


@pytest.mark.parametrize("where", ["top", "setup"])
def test_one_that_blocks_at_its_start_holds_up_neither_the_daemons_start_nor_its_stop(
    hosted, tmp_path, where
):
    hosted.policy.plugin_blocked_seconds = 0.1
    barrier = Barrier(tmp_path)
    assert hosted.install(id="stuck", **{where: barrier.code}).state == "blocked"
    barrier.reached()
    assert "blocked for over 0.1 seconds" in hosted.notified("stuck is blocked").body
    hosted.restart()
    with refused("unavailable", "does not answer"):
        hosted.call("ping", "stuck")
    hosted.install(PING, id="stuck")
    hosted.in_state("running", "stuck")
    barrier.release()


def test_a_set_up_or_a_call_that_never_ends_is_given_up(hosted):
    hosted.install("@ctx.route\nasync def wait():\n    await asyncio.Event().wait()")
    hosted.policy.plugin_call_seconds = 0.1
    with refused("unavailable", "no answer in 0.1 seconds"):
        hosted.call("wait")
    assert "did not start in 0.1 seconds" in hosted.install("await asyncio.Event().wait()", id="idle").problem


def test_a_blocked_plugin_queues_only_so_many_calls_and_stops_no_other(hosted, tmp_path):
    barrier = Barrier(tmp_path)
    hosted.policy.plugin_blocked_seconds = 600
    hosted.install(f"{PING}@ctx.route\ndef stall():\n    {barrier.code}")
    hosted.install(PING, id="other")

    def ask(route, id="probe"):
        return asyncio.create_task(hosted.dispatch("plugin.call", id=id, route=route))

    async def crowd():
        stalled = ask("stall")
        await asyncio.to_thread(barrier.reached)
        calls = [ask("ping") for _ in range(MOST_CALLS)]
        with refused("quota", "100 calls"):
            await calls.pop()
        assert (await ask("ping", "other")).value == "pong"
        barrier.release()
        return await asyncio.gather(stalled, *calls)

    assert [each.value for each in hosted.run(crowd())] == [None, *["pong"] * (MOST_CALLS - 1)]


def test_a_blocked_handler_is_located_and_a_busy_loop_ends_with_its_plugin(hosted, tmp_path):
    barrier = Barrier(tmp_path)
    hosted.policy.plugin_blocked_seconds = 0.1
    hosted.install(f"@ctx.every(seconds=60)\ndef stall():\n    {barrier.code}")
    hosted.until(lambda it: "at host.py, line 6" in (it.problem or ""), id="probe")
    barrier.release()
    assert hosted.in_state("running").problem is None

    hosted.install("@ctx.every(seconds=60)\ndef spin():\n    while True: pass", id="busy")
    hosted.in_state("blocked", "busy")
    hosted("plugin.disable", id="busy")
    until(lambda: not threads_of("busy"), "its thread to end")


def test_work_in_a_thread_gets_short_turns_and_ends_with_its_plugin(hosted, monkeypatch):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 0.05)
    spin = "def spin():\n    while True: pass"
    hosted.install("ctx.task = asyncio.create_task(asyncio.to_thread(spin))", id="aside", top=spin)
    until(lambda: len(threads_of("aside")) == 2, "its second thread")
    assert sys.getswitchinterval() < 0.001
    hosted("plugin.disable", id="aside")
    hosted.run(asyncio.to_thread(until, lambda: not threads_of("aside"), "its threads to end"))
    assert sys.getswitchinterval() > 0.001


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
