"""The runs of routines and triggers that led to something, by which a loop among them is cut."""

import re
from typing import NamedTuple

_SPELLED = re.compile(r"([0-9]{1,3})(?: ([0-9a-z.]{1,200}))?")


class Chain(NamedTuple):
    """Of two that meet, `max` gives the longer."""

    length: int = 0
    trail: str = ""
    """The ID of the first run, then that of each routine or trigger on the way, with dots between."""

    @classmethod
    def parse(cls, text: str) -> "Chain":
        """Reads what `spelled` gives. Anything else is no chain."""
        found = _SPELLED.fullmatch(text)
        return cls(int(found[1]), found[2] or "") if found else NO_CHAIN

    @property
    def spelled(self) -> str:
        return f"{self.length} {self.trail}".strip()

    @property
    def first_run(self) -> str:
        return self.trail.partition(".")[0]

    def has_passed(self, automation_id: str) -> bool:
        return automation_id in self.trail.split(".")

    def through(self, automation_id: str, run_id: str) -> "Chain":
        return Chain(self.length + 1, f"{self.trail or run_id}.{automation_id}")


NO_CHAIN = Chain()
