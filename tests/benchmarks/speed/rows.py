"""A line of the benchmark's table."""

import statistics
import time
from dataclasses import dataclass


def since(start):
    return (time.perf_counter() - start) * 1000


def percentile(values, share):
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]


def _figure(value):
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def _spread(values, unit):
    extremes = f" ({_figure(min(values))}\N{EN DASH}{_figure(max(values))})" if len(values) > 1 else ""
    return f"{_figure(statistics.median(values))} {unit}{extremes}"


@dataclass
class Row:
    measure: str
    unit: str
    ours: list[float]
    other: str
    theirs: list[float]
    at_most: float | None
    """The target, as a multiple of theirs."""
    plus: float = 0

    @property
    def met(self):
        ours, theirs = statistics.median(self.ours), statistics.median(self.theirs)
        return self.at_most is None or ours <= theirs * self.at_most + self.plus

    def __str__(self):
        ratio = statistics.median(self.ours) / statistics.median(self.theirs)
        target = f"{self.at_most:.2g}" if self.at_most else "None"
        cells = [
            self.measure,
            _spread(self.ours, self.unit),
            f"{self.other}: {_spread(self.theirs, self.unit)}",
            f"{ratio:.2f}",
            target + (f", plus {self.plus:g} {self.unit}" if self.plus else ""),
            "" if self.at_most is None else "Met" if self.met else "**Missed**",
        ]
        return f"| {' | '.join(cells)} |"
