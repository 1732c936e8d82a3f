import re
from collections.abc import Container

from timon_lab.model.errors import TimonError

LONGEST_NAME = 64
RESERVED = (".", "..", "user", "system", "auditor", "automation")
_FOREIGN = re.compile(r"[^a-z0-9._-]+")


def nearest_name(name: str) -> str | None:
    """A well-formed name close to this one."""
    nearest = _FOREIGN.sub("-", name.strip().lower()).strip("-")[:LONGEST_NAME]
    return nearest if nearest and nearest not in RESERVED else None


def name_problem(name: str, taken: Container[str]) -> TimonError | None:
    if name.lower() in taken:
        return TimonError("conflict", f"An agent named {name.lower()!r} exists. Choose another name.")
    if not name:
        return TimonError("invalid", "Give the agent a name, such as 'shop.writer'.")
    if len(name) > LONGEST_NAME:
        return TimonError("invalid", f"A name has {LONGEST_NAME} characters at most. Shorten it.")
    if name.lower() in RESERVED:
        return TimonError("invalid", f"{name!r} is reserved. Choose another name.")
    if _FOREIGN.search(name):
        nearest = nearest_name(name)
        hint = f" Try {nearest!r}." if nearest else ""
        return TimonError("invalid", f"A name has only lowercase letters, digits, '.', '-' and '_'.{hint}")
    return None


def require_label(noun: str, name: str) -> str:
    """The name of a role or a project. Letter case makes no difference to it."""
    label = name.strip()
    if not 0 < len(label) <= LONGEST_NAME or not label.isprintable() or set(label) & set("/\\"):
        raise TimonError(
            "invalid", f"Name the {noun} with one line of 1 to {LONGEST_NAME} characters, without slashes."
        )
    return label
