import math
from dataclasses import dataclass
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    """Of no runs, it and its bounds are NaN."""

    reads: int
    runs: int

    @property
    def value(self) -> float:
        return self.reads / self.runs if self.runs else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. Unlike the normal approximation, it has a width at 0% and 100% too."""
        if not self.runs:
            return math.nan, math.nan
        middle = (self.reads + Z**2 / 2) / (self.runs + Z**2)
        reach = Z * math.sqrt(self.reads * (1 - self.value) + Z**2 / 4) / (self.runs + Z**2)
        return (middle - reach if self.reads else 0.0), (middle + reach if self.reads < self.runs else 1.0)

    def __str__(self) -> str:
        if not self.runs:
            return "no runs"
        low, high = self.interval
        return f"{self.value:.0%} ({low:.0%} to {high:.0%}), {self.reads} of {self.runs}"
