"""Does a parser raise anything but TimonError, grow faster than its text, or miss a limit?

Run: python -m tests.benchmarks.fuzz.parsers [--seed N] [--texts N] [--shapes N] [--only REGEX]
"""

import argparse
import gc
import random
import re
import resource
import signal
import sys
import time
import tracemalloc
from itertools import islice

from .bounds import end_after
from .grammars import PARSERS
from .limits import LIMITS

SCREENED = 2000
"""Each shape is timed at this size. Only the slowest are made longer."""
SLOWEST = 4
# For four times the text. In proportion it would be 4, and with the square 16.
MOST_GROWTH = 9
NOISE_SECONDS, NOISE_BYTES = 0.02, 1_000_000
HANG_SECONDS = 15
REFUSAL_SECONDS = 0.25
REQUEST_CHARACTERS = 30_000_000
MEMORY_BYTES = 2 * 2**30
SHOWN = 4


class Hang(BaseException):
    pass


def hang(*_):
    raise Hang


def seconds(parser, text):
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    start = time.thread_time()
    try:
        parser(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - start


def peak_bytes(parser, text):
    tracemalloc.start()
    try:
        seconds(parser, text)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def text_of(shape, size):
    """The closer comes as often as the unit, so that brackets nest."""
    opening, unit, closer, ending = shape
    # Always even, or quotes and braces would pair up at one size and not at the next.
    count = (size - len(opening + ending)) // len(unit + closer) // 2 * 2
    return opening + unit * count + closer * count + ending


def shapes_of(parser, dice, count):
    openings, endings = ["", *parser.openings], parser.endings
    bodies = [(piece, "") for piece in parser.pieces] + [("[", "]"), ("(", ")"), ('{"a":', "}"), ("{a=", "}")]
    shapes = [(opening, *body, ending) for opening in openings for body in bodies for ending in endings]
    units = ("".join(dice.choices(parser.pieces, k=dice.choice([2, 2, 3]))) for _ in range(count))
    return shapes + [(dice.choice(openings), unit, "", dice.choice(endings)) for unit in units]


class Trial:
    def __init__(self, parser, options):
        self._parser, self._options, self._dice = parser, options, random.Random(options.seed)
        self.worst_seconds = self.bytes_a_character = 0

    def faults(self):
        parser, dice, costs = self._parser, self._dice, {}
        for _ in range(self._options.texts):
            pieces = dice.choices(parser.pieces, k=dice.choice([1, 2, 3, 5, 8, 13, 30]))
            text = dice.choice(["", *parser.openings]) + "".join(pieces)
            try:
                seconds(parser, text)
            except (Exception, Hang) as error:
                yield f"{error!r:.100} for {text!r}"
        for shape in shapes_of(parser, dice, self._options.shapes):
            try:
                costs[shape] = self._screened(shape)
            except (Exception, Hang) as error:
                yield f"{error!r:.100} for {shape}"
        slowest = sorted(costs, key=lambda shape: -costs[shape][1])[:SLOWEST]
        # A cheap step that is repeated for each pair of characters is not yet slow at this size.
        steep = [shape for shape, (short, long) in costs.items() if long > max(MOST_GROWTH * short, 0.0002)]
        for shape in dict.fromkeys([*slowest, *steep]):
            try:
                yield from self._growth(shape, measure_memory=shape in slowest[:1])
            except (Exception, Hang) as error:
                yield f"{error!r:.100} for {shape}"

    def _screened(self, shape):
        size = min(SCREENED, self._parser.longest)
        return [seconds(self._parser, text_of(shape, each)) for each in (size // 4, size)]

    def _growth(self, shape, measure_memory):
        parser, before = self._parser, None
        sizes = [size for step in (64, 16, 4, 1) if (size := parser.longest // step) >= 50]
        for size in sizes:
            taken = seconds(parser, text := text_of(shape, size))
            most = float("inf") if before is None else max(MOST_GROWTH * before, NOISE_SECONDS)
            # Once more, since another process may have had the cache.
            if taken > most and (taken := min(taken, seconds(parser, text))) > most:
                yield f"{before:.3f} s, then {taken:.3f} s at {size:,} characters, for {shape}"
                return
            before, self.worst_seconds = taken, max(self.worst_seconds, taken)
        if measure_memory:
            # Tracing is slow, so not at the full size.
            short, long = (peak_bytes(parser, text_of(shape, size)) for size in sizes[:2])
            self.bytes_a_character = long / sizes[1]
            if long > max(MOST_GROWTH * short, NOISE_BYTES):
                yield f"{short:,} bytes, then {long:,}, for {shape}"


def limit_faults(limit):
    if refusal := limit.refusal(limit.text(limit.most)):
        yield f"refused at the limit: {refusal:.100}"
    for size in (limit.most + 1, limit.far or REQUEST_CHARACTERS):
        text, start = limit.text(size), time.thread_time()
        if not limit.refusal(text):
            yield f"accepted at {size:,}"
        elif (taken := time.thread_time() - start) > REFUSAL_SECONDS:
            yield f"{taken:.2f} s to refuse {size:,}"


def main():
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("--seed", type=int, default=1)
    command.add_argument("--texts", type=int, default=3000, help="Short random texts for each parser.")
    command.add_argument("--shapes", type=int, default=200, help="Long ones that repeat two or three pieces.")
    command.add_argument("--only", default="", help="A regular expression for the parsers' names.")
    command.add_argument("--minutes", type=int, default=10, help="After which it gives up.")
    options, failed = command.parse_args(), False
    end_after(options.minutes)
    # A collection that walks all of pandas would count against whichever text met it.
    gc.freeze()
    signal.signal(signal.SIGVTALRM, hang)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for name in (name for name in PARSERS if re.search(options.only, name)):
        faults = list(islice((trial := Trial(PARSERS[name], options)).faults(), SHOWN))
        cost = f"{trial.worst_seconds:.2f} s at {PARSERS[name].longest:,} characters"
        print(f"{name}: {cost}, {trial.bytes_a_character:.0f} bytes for each", *faults, sep="\n  FAULT ")
        failed |= bool(faults)
    for name in (name for name in LIMITS if re.search(options.only, name)):
        faults = list(limit_faults(LIMITS[name]))
        print(f"{name}: a limit of {LIMITS[name].most:,}", *faults, sep="\n  FAULT ")
        failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
