"""A server as it is reached for one agent, with its placeholders filled."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import ServerState, Transport

from .catalogue import Server
from .placeholders import AGENT_FOLDER, HOME, WORKING_FOLDER, fill


class Unreachable(TimonError):
    """The message is for people: it may quote the server's output."""

    def __init__(self, message: str, state: ServerState = "down") -> None:
        super().__init__("unavailable", message)
        self.state = state


class SessionLost(Unreachable):
    """The server has forgotten this conversation, and did nothing."""


class HungUp(Unreachable):
    """Timon ended the connection, which says nothing about the server."""


@dataclass(frozen=True, repr=False)
class Target:
    server_id: str
    transport: Transport
    own_folder: Path
    command: list[str]
    cwd: str
    env: dict[str, str]
    url: str
    headers: dict[str, str]
    issuer: str | None
    client_id: str | None
    client_secret: str | None
    scopes: list[str]
    confined: bool
    to_mask: list[str] = field(compare=False)
    """The vault's values in it, and its own secrets as they read once their placeholders are filled."""
    to_mask_in_output: list[str] = field(compare=False)
    """Also its values that may be secrets or ordinary settings."""

    @property
    def signs_in(self) -> bool:
        """Whether OAuth is used when the server asks for it."""
        return bool(self.url) and "authorization" not in map(str.lower, self.headers)


def own_folder(home: Home, server: Server) -> Path:
    """Where its process starts. In the agent's folder, `npx` or `python -m` would run the agent's code."""
    return home.root / ".servers" / server.id


def target_of(
    home: Home, vault: Vault, server: Server, agent: Agent | None, cwd: str | None = None
) -> Target:
    """With no agent, the server's own folder stands in for the agent's."""
    definition, secrets, own = server.definition, server.secrets, own_folder(home, server)
    folders = {
        AGENT_FOLDER: agent.folder if agent else str(own),
        WORKING_FOLDER: cwd or (agent.cwd if agent else str(own)),
        HOME: str(Path.home()),
    }
    from_vault = []

    def look_up(name: str) -> str | None:
        if name not in folders and (value := vault.value(name, agent)):
            from_vault.append(value)
            return value
        return folders.get(name)

    def path(text: str) -> str:
        return os.path.expanduser(fill(text, look_up))  # noqa: PTH111 (pathlib would tidy an argument)

    try:
        filled = secrets.to_mask(lambda value: fill(value, look_up))
        possible = secrets.possible(lambda value: fill(value, look_up))
        return Target(
            server_id=server.id,
            transport=definition.transport,
            own_folder=own,
            command=[path(word) for word in definition.command],
            cwd=path(definition.cwd or str(own)),
            env={name: fill(value, look_up) for name, value in secrets.env.items()},
            url=fill(definition.url or "", look_up),
            headers={name: fill(value, look_up) for name, value in secrets.headers.items()},
            issuer=definition.issuer,
            client_id=definition.client_id,
            client_secret=secrets.client_secret and fill(secrets.client_secret, look_up),
            scopes=definition.scopes,
            confined=definition.confined,
            to_mask=[*from_vault, *filled],
            to_mask_in_output=[*from_vault, *(value for _, value in possible)],
        )
    except TimonError as error:
        raise Unreachable(error.message) from None
