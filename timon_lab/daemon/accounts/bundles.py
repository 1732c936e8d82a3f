"""Rights by the bundle, and how what was given adds up."""

from collections.abc import Iterable

from timon_lab.daemon.core.principals import BUNDLES, RIGHTS, Right
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.accounts import Allowance, Bundle
from timon_lab.model.errors import TimonError

# What the first allows would be of no use without the second.
INCLUDED: dict[Right, tuple[Right, ...]] = {
    "agents:manage": ("agents:profile",),
    "missions:run": ("missions:read",),
    "kanban:write": ("kanban:read",),
    "triggers:manage": ("triggers:read",),
    "workflows:run": ("workflows:read",),
    "workflows:manage": ("workflows:read",),
    "plugins:manage": ("plugins:use",),
}


def known_rights(names: Iterable[str]) -> list[Right]:
    typed = {name.strip().lower() for name in names}
    for unknown in sorted(typed - RIGHTS.keys()):
        hint = did_you_mean(unknown, RIGHTS) or " `timon account rights` lists them."
        raise TimonError("invalid", f"There is no right {unknown!r}.{hint}")
    return [right for right in RIGHTS if right in typed]


def rights_of(allowances: Iterable[Allowance]) -> frozenset[Right]:
    given = {right for each in allowances for right in (*BUNDLES[each.bundle], *each.rights)}
    # A right that a later release has dropped is passed over.
    held = [right for right in RIGHTS if right in given]
    return frozenset(held).union(*(INCLUDED.get(right, ()) for right in held))


def widest_bundle(rights: frozenset[Right]) -> Bundle:
    return next(name for name, bundled in BUNDLES.items() if bundled <= rights)
