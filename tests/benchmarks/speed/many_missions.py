"""Does Jupyter stay quick, and is every chunk kept, while many missions stream?"""

import json
import re
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import websocket

from tests.support.puppets import steps

from .products import Timon
from .rows import Row, percentile, since

MISSIONS, RATE, SECONDS = 50, 50, 15
LATE_SECONDS = 2
IDLE_PROBES = 200
PROBE_SECONDS = 0.02


def probe(server):
    time.sleep(PROBE_SECONDS)
    start = time.perf_counter()
    assert server.request("api/status")[0] == 200
    return since(start)


def listen(socket):
    """What a page would be told, until each mission's last chunk."""
    heard, complete = defaultdict(list), set()
    while len(complete) < MISSIONS:
        for event in json.loads(socket.recv())["events"]:
            if text := event.get("text") or event.get("part", {}).get("text"):
                heard[event["mission_id"]].append(text)
                if f"c{RATE * SECONDS - 1:05}:" in text:
                    complete.add(event["mission_id"])
    return ["".join(each) for each in heard.values()]


def under_load(timon, missions):
    server, lab = timon.server, timon.lab
    address = f"{server.url.replace('http', 'ws')}timon/api/events?token={server.token}"
    with closing(websocket.create_connection(address, timeout=60)) as socket, ThreadPoolExecutor() as threads:
        socket.recv()
        hearing = threads.submit(listen, socket)
        start = time.monotonic()
        for mission in missions:
            mission.send(steps({"stamped": [RATE * SECONDS, RATE]}))
        sending, times = time.monotonic() - start, []
        while not hearing.done():
            times.append(probe(server))
        took = time.monotonic() - start
    assert sending < SECONDS / 2, f"They hardly overlap: starting them took {sending:.1f} s."
    assert took < SECONDS + sending + LATE_SECONDS, f"The missions were held back, and took {took:.1f} s."
    stored = [mission.wait().text for mission in missions]
    latest = "qualify turn = max(turn) over (partition by mission_id)"
    stored += list(lab.sql(f"select text from messages where role = 'agent' {latest}").text)
    texts = [*hearing.result(), *stored]
    assert len(texts) == 3 * MISSIONS
    for text in texts:
        assert list(map(int, re.findall(r"c(\d{5}):", text))) == list(range(RATE * SECONDS)), (
            "A chunk is lost."
        )
    return percentile(times, 99)


def measure(runs):
    with Timon.running() as timon:
        timon.lab.limits.set(concurrent_missions=MISSIONS)
        missions = [timon.lab.agent("streamer").spawn("Hello.") for _ in range(MISSIONS)]
        for mission in missions:
            mission.wait()
        idle, busy = [], []
        for _ in range(runs):
            idle.append(statistics.median(probe(timon.server) for _ in range(IDLE_PROBES)))
            busy.append(under_load(timon, missions))
    title = f"Jupyter's `/api/status` beside {MISSIONS} missions at {RATE} chunks/s, p99"
    yield Row(title, "ms", busy, "Its idle p50", idle, 10)
