"""How deep JSON from outside goes, found without recursion, which it could overflow."""

from typing import Any


def is_nested_over(value: Any, most: int) -> bool:
    """Whether more than `most` lists and objects stand inside one another."""
    level = [value]
    for _ in range(most):
        containers = (each for each in level if isinstance(each, dict | list))
        level = [
            inner for each in containers for inner in (each.values() if isinstance(each, dict) else each)
        ]
    return any(isinstance(each, dict | list) for each in level)
