"""Does a plugin that blocks slow Jupyter? Run: python -m tests.benchmarks.plugins"""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.network import enter_loopback_only_network
from tests.support.plugin_folders import write_plugin
from tests.support.server import Server, until

ROUNDS, REQUESTS = 3, 40
PATHS = ("api/contents", "timon/api/agent/list")
HANDLERS = {
    "is idle": "await asyncio.Event().wait()",
    "sleeps": "time.sleep(3600)",
    "computes": "while True: pass",
}


def milliseconds(server, path):
    start = time.perf_counter()
    assert server.request(path)[0] == 200
    return (time.perf_counter() - start) * 1000


def main():
    enter_loopback_only_network()
    times = defaultdict(list)
    quick = ["--TimonPolicy.plugin_blocked_seconds=1"]
    with tempfile.TemporaryDirectory() as folder, Server(folder, args=quick) as server:
        lab = server.connect()
        for _ in range(ROUNDS):
            for name, code in HANDLERS.items():
                setup = f"@ctx.every(seconds=60)\nasync def work():\n    {code}"
                lab.plugins.install(write_plugin(Path(folder, "probe"), setup, top="import time"))
                state = "running" if name == "is idle" else "blocked"
                until(lambda state=state: lab.plugins.get("probe").state == state, state)
                for path in PATHS:
                    times[name, path] += [milliseconds(server, path) for _ in range(REQUESTS)]
    for (name, path), each in times.items():
        slow = statistics.quantiles(each, n=20)[-1]
        print(
            f"A handler that {name:9} {path:22} median {statistics.median(each):6.1f} ms, p95 {slow:6.1f} ms"
        )


if __name__ == "__main__":
    main()
