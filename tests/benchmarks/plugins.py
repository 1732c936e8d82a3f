"""Does a plugin that blocks slow Jupyter? Run: python -m tests.benchmarks.plugins"""

import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.network import enter_loopback_only_network
from tests.support.plugin_folders import write_plugin
from tests.support.server import Server, until

ROUNDS, REQUESTS = 5, 40
PATHS = ("api/contents", "timon/api/agent/list")
WITHOUT = "There is no plugin"
TOP = """
import threading, time

stopped = threading.Event()

def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end and not stopped.is_set():
        pass
"""
# The code of each, and the state that it leads to.
HANDLERS = {
    "Awaits": ("await asyncio.Event().wait()", "running"),
    "Blocks in `time.sleep`": ("time.sleep(3600)", "blocked"),
    "Computes": ("compute(3600)", "blocked"),
    "Computes in bursts of 20 ms": ("while True: compute(0.02); await asyncio.sleep(0)", "running"),
    "Computes in `asyncio.to_thread`": ("await asyncio.to_thread(compute, 3600)", "running"),
}


def milliseconds(server, path):
    start = time.perf_counter()
    assert server.request(path)[0] == 200
    return (time.perf_counter() - start) * 1000


def cell(times):
    return f"{statistics.median(times):.1f} ms ({statistics.quantiles(times, n=20)[-1]:.1f})"


def main():
    enter_loopback_only_network()
    print(f"Load average {os.getloadavg()[0]:.1f}. Medians, each with its 95th percentile.")
    times = defaultdict(list)
    quick = ["--TimonPolicy.plugin_blocked_seconds=1"]
    with tempfile.TemporaryDirectory() as folder, Server(folder, args=quick) as server:
        lab = server.connect()

        def measure(name):
            for path in PATHS:
                times[name, path] += [milliseconds(server, path) for _ in range(REQUESTS)]

        for _ in range(ROUNDS):
            measure(WITHOUT)
            for name, (code, state) in HANDLERS.items():
                setup = f"ctx.on_stop(stopped.set)\n@ctx.every(seconds=60)\nasync def work():\n    {code}"
                lab.plugins.install(write_plugin(Path(folder, "probe"), setup, top=TOP))
                until(lambda state=state: lab.plugins.get("probe").state == state, state)
                measure(name)
            lab.plugins.remove("probe")
    print(f"| The handler | {' | '.join(PATHS)} |")
    for name in (WITHOUT, *HANDLERS):
        print(f"| {name} | {' | '.join(cell(times[name, path]) for path in PATHS)} |")


if __name__ == "__main__":
    main()
