"""Permission modes, compared."""

from collections.abc import Iterable
from typing import get_args

from timon_lab.model.confinement import PermissionMode

LOWEST_FIRST: tuple[PermissionMode, ...] = get_args(PermissionMode)


def is_above(mode: PermissionMode, other: PermissionMode) -> bool:
    return LOWEST_FIRST.index(mode) > LOWEST_FIRST.index(other)


def capped(mode: PermissionMode, highest: PermissionMode | None) -> PermissionMode:
    return highest if highest is not None and is_above(mode, highest) else mode


def lowest(ceilings: Iterable[PermissionMode | None]) -> PermissionMode | None:
    """None stands for no ceiling."""
    return min(filter(None, ceilings), key=LOWEST_FIRST.index, default=None)
