"""Does a chunk cost the same however long the answer is? Run: python -m tests.benchmarks.streaming"""

import argparse
import os
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import expect

from tests.benchmarks import streamer
from tests.browser.lab_page import LabPage, chromium
from tests.support.network import enter_loopback_only_network
from tests.support.puppets import steps
from tests.support.server import Server

SHORT, LONG = 2_000, 20_000
LARGEST_RATIO = 12
LARGEST_GROWTH_MB = 50
SAMPLE_SECONDS = 0.02

# Reads only the end of the answer, so that watching costs the same however long the answer is.
WATCH = """(answer, last) => {
    const tail = () => {
        const walker = document.createTreeWalker(answer, NodeFilter.SHOW_TEXT);
        let node = walker.lastChild(), text = '';
        for (; node && text.length < 100; node = walker.previousNode()) text = node.data + text;
        return text;
    };
    window.shownAt = new Promise(resolve => {
        const frame = () => {
            // A timer set during a frame fires once that frame is drawn.
            if (tail().includes(last)) setTimeout(() => resolve(Date.now() / 1000));
            else requestAnimationFrame(frame);
        };
        frame();
    });
}"""


@dataclass
class Run:
    seconds: float
    growth_mb: float


@contextmanager
def sampled_memory(process):
    """Yields a list that fills with the resident size in MB."""
    samples, done = [process.memory_info().rss / 1e6], threading.Event()

    def sample():
        while not done.wait(SAMPLE_SECONDS):
            samples.append(process.memory_info().rss / 1e6)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def measure(ui, pipe, shape, count):
    chat = ui.new_chat("streamer")
    opening = "Ready.\n\n```python\n" if shape == "code" else "Ready.\n\n"
    chat.send(steps({"say": opening}, {"hold": str(pipe)}, {"stream": [shape, count]}))
    expect(chat.answers).to_contain_text("Ready.")
    chat.answers.evaluate(WATCH, f"{count - 1:06}")

    with sampled_memory(psutil.Process(ui.server.process.pid)) as memory:
        # The agent writes its first chunk when the pipe closes.
        with pipe.open("w"):
            started = time.time()
        seconds = ui.page.evaluate("shownAt") - started
        expect(chat.finished_turns).to_be_in_viewport()

    numbers = chat.answers.evaluate("answer => answer.innerText.match(/\\d{6}/g).map(Number)")
    if numbers != list(range(count)):
        sys.exit(f"{shape}: the screen does not hold each of the {count} chunks once, in order.")
    chat.choose("More chat actions", "Close")
    return Run(seconds, max(memory) - memory[0])


def report(shape, short, long):
    """Prints one line, and says whether it meets the targets."""

    def times(runs):
        seconds = [run.seconds for run in runs]
        return statistics.median(seconds), f"({min(seconds):.2f}-{max(seconds):.2f})"

    (short_median, short_range), (long_median, long_range) = times(short), times(long)
    ratio, growth = long_median / short_median, max(run.growth_mb for run in long)
    met = ratio <= LARGEST_RATIO and growth < LARGEST_GROWTH_MB
    print(
        f"{shape:<10} {SHORT:,}: {short_median:.2f} s {short_range}"
        f"  {LONG:,}: {long_median:.2f} s {long_range}"
        f"  ratio {ratio:.1f}  server +{growth:.1f} MB  {'ok' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    sizes = {len(streamer.chunk(shape, number)) for shape in streamer.SHAPES for number in range(SHORT)}
    assert sizes == {streamer.CHUNK_CHARACTERS}, sizes

    enter_loopback_only_network()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; median (range) of {runs} runs")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        lab = server.connect()
        lab.backends.add("streamer", [sys.executable, streamer.__file__])
        lab.agents.create("streamer", cwd=server.root, backend="streamer")
        os.mkfifo(pipe := Path(folder) / "start")
        ui = LabPage(browser, server).load()

        with sampled_memory(psutil.Process(server.process.pid)) as memory:
            # A server that has streamed before reuses its memory, which would flatter the growth.
            fresh = measure(ui, pipe, "markdown", LONG)
            met = [fresh.growth_mb < LARGEST_GROWTH_MB]
            print(
                f"Fresh server, {LONG:,}: +{fresh.growth_mb:.1f} MB  {'ok' if met[0] else 'MISSED'}"
                f"  (+{max(memory) - memory[0]:.1f} MB with the start of its first mission)"
            )
            for shape in streamer.SHAPES:
                # Unmeasured: a slow first short run would flatter the ratio.
                measure(ui, pipe, shape, SHORT)
                pairs = [[measure(ui, pipe, shape, count) for count in (SHORT, LONG)] for _ in range(runs)]
                met.append(report(shape, *zip(*pairs, strict=True)))
        print(f"Server: {memory[0]:.0f} MB before the first run, {max(memory):.0f} MB at its peak.")
        print(f"Load at the end: {os.getloadavg()[0]:.1f}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
