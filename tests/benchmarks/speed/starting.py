"""How long things take to start: the server, the command and a mission."""

import asyncio
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import claude_agent_sdk as sdk
import psutil

from tests.support.clis import claude_environment
from tests.support.model_server import ModelServer, Say
from tests.support.server import until

from .environments import program
from .products import JupyterAi, Timon, lab_server
from .rows import Row, since

QUIET_SECONDS = 1.0
COMMANDS_PER_RUN = 10


def idle_megabytes(pid):
    """Resident, and that less mapped files, once the server has rested for a second. Children count."""
    process = psutil.Process(pid)
    until(lambda: process.cpu_percent(QUIET_SECONDS) < 3, "the server to rest")
    sizes = [each.memory_info() for each in (process, *process.children(recursive=True))]
    resident = sum(each.rss for each in sizes)
    return resident / 1e6, (resident - sum(getattr(each, "shared", 0) for each in sizes)) / 1e6


def start_once(server, has_timon):
    """Times to Jupyter's first answer and to Timon's, and the idle memory."""

    def answers():
        with suppress(OSError):
            return server.request("api/status")[0] == 200

    start = time.perf_counter()
    server.launch()
    try:
        until(answers, "Jupyter to answer")
        jupyter = since(start)
        assert server.request("timon/api/whoami")[0] == (200 if has_timon else 404)
        return jupyter, since(start), *idle_megabytes(server.process.pid)
    finally:
        server.stop()


def server(runs):
    with tempfile.TemporaryDirectory() as folder:
        servers = [lab_server("bare", Path(folder, "bare")), Timon(Path(folder, "timon")).server]
        servers.append(JupyterAi(Path(folder)).server)
        # The first round makes the home and fills the disk's cache.
        rounds = [[start_once(each, each is servers[1]) for each in servers] for _ in range(runs + 1)][1:]
    bare, timon, peer = (list(zip(*each, strict=True)) for each in zip(*rounds, strict=True))
    yield Row("Server start, to Jupyter's first answer", "ms", timon[0], "Bare JupyterLab", bare[0], 1.2)
    yield Row("Server start, to Timon's first answer", "ms", timon[1], "Bare JupyterLab", bare[0], 1.2)
    yield Row("The same", "ms", timon[1], "Jupyter AI", peer[0], None)
    yield Row("Idle server memory", "MB", timon[2], "Jupyter AI", peer[2], 1)
    yield Row("The same, less files that processes share", "MB", timon[3], "Jupyter AI", peer[3], None)


def command_line(runs):
    with Timon.running() as timon:
        for _ in range(10):
            timon.lab.agent("streamer").run("Hello.")

        def timed(*command):
            start = time.perf_counter()
            subprocess.run(command, env=timon.server.env, check=True, stdout=subprocess.DEVNULL)
            return since(start)

        pairs = [
            (timed(program("timon", "timon"), "list"), timed(program("timon"), "-c", "pass"))
            for _ in range(runs * COMMANDS_PER_RUN)
        ]
    ours, theirs = zip(*pairs, strict=True)
    yield Row("`timon list`", "ms", ours, "`python -c pass`", theirs, 10)


async def first_token_of_the_sdk(cwd, env):
    options = sdk.ClaudeAgentOptions(
        cwd=cwd, system_prompt={"type": "preset", "preset": "claude_code"}, include_partial_messages=True
    )
    # The SDK hands this process's variables on.
    with patch.dict(os.environ, env, clear=True):
        start, first = time.perf_counter(), None
        async with sdk.ClaudeSDKClient(options) as client:
            await client.query("Hello.")
            async for each in client.receive_response():
                if not first and isinstance(each, sdk.StreamEvent) and "text" in each.event.get("delta", {}):
                    first = since(start)
    return first


def first_token_of_timon(lab):
    batch, start = lab.missions.events(), time.perf_counter()
    mission = lab.agent("claude").spawn("Hello.")
    while "Welcome" not in batch.model_dump_json():
        batch = lab.missions.events(mission.id, after=batch.cursor)
    first = since(start)
    mission.wait()
    mission.close()
    return first


def first_token(runs):
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        env = claude_environment(model.url, Path(folder, "user").resolve())
        with lab_server("timon", folder, env) as running:
            lab = running.connect()
            lab.agents.create("claude", cwd=running.root, backend="claude")

            def pair():
                model.script(Say("Welcome back."), Say("Welcome back."))
                return first_token_of_timon(lab), asyncio.run(
                    first_token_of_the_sdk(running.root, running.env)
                )

            # The first pair loads the SDK.
            ours, theirs = zip(*[pair() for _ in range(runs * 2 + 1)][1:], strict=True)
    yield Row("First token of a new mission on Claude Code", "ms", ours, "The bare SDK", theirs, 1.2)
