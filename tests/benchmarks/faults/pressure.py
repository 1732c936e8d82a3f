"""A client that stops reading, and queries that want more memory than there is."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

import psutil

from tests.support.puppets import puppet_agent, steps
from timon_lab.model.errors import TimonError

from .checks import require
from .load import Load

CEILING_MB = 6000
KEPT_MB = 300
"""What the queries may leave behind, Arrow's libraries included."""
UNREAD_MB = 60
"""Several times what the daemon keeps of events and the sockets hold."""
DEAF_MB = 25
"""The most that a client may cost. One batch is at most the 16 MB that are kept."""
GREEDY = (
    "select list(md5(i::text)) from range(1000000000) t(i)",
    "select string_agg(repeat('x', 1000), '') from range(1000000000)",
    "select count(distinct repeat(md5(i::text), 30)) from range(1000000000) t(i)",
    # DuckDB does not count what these two take.
    "select max(len(repeat(i::text, 20000000))) from range(2048) t(i)",
    "select max(len(range(i + 50000000))) from range(2048) t(i)",
)


def _size(server):
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


@contextmanager
def _sizes(server):
    """Samples the daemon's size, and kills a daemon that would take the machine's memory."""
    sizes, over = [_size(server)], threading.Event()

    def sample():
        while sizes[-1] < CEILING_MB:
            if over.wait(0.02):
                return
            sizes.append(_size(server))
        server.kill()

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    try:
        yield sizes
    finally:
        over.set()
        sampler.join()
        require(max(sizes) < CEILING_MB, f"The daemon passed {CEILING_MB} MB")


def deaf_client(server, options, _random):
    with Load(server, options.seed) as load:
        loud = puppet_agent(load.lab, server.root).spawn("Hello")
        loud.wait()

        deaf, other = load.watchers

        def shout(megabytes):
            """Each update of a plan replaces the last, so that the events grow far more than the database."""
            entries = [{"content": "x" * 10_000, "status": "pending", "priority": "low"}] * 10
            script = steps({"repeat": [20, {"update": {"sessionUpdate": "plan", "entries": entries}}]})
            enough = other.received_mb + megabytes
            with _sizes(server) as sizes:
                while other.received_mb < enough:
                    loud.send(script).wait(timeout=50)
            return median(sizes[-len(sizes) // 4 :])

        heard = shout(UNREAD_MB / 2)
        deaf.reading.clear()
        resets, refusals = deaf.resets, load.refusals.total()
        unheard = shout(UNREAD_MB)
        load.goes_on()
        cursor = load.lab.missions.events().cursor
        load.until(lambda: other.cursor >= cursor, "the other client to keep up")
        deaf.reading.set()
        load.until(lambda: deaf.resets > resets, "the client to be told to start afresh")
        shown = len(deaf.shown)
        load.until(lambda: len(deaf.shown) > shown + 4, "the client to follow again")
    yield f"The daemon has {heard:.0f} MB while all read, and {unheard:.0f} MB with {UNREAD_MB} MB unread"
    require(unheard - heard <= DEAF_MB, "Events queue up for a client that does not read")
    require(load.refusals.total() == refusals, f"Calls were refused: {load.refusals}")
    require(not load.acknowledged["cut reply"], "Other turns were cut off")
    yield from load.verify()


def greedy_queries(server, options, random):
    lab = server.connect()

    def ask(query):
        try:
            lab.sql(query)
        except TimonError as error:
            require(error.code == "quota", f"{query}: {error}")
            return error.message.partition(".")[0]
        raise AssertionError(f"It had memory enough: {query}")

    queries = (list(GREEDY) * options.queries)[: options.queries]
    random.shuffle(queries)
    with Load(server, options.seed) as load:
        with _sizes(server) as sizes, ThreadPoolExecutor(3) as pool:
            endings = Counter(pool.map(ask, queries))
        load.goes_on()
        load.until(lambda: _size(server) < sizes[0] + KEPT_MB, "the memory to be given back", 30)
    yield f"{len(queries)} queries, three at a time: {dict(endings)}"
    yield f"The daemon had {sizes[0]:.0f} MB, at most {max(sizes):.0f} MB, and then {_size(server):.0f} MB"
    require(any("memory" in each for each in endings), "No query ran out of memory")
    require(not load.refusals and not load.acknowledged["cut reply"], f"Work failed: {load.refusals}")
    yield from load.verify()
