"""A webhook's delivery: whether it is the sender's, what it says, and whether it has come before."""

import hashlib
import hmac
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from pydantic_core import from_json

from timon_lab.daemon.core.chains import Chain
from timon_lab.daemon.outside.calls import CHAIN_HEADER
from timon_lab.daemon.outside.secrets import WebhookSecrets
from timon_lab.model.automations import WebhookAuth
from timon_lab.model.errors import TimonError
from timon_lab.text import decode

from . import filters
from .definitions import Definition, Definitions
from .history import History
from .rendering import require_shallow, values_of
from .runner import Runner

ID_HEADERS = ("webhook-id", "x-github-delivery", "idempotency-key")


@dataclass(frozen=True)
class Receipt:
    run_id: str
    status: str
    """accepted, skipped, cut or repeated."""


def secret_key(definition: Definition) -> str:
    return f"trigger/{definition.id}/inbound"


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def objection(auth: WebhookAuth, secret: str, headers: Mapping[str, str], body: bytes) -> str | None:
    """Why a delivery is not taken for the sender's. The headers' names are in lower case."""
    if auth == "standard":
        from standardwebhooks import Webhook, WebhookVerificationError

        try:
            Webhook(secret).verify(body, dict(headers), json_parse=False)
        except WebhookVerificationError as error:
            return f"{error}. Sign it as Standard Webhooks says, with this trigger's secret."
    elif auth == "github":
        expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        if not _same(headers.get("x-hub-signature-256", ""), expected):
            return "X-Hub-Signature-256 is missing or wrong. Give GitHub this trigger's secret."
    elif auth == "bearer":
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not _same(token.strip(), secret):
            return "The bearer token is missing or wrong. Send this trigger's secret as the token."
    elif "origin" in headers:
        # Any page that the user visits could otherwise post to a server on their own machine.
        return "A webhook without authentication takes no request from a web page."
    return None


def delivery_key(auth: WebhookAuth | None, headers: Mapping[str, str], body: bytes) -> str | None:
    if given := next(filter(None, map(headers.get, ID_HEADERS)), None):
        return hashlib.sha256(given.encode(errors="replace")).hexdigest()
    return hashlib.sha256(body).hexdigest() if auth == "github" else None


def payload_of(body: bytes, content_type: str) -> dict[str, Any]:
    """JSON whatever its type says, since `curl -d` calls everything a form. Else a form, or `text`."""
    if not (text := decode(body, "The body").strip()):
        return {}
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        if "json" in content_type:
            raise TimonError("invalid", f"The body is not JSON: {error}.") from None
        value = {"text": text}
        if "x-www-form-urlencoded" in content_type:
            with suppress(ValueError):
                value = dict(
                    parse_qsl(text, keep_blank_values=True, strict_parsing=True, max_num_fields=1000)
                )
            if value.keys() == {"payload"}:
                # GitHub's and Slack's way of sending JSON in a form.
                return payload_of(value["payload"].encode(), "")
    require_shallow(value, "The body")
    return value if isinstance(value, dict) else {"value": value}


class Inbound:
    def __init__(
        self, definitions: Definitions, history: History, runner: Runner, secrets: WebhookSecrets
    ) -> None:
        self._definitions, self._history, self._runner, self._secrets = definitions, history, runner, secrets
        self.refusals: dict[str, str] = {}
        """By trigger. They are not runs: anyone who knows the address can cause them."""

    async def receive(self, slug: str, headers: Mapping[str, str], body: bytes) -> Receipt:
        """Returns once the run is on disk."""
        if (trigger := self._definitions.with_slug(slug)) is None:
            raise TimonError("not_found", "There is no webhook at this address. Check its last part.")
        try:
            receipt = await self._take(trigger, headers, body)
        except TimonError as error:
            if self.refusals.get(trigger.id) != error.message:
                self.refusals[trigger.id] = error.message
                self._definitions.announce("trigger")
            raise
        if self.refusals.pop(trigger.id, None):
            self._definitions.announce("trigger")
        return receipt

    async def _take(self, trigger: Definition, headers: Mapping[str, str], body: bytes) -> Receipt:
        auth = trigger.auth or "standard"
        secret = "" if auth == "none" else self._secrets.get(secret_key(trigger))
        if why := objection(auth, secret, headers, body):
            raise TimonError("forbidden", why)
        key = delivery_key(auth, headers, body)
        if key and (earlier := await self._history.taken(trigger, key)):
            return Receipt(earlier, "repeated")
        if not trigger.enabled:
            raise TimonError("conflict", "This trigger is switched off. Send it again once it is enabled.")
        self._runner.require_room(trigger)
        payload = payload_of(body, headers.get("content-type", "").lower())
        if event := headers.get("x-github-event"):
            payload["github_event"] = event
        skipped = "GitHub's ping reached it." if event == "ping" else None
        skipped = skipped or filters.why_not(await filters.outcomes(trigger.filters, values_of(payload)))
        chain = Chain.parse(headers.get(CHAIN_HEADER, ""))
        async with self._definitions.changing:
            # Again, as its twin may have been taken meanwhile.
            if key and (earlier := await self._history.taken(trigger, key)):
                return Receipt(earlier, "repeated")
            run = self._runner.draft(trigger, "webhook", payload, chain=chain, skipped=skipped)
            await self._runner.start(run, key=key)
            return Receipt(run.id, "accepted" if run.status == "running" else run.status)
