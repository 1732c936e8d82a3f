"""`${NAME}` and `${NAME:-default}` in a server's settings: a folder, or a secret in the vault."""

import re
from collections.abc import Callable

from timon_lab.model.errors import TimonError

AGENT_FOLDER, WORKING_FOLDER, HOME = FOLDERS = ("AGENT_FOLDER", "WORKING_FOLDER", "HOME")
PLACEHOLDER = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}", re.ASCII)
_ONLY_A_REFERENCE = re.compile(
    rf"(?:(?:bearer|basic|token) )?\$\{{\w+\}}|\$\{{(?:{'|'.join(FOLDERS)})\}}/[\w./ -]*", re.IGNORECASE
)


def is_reference(value: str) -> bool:
    """Whether it holds nothing that could be a secret itself."""
    return _ONLY_A_REFERENCE.fullmatch(value) is not None


def with_defaults(text: str) -> str:
    return PLACEHOLDER.sub(lambda match: match[2] or match[0], text)


def fill(text: str, look_up: Callable[[str], str | None]) -> str:
    def value(match: re.Match[str]) -> str:
        found = look_up(match[1]) or match[2]
        if found is None:
            raise TimonError(
                "unavailable",
                f"It needs the secret {match[1]}, which the vault does not have in this scope. "
                f"Store it with `timon vault put {match[1]} --no-variable`.",
            )
        return found

    return PLACEHOLDER.sub(value, text)
