"""Does Timon hold up under faults? Run: python -m tests.benchmarks.faults"""

import argparse
import faulthandler
import os
import random
import shutil
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.network import enter_loopback_only_network
from tests.support.server import Server

from .checks import processes, require, require_ended
from .disk import full_disk, small_disk
from .kills import kills
from .memory import memory
from .pressure import deaf_client, greedy_queries

SCENES = {"kills": kills, "disk": full_disk, "client": deaf_client, "query": greedy_queries, "memory": memory}


def end_all(server):
    if server.process:
        server.kill()
        for process in processes(server):
            with suppress(psutil.Error):
                process.kill()


def give_up(server):
    """From a thread, since whatever hangs may swallow an exception."""
    print(f"FAILED: out of time. The log is {server.log}.", flush=True)
    faulthandler.dump_traceback()
    try:
        end_all(server)
    finally:
        os._exit(1)


def play(name, folder, options, deadline):
    """Each scene has a server and a home of its own."""
    server = Server(folder)
    with ExitStack() as stack:
        if name == "disk":
            stack.enter_context(small_disk(server.home))
        (timer := threading.Timer(deadline - time.monotonic(), give_up, [server])).start()
        stack.callback(timer.cancel)
        stack.callback(end_all, server)
        server.start()
        for line in SCENES[name](server, options, random.Random(f"{options.seed} {name}")):
            print(f"  {line}", flush=True)
        server.stop()
        require_ended(lambda: processes(server), "after the daemon stopped")
        # On a full disk, what runs in the background has only the log to complain to.
        require(name == "disk" or "Traceback" not in server.log.read_text(), "The log has a traceback")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENES, default=list(SCENES), help="the scenes to run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--fills", type=int, default=6, help="how often the disk fills")
    parser.add_argument("--queries", type=int, default=10)
    parser.add_argument("--missions", type=int, default=2000)
    parser.add_argument("--minutes", type=float, default=40, help="a run that takes longer fails")
    options = parser.parse_args()
    enter_loopback_only_network()
    failed, deadline = [], time.monotonic() + options.minutes * 60
    for name in options.only:
        folder, began = Path(tempfile.mkdtemp(prefix=f"timon-{name}-")), time.monotonic()
        print(f"{name}, seed {options.seed}", flush=True)
        try:
            play(name, folder, options, deadline)
        except Exception:
            traceback.print_exc()
            print(f"  FAILED. The log is in {folder}.")
            failed.append(name)
        else:
            shutil.rmtree(folder)
        print(f"  {time.monotonic() - began:.0f} s, load average {os.getloadavg()[0]:.1f}", flush=True)
    if failed:
        sys.exit(f"FAILED: {', '.join(failed)}")
    print("Every check holds.")


if __name__ == "__main__":
    main()
