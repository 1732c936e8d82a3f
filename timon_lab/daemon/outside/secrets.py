"""The secrets that sign webhooks, in either direction. They are in the vault, never in the database."""

import base64
import secrets

from timon_lab.daemon.vault.safe import Vault
from timon_lab.model.errors import TimonError


def new_secret() -> str:
    """In the Standard Webhooks form. It serves as GitHub's secret and as a bearer token too."""
    return "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()


class WebhookSecrets:
    """Each is kept under its holder, such as `trigger/ID/inbound`.

    Results are masked, so an operation that returns a new one is listed in `core.discretion.REVEALING`.
    """

    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    async def issue(self, holder: str) -> str:
        """Replaces the holder's secret. Show the new one to whoever asked, this once."""
        await self._vault.keep(_key(holder), secret := new_secret())
        return secret

    def has(self, holder: str) -> bool:
        return self._vault.kept(_key(holder)) is not None

    def get(self, holder: str) -> str:
        """For signing and verifying. Never for a caller's eyes."""
        if (secret := self._vault.kept(_key(holder))) is None:
            raise TimonError("unavailable", "The vault no longer has this webhook's secret. Make a new one.")
        return secret

    async def drop(self, holder: str) -> None:
        await self._vault.keep(_key(holder), None)


def _key(holder: str) -> str:
    return f"webhook/{holder}"
