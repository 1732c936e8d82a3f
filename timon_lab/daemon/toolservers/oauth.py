"""Signing in to servers with OAuth. Importing this loads the MCP SDK, which is slow."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from mcp.client.oauth import (
    AuthorizationFailedError,
    AuthorizationRequiredError,
    Challenge,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StoredTokens,
    StoreKey,
    UserAuth,
)

from timon_lab.model.errors import TimonError

from .catalogue import Catalogue, Server, Session
from .targets import Target
from .transports import http_client

# A sign-in belongs to the server, and serves every agent that has it. The SDK's `account` is the server's ID.
HOLDER = "timon"
CALLBACK = "timon/oauth/{issuer_hash}/callback"


class VaultStore:
    """Tokens go to the vault. A sign-in that is under way need not outlive the daemon."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._passing, self._writing = catalogue, InMemoryOAuthStore(), asyncio.Lock()

    async def get(self, key: StoreKey) -> str | None:
        if key.kind != "tokens":
            return await self._passing.get(key)
        server = self._server(key)
        return server.session.records.get(str(key)) if server else None

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if key.kind != "tokens":
            return await self._passing.compare_and_set(key, expected, value, ttl)
        async with self._writing:
            if await self.get(key) != expected:
                return False
            if server := self._server(key):
                await self._catalogue.keep_session(
                    server, _session(server.session.records | {str(key): value or ""})
                )
            return True

    def _server(self, key: StoreKey) -> Server | None:
        return self._catalogue.by_id.get(key.context.account or "") if key.context else None


def _session(records: dict[str, str]) -> Session:
    records = {key: record for key, record in records.items() if record}
    held = filter(None, (StoredTokens.model_validate_json(record).tokens for record in records.values()))
    tokens = [token for each in held for token in (each.access_token, each.refresh_token) if token]
    return Session(records=records, tokens=tokens)


@contextmanager
def _in_our_terms() -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        raise TimonError(
            "invalid",
            f"The issuer {error.issuer} does not register clients by itself. Register an app there, with the "
            f"redirect URI {error.redirect_uri}, and add the issuer and its client ID to this server.",
        ) from None
    except AuthorizationFailedError as error:
        cause = "it was declined" if error.reason == "access_denied" else str(error).rstrip(".")
        raise TimonError("invalid", f"The sign-in failed: {cause}. Start it again.") from None
    except (OAuthError, ValueError) as error:
        raise TimonError("unavailable", f"Timon cannot sign in: {str(error).rstrip('.')}.") from None


class SignIns:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._store = catalogue, VaultStore(catalogue)
        self._challenges: dict[tuple[str, str], Challenge | None] = {}

    def auth(self, target: Target) -> UserAuth:
        """It refreshes the tokens when they expire or are rejected."""
        return self._app(target).auth(target.url, user_id=HOLDER, account=target.server_id)

    def challenged(self, target: Target, error: AuthorizationRequiredError) -> None:
        """What the server asked for, such as more scopes, is what the next sign-in requests."""
        self._challenges[target.server_id, target.url] = error.challenge

    async def start(self, target: Target, account: str, base_url: str) -> tuple[str, str]:
        """The address to open, and the `state` that will come back."""
        with _in_our_terms():
            request = await self.auth(target).start_authorization(
                self._challenges.get((target.server_id, target.url)),
                session_id=account,
                redirect_uri=base_url + CALLBACK,
            )
        return request.url, request.state

    async def finish(self, target: Target, account: str, address: str) -> None:
        with _in_our_terms():
            await self._app(target).finish_authorization(address, user_id=HOLDER, session_id=account)

    async def revoke(self, target: Target) -> None:
        with _in_our_terms():
            await self.auth(target).delete_tokens()

    def _app(self, target: Target) -> OAuthApp:
        client = None
        if target.issuer and target.client_id:
            client = RegisteredClient(
                issuer=target.issuer, client_id=target.client_id, client_secret=target.client_secret
            )
        return OAuthApp(
            "Timon Lab",
            store=self._store,
            server_settings={target.url: ServerSettings(client=client, scopes=target.scopes or None)},
            http_client_factory=partial(http_client, target),
        )
