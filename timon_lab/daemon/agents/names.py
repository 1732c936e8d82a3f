import re
from collections.abc import Container

from timon_lab.model.errors import TimonError

LONGEST_NAME = 64
RESERVED = (".", "..", "user", "system", "auditor", "automation")
_COLOUR = re.compile(r"#(?:[0-9a-f]{3}){1,2}")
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
    """The name of a role, project, pole or team. Letter case makes no difference to it."""
    label = name.strip()
    if not 0 < len(label) <= LONGEST_NAME or not label.isprintable() or set(label) & set("/\\"):
        raise TimonError(
            "invalid", f"Name the {noun} with one line of 1 to {LONGEST_NAME} characters, without slashes."
        )
    return label


def require_colour(typed: str) -> str:
    if not _COLOUR.fullmatch(colour := typed.strip().lower()):
        raise TimonError("invalid", f"{typed!r} is not a colour. Write one as #1e88e5.")
    return colour
