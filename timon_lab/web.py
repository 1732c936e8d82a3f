"""What the layers that make HTTP calls share."""

import ssl
from functools import cache
from urllib.parse import SplitResult, urlsplit


def split_url(url: str) -> SplitResult | None:
    """None unless it is a whole http or https address."""
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if is_web and url.isprintable() and " " not in url else None


def is_local(url: str) -> bool:
    """A proxy would take such an address for its own."""
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


@cache
def trusted_roots() -> ssl.SSLContext:
    """Made once, because it reads every root certificate."""
    return ssl.create_default_context()
