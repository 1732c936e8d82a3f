"""Who is behind a Jupyter login, and where a request comes from."""

import os
from typing import Any

from tornado.httputil import HTTPServerRequest

from timon_lab.daemon.core.principals import Origin
from timon_lab.daemon.core.visitors import Visitor

# By how the `User-Agent` begins. It is the caller's own word, and decides no right.
SURFACES = {"timon-cli": "cli", "timon-python": "python", "Mozilla/": "browser"}


def visitor_of(login: Any) -> Visitor | None:
    """None for the server's owner. Without a Hub that is everyone: Jupyter's own user names are random."""
    if (known := getattr(login, "hub_user", None)) is None:
        return None
    if known.get("kind", "user") != "user":
        # A service may share its name with a user, and no user's name has a slash.
        return Visitor(f"{known['kind']}/{known['name']}", admin=bool(known.get("admin")))
    if known["name"] == os.environ.get("JUPYTERHUB_USER"):
        return None
    return Visitor(known["name"], tuple(known.get("groups") or ()), bool(known.get("admin")))


def origin_of(request: HTTPServerRequest, surface: str | None = None) -> Origin:
    program = request.headers.get("User-Agent", "")
    named = next((name for start, name in SURFACES.items() if program.startswith(start)), "rest")
    return Origin(surface or named, request.remote_ip)
