"""Turning a CLI's running totals into the usage of one turn."""

from timon_lab.model.missions import Usage


def since(before: Usage, now: Usage) -> Usage:
    """Totals that have fallen were started afresh, so all of them are this turn's."""
    earlier, totals = before.model_dump(), now.model_dump(exclude_none=True)
    gained = {name: total - (earlier[name] or 0) for name, total in totals.items()}
    return now.model_copy() if any(each < -1e-9 for each in gained.values()) else Usage(**gained)
