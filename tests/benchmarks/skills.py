"""Does building a prompt grow no faster than its skills? Run: python -m tests.benchmarks.skills"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.wiring import Daemon
from timon_lab.home import Home

FEW, MANY = 100, 1_000
LARGEST_RATIO = 10
SKILL = (
    """---
name: {name}
description: Checks part {name} of the accounts against the bank's books. Use when closing a month or a year.
allowed-tools: Bash(git log:*) Read
---
"""
    + "Compare each entry with its receipt, and note every difference.\n" * 60
)


class Library:
    """A real daemon, with one agent that has every skill in its catalogue."""

    def __init__(self, folder, count):
        self.home, self.names = Home(Path(folder, str(count))), [f"skill-{n:04}" for n in range(count)]

    async def open(self, stack):
        self.home.create()
        hosting = SimpleNamespace(url="http://127.0.0.1/", root_dir=str(self.home.root))
        daemon = await Daemon.open(self.home, hosting, 60, QueryLimits())
        stack.push_async_callback(daemon.close)
        self.around, call = daemon.missions.around, daemon.dispatcher.dispatch
        self.write()
        settings = {"name": "clerk", "cwd": str(self.home.root), "backend": "demo"}
        self.agent = await call(Principal.user(), "agent.create", settings)
        chosen = {"agent": "clerk", "skills": dict.fromkeys(self.names, "catalogue")}
        await call(Principal.user(), "skill.choose", chosen)

    def write(self):
        for name in self.names:
            (self.home.skills / name).mkdir(exist_ok=True)
            (self.home.skills / name / "SKILL.md").write_text(SKILL.format(name=name))

    async def build(self):
        """Milliseconds of processor time, on all threads."""
        backend = self.around.backends.get("demo").describe()
        start = time.process_time()
        prompt = await self.around.prompts.build(self.agent, backend)
        spent = time.process_time() - start
        assert prompt.text.count("\n- skill-") == len(self.names)
        return spent * 1000


async def measure(folder, runs):
    """Whether the target is met."""
    ratios = []
    async with AsyncExitStack() as stack:
        libraries = [Library(folder, count) for count in (FEW, MANY)]
        for library in libraries:
            await library.open(stack)
            await library.build()
        for title, rewritten in (("Unchanged", False), ("All just changed", True)):
            times = [[], []]
            for _ in range(runs):
                for library, spent in zip(libraries, times, strict=True):
                    if rewritten:
                        library.write()
                    spent.append(await library.build())
            few, many = map(statistics.median, times)
            ratios.append(many / few)
            cells = [f"{statistics.median(each):.1f} ms ({min(each):.1f}-{max(each):.1f})" for each in times]
            print(f"| {title} | {' | '.join(cells)} | {ratios[-1]:.1f} |")
    return max(ratios) <= LARGEST_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=31)
    runs = parser.parse_args().runs
    print(f"Load average {os.getloadavg()[0]:.1f}\n| Files | {FEW} skills | {MANY:,} skills | Ratio |")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if asyncio.run(measure(folder, runs)) else 1)


if __name__ == "__main__":
    main()
