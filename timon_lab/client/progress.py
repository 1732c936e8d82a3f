"""Showing a map as it goes."""

import sys
from dataclasses import dataclass, field
from typing import Any

from timon_lab.model.missions import Usage
from timon_lab.text import printable

from .following import Watcher

NOTES_SHOWN = 3


@dataclass
class Progress:
    rows: int
    cached: bool = False
    done: int = 0
    recorded: int = 0
    """Of those done, how many an earlier run had done."""
    failed: int = 0
    tokens: int | None = None
    usd: float | None = None
    stopped: str | None = None
    again: str | None = "Run it again"
    """None if another run would start afresh."""
    unit: str = "row"
    notes: list[str] = field(default_factory=list)

    def spend(self, usage: Usage) -> None:
        if usage.input_tokens is not None:
            self.tokens = (self.tokens or 0) + usage.input_tokens + (usage.output_tokens or 0)
        if usage.cost_usd is not None:
            self.usd = (self.usd or 0) + usage.cost_usd

    def note(self, line: str) -> None:
        """Rows repeat each other's warnings with other figures, which follow a colon."""
        topic = line.partition(": ")[0]
        self.notes = [*(each for each in self.notes if each.partition(": ")[0] != topic), line][-NOTES_SHOWN:]

    @property
    def headline(self) -> str:
        facts = [f"{self.done:,} of {self.rows:,} {self.unit}s done"]
        facts += [f"{self.recorded:,} from an earlier run, with no model call"] * bool(self.recorded)
        facts += [f"{self.failed:,} failed"] * bool(self.failed)
        facts += [] if self.tokens is None else [f"{self.tokens:,} tokens"]
        facts += [] if self.usd is None else [f"{self.usd:.4f} USD"]
        return " · ".join(facts)

    def remarks(self, over: bool) -> list[str]:
        lines = [f"Stopped. {self.stopped}"] if self.stopped else list(self.notes)
        if over and self.again and self.done < self.rows:
            lines.append(f"{self.again} to do only the rows that are missing.")
        return lines


class MapView(Watcher):
    """Is given the parts of all rows. This one speaks only if something went wrong or was resumed."""

    def show(self, progress: Progress) -> None: ...

    def end(self, progress: Progress) -> None:
        if (remarks := progress.remarks(over=True)) or (progress.recorded and not progress.cached):
            print(printable("\n".join([progress.headline, *remarks])), file=sys.stderr)


class TerminalMapView(MapView):
    _bar: Any = None

    def show(self, progress: Progress) -> None:
        from tqdm import tqdm

        if self._bar is None:
            self._bar = tqdm(total=progress.rows, unit=progress.unit, leave=False, disable=None)
        self._bar.update(progress.done + progress.failed - self._bar.n)

    def end(self, progress: Progress) -> None:
        if self._bar is not None:
            self._bar.close()
        print(printable("\n".join([progress.headline, *progress.remarks(over=True)])), file=sys.stderr)
