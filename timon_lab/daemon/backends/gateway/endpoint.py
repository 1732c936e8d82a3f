"""Where a gateway is, and how to reach it."""

from collections.abc import Callable
from dataclasses import dataclass

from timon_lab.model.errors import TimonError
from timon_lab.web import split_url

EXAMPLE = "such as http://localhost:11434/v1"
KeyLookup = Callable[[str], str | None]


@dataclass(frozen=True)
class Endpoint:
    name: str
    url: str
    models: list[str]
    """Those it had when it was added. The first is the default."""
    listed: bool
    """The models came from the endpoint itself."""
    secret: str | None
    """The name of its key in the vault."""
    opencode: bool


def base_url(typed: str) -> str:
    """What goes before `/chat/completions`, from whichever part of the address people copy."""
    if (parts := split_url(typed.strip())) is None:
        raise TimonError("invalid", f"Give the endpoint's address with http:// or https://, {EXAMPLE}.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise TimonError(
            "invalid",
            "The address must have no password or query. Store a key in the vault, and name it as `secret`.",
        )
    path = parts.path.rstrip("/")
    path = path.removesuffix("/chat/completions").removesuffix("/models") if path else "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"
