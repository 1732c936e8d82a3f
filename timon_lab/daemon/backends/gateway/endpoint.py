"""Where a gateway is, and how to reach it."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from timon_lab.model.errors import TimonError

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
    try:
        parts = urlsplit(typed.strip())
        fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fits = False
    if not fits or not typed.strip().isprintable() or " " in typed.strip():
        raise TimonError("invalid", f"Give the endpoint's address with http:// or https://, {EXAMPLE}.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise TimonError(
            "invalid",
            "The address must have no password or query. Store a key in the vault, and name it as `secret`.",
        )
    path = parts.path.rstrip("/")
    path = path.removesuffix("/chat/completions").removesuffix("/models") if path else "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"
