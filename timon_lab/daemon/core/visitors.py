"""Whom JupyterHub let in, and which account that is."""

from dataclasses import dataclass

from .principals import LOCAL_ACCOUNT

PREFIX = "hub:"
# Where an account's name is stored or shown, these stand for someone else.
TAKEN = (LOCAL_ACCOUNT, "timon", "system", "automation", "auditor", "*")


@dataclass(frozen=True)
class Visitor:
    """Anyone but the server's owner, who is the local account."""

    name: str
    groups: tuple[str, ...] = ()
    admin: bool = False


def account_of(hub_name: str) -> str:
    """No two names give one account, and none gives the local account or a plugin's."""
    return PREFIX + hub_name if hub_name.lower() in TAKEN or ":" in hub_name else hub_name
