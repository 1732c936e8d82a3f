"""A mission's state and totals, as functions of its turns."""

from typing import TypeVar

from timon_lab.model.missions import MissionState, TurnState, Usage

Number = TypeVar("Number", int, float)


def mission_state(latest_turn: TurnState, open_cards: int, closed: bool, in_line: bool) -> MissionState:
    if latest_turn in ("queued", "working"):
        return "queued" if in_line else "waiting" if open_cards and latest_turn == "working" else "working"
    if closed:
        return "closed"
    return "turn_done" if latest_turn == "done" else "interrupted"


def _plus(first: Number | None, second: Number | None) -> Number | None:
    return None if first is None and second is None else (first or 0) + (second or 0)


def total(first: Usage, second: Usage) -> Usage:
    """A figure that neither reports stays unknown."""
    return Usage(**{name: _plus(getattr(first, name), getattr(second, name)) for name in Usage.model_fields})
