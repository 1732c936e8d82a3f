"""What JupyterHub tells a server that it starts. Kernels and terminals inherit it; agents do not."""

import os
from dataclasses import dataclass
from functools import cache


@dataclass
class Hub:
    user: str
    """Whose server this is."""
    server: str
    """Its name. Empty for the user's default server."""
    declared_url: str
    """Empty unless the operator has told the Hub its public address."""
    visited_url: str = ""
    """The address by which the latest visitor came through the Hub's proxy."""

    @property
    def public_url(self) -> str:
        return self.declared_url or self.visited_url


@cache
def this_hub() -> Hub | None:
    if "JUPYTERHUB_API_URL" not in os.environ:
        return None
    return Hub(*(os.environ.get(f"JUPYTERHUB_{name}", "") for name in ("USER", "SERVER_NAME", "PUBLIC_URL")))
