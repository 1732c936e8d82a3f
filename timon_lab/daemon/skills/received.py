"""The skills that a mission's prompt names, which each of its processes may then read."""

from collections.abc import Iterable
from dataclasses import dataclass

from timon_lab.model.prompt import Injection

from .delivery import NATIVE_CATALOGUE


@dataclass(frozen=True)
class Received:
    ids: frozenset[str]
    native: tuple[str, ...] | None
    """Those to lay out as files. None unless the CLI gets its catalogue that way."""

    @classmethod
    def within(cls, prompt: Iterable[Injection]) -> "Received":
        skills = [each for each in prompt if each.kind == "skill"]
        listed = tuple(each.key for each in skills if each.key and each.mode == "catalogue")
        return cls(
            frozenset(each.key for each in skills if each.key),
            listed if any(each.name == NATIVE_CATALOGUE for each in skills) else None,
        )
