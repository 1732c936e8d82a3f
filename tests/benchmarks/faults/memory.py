"""The daemon's size along many missions."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil

from tests.support.puppets import call, puppet_agent, steps

from .checks import flood_text, require, require_no_process

AT_ONCE = 4
FLAT_MB = 10
"""The most by which the last quarter's median may pass the second's. The first fills the caches."""
FLAT_HANDLES = 8
SCRIPT = steps({"think": "Let me see."}, {"result": 2000}, call("whoami"), {"flood": 100}, {"usage": [9, 9]})


def memory(server, options, _random):
    lab, daemon = server.connect(), psutil.Process(server.process.pid)
    agent = puppet_agent(lab, server.root)

    def one_mission(number):
        mission = lab.missions.spawn(agent.name, f"Mission {number}\n{SCRIPT}")
        reply = lab.missions.wait(mission.id)
        require(reply.state == "done" and reply.text.endswith(flood_text(100)), f"A mission failed: {reply}")
        return daemon.memory_info().rss / 1e6, daemon.num_fds(), daemon.num_threads()

    samples, tenth = [], max(options.missions // 10, 1)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for sample in pool.map(one_mission, range(options.missions)):
            samples.append(sample)
            if len(samples) % tenth == 0:
                size, files, threads = map(median, zip(*samples[-tenth:], strict=True))
                yield f"{len(samples):5} missions: {size:.1f} MB, {files:.0f} files, {threads:.0f} threads"
    quarter = len(samples) // 4
    size, files, threads = (
        median(each[-quarter:]) - median(each[quarter : 2 * quarter]) for each in zip(*samples, strict=True)
    )
    yield f"From the second quarter to the last: {size:+.1f} MB, {files:+.0f} files, {threads:+.0f} threads"
    lab.missions.stop_all()
    require_no_process(server)
    require(size <= FLAT_MB, f"Memory is not flat: it grew by {size:.1f} MB")
    require(max(files, threads) <= FLAT_HANDLES, "Open files or threads pile up")
