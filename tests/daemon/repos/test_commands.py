import asyncio
import os

import psutil
import pytest

from timon_lab.daemon.core.processes import end_processes
from timon_lab.daemon.repos.commands import run_command

LINGER = "sleep 300 & echo $! >> pids; env -i /bin/sleep 300 & echo $! >> pids"


def survivors(folder):
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    assert len(pids) == 2
    found = [process for process in psutil.process_iter(["status"]) if process.pid in pids]
    running = [process for process in found if process.info["status"] != psutil.STATUS_ZOMBIE]
    return psutil.wait_procs(running, timeout=5)[1]


def test_a_command_gets_an_agents_environment_and_no_input(home, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_TOKEN", "secret")
    line = "cat\r\nprintf '1%%\\r\\033[31m%s\\033[0m\\n' \"$GIVEN$JUPYTER_TOKEN\" >&2; exit 3"
    result = asyncio.run(run_command(home, "check", line, tmp_path, {"GIVEN": "yes"}, 60))
    assert (result.ok, result.output) == (False, "yes\n[Exit code 3]")
    missing = asyncio.run(run_command(home, "check", "true", tmp_path / "gone", {}, 60))
    assert not missing.ok and "could not start" in missing.output


def test_long_output_keeps_both_ends_and_nothing_lingers(home, tmp_path):
    result = asyncio.run(run_command(home, "check", f"{LINGER}; seq 200000", tmp_path, {}, 60))
    assert result.ok and len(result.output) < 20_100 and "bytes left out" in result.output
    assert result.output.startswith("1\n2\n") and result.output.endswith("200000\n[Exit code 0]")
    assert survivors(tmp_path) == []


def test_a_command_that_takes_too_long_is_ended(home, tmp_path):
    result = asyncio.run(run_command(home, "check", "exec sleep 300", tmp_path, {}, 0.05))
    assert (result.ok, result.output) == (False, "[Timed out after 0.05 s]")


@pytest.mark.parametrize("while_starting", [False, True])
def test_cancelling_ends_every_process(home, tmp_path, while_starting):
    os.mkfifo(tmp_path / "ready")
    others = set(psutil.Process().children())

    async def scenario():
        running = asyncio.create_task(run_command(home, "x", f"{LINGER}; : > ready; wait", tmp_path, {}, 60))
        if while_starting:
            while set(psutil.Process().children()) <= others:
                await asyncio.sleep(0)
            # It holds up the loop, as a busy one is.
            (tmp_path / "ready").read_text()
        else:
            await asyncio.to_thread((tmp_path / "ready").read_text)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(scenario())
    assert survivors(tmp_path) == []


def test_a_command_cancelled_as_it_is_cleaned_up_does_not_end_the_next(home, tmp_path, monkeypatch):
    ending, sweeps = asyncio.Event(), []

    async def observed(*arguments):
        ending.set()
        await end_processes(*arguments)
        sweeps.append(arguments)

    async def scenario():
        running = asyncio.create_task(run_command(home, "x", LINGER, tmp_path, {}, 60))
        await ending.wait()
        running.cancel()
        await asyncio.wait([running])
        # A sweep that went on would take the next command with this label for a leftover.
        assert running.cancelled() and sweeps == [(home, "x")]

    monkeypatch.setattr("timon_lab.daemon.repos.commands.end_processes", observed)
    asyncio.run(scenario())
    assert survivors(tmp_path) == []
