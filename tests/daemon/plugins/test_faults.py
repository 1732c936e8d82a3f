"""Plugins that fail, block or never end, in a daemon in this process."""

import asyncio
import sys

import pytest

from tests.support.errors import refused
from tests.support.plugin_folders import PING, Barrier, threads_of
from tests.support.server import until
from timon_lab.daemon.plugins import context, worker
from timon_lab.daemon.plugins.run import MOST_CALLS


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
