"""How long a large home takes to back up and restore, and how an answer streams meanwhile."""

import argparse
import asyncio
import os
import sysconfig
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.support.homes import OpenHome
from timon_lab.daemon.backups.restoring import restore_at_rest
from timon_lab.daemon.core.principals import Principal
from timon_lab.home import Home

FILL = """
    INSERT INTO store.parts BY NAME
    SELECT 'old' || (n // 200) AS mission_id, n % 200 AS seq, 1 AS turn, 'text' AS kind, now() AS "at",
        repeat(md5(n::TEXT) || ' of words ', 5) AS text, '{}' AS data
    FROM range(?, ?) r(n)
"""
STEP = 100_000


async def longest_gap(daemon, work):
    """Between two deliveries of streamed text, while `work` runs."""
    listeners, times = daemon.missions.around.events.on_event, [time.monotonic()]
    listeners.append(lambda event: event.type == "delta" and times.append(time.monotonic()))
    result = await work
    listeners.pop()
    times.append(time.monotonic())
    return result, times[-1] - times[0], max(later - earlier for earlier, later in pairwise(times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--skills", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as loop:
        os.environ.update(HOME=folder, PATH=sysconfig.get_path("scripts"))
        home = OpenHome(Path(folder, "old"), loop).open()
        home.hire()
        for start in range(0, options.messages, STEP):
            home.run(home.daemon.missions.around.store.execute(FILL, [start, start + STEP]))
        for number in range(options.skills):
            (skill := home.home.skills / f"skill-{number}").mkdir(parents=True)
            (skill / "SKILL.md").write_text(f"---\ndescription: Number {number}.\n---\n" + "Do this. " * 500)
        daemon = home.reopen().daemon
        print(f"Database: {home.home.database.stat().st_size / 1e6:.0f} MB")
        # Fifty chunks a second, as a model writes them.
        home.spawn(*[{"say": "word "}, {"shell": "/bin/sleep 0.02"}] * 4000)
        home.run(asyncio.sleep(3))
        _, _, usual = home.run(longest_gap(daemon, asyncio.sleep(5)))
        creating = daemon.dispatcher.dispatch(Principal.user(), "backup.create", {})
        backup, seconds, gap = home.run(longest_gap(daemon, creating))
        assert daemon.missions.running_turns, "The answer ended before the backup did"
        home.close()
        print(f"Backup: {seconds:.1f} s, {backup.size / 1e6:.0f} MB")
        print(f"Longest gap in the stream: {gap * 1000:.0f} ms, and {usual * 1000:.0f} ms with no backup")
        began = time.monotonic()
        restore_at_rest(Home(Path(folder, "new")), Path(backup.path))
        print(f"Restore: {time.monotonic() - began:.1f} s, at a load average of {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
