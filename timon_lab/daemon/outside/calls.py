"""Signed calls to a webhook, as the Standard Webhooks specification describes them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import to_json

from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.imports import load
from timon_lab.daemon.core.masking import masker
from timon_lab.model.errors import TimonError

from .addresses import IpAddress, addresses_of, checked_url, require_allowed

ATTEMPT_SECONDS = 10.0
WAITS = (1.0, 5.0, 25.0)
"""Seconds before each further attempt."""
CHAIN_HEADER = "timon-chain"
"""The triggers that led to a call, so that a loop through a webhook of Timon's own is cut too."""
WORTH_REPEATING = frozenset({408, 425, 429, *range(500, 600)})


@dataclass(frozen=True)
class Delivery:
    status: int
    attempts: int


async def deliver(
    url: str,
    payload: Any,
    secret: str,
    message_id: str,
    *,
    local: bool = True,
    chain: Chain = NO_CHAIN,
    seconds: float = ATTEMPT_SECONDS,
    waits: Sequence[float] = WAITS,
) -> Delivery:
    """POST `payload` as JSON, or raise. Each attempt has the same ID, so the receiver can drop repeats.

    Only a person's webhook is `local`. A refusal names the host alone, since a path can be a secret.
    """
    url, body = checked_url(url, local=local), to_json(masker.within(payload), inf_nan_mode="null")
    httpx2 = await load("httpx2")
    for attempts, wait in enumerate((0, *waits), 1):
        await asyncio.sleep(wait)
        try:
            async with asyncio.timeout(seconds):
                headers = _signed(secret, message_id, body) | {CHAIN_HEADER: chain.spelled}
                status = await _post(url, body, headers, local)
        except TimeoutError:
            problem = f"gave no answer within {seconds:g} seconds"
        except (httpx2.TransportError, httpx2.InvalidURL, OSError, UnicodeError) as error:
            problem = f"could not be reached ({str(error) or type(error).__name__})"
        else:
            if 200 <= status < 300:
                return Delivery(status, attempts)
            problem = f"answered {status}" + (", a redirect, which is not followed" * (300 <= status < 400))
            if status not in WORTH_REPEATING:
                break
    tries = f", in {attempts} attempts" if attempts > 1 else ""
    raise TimonError(
        "unavailable", f"{urlsplit(url).hostname} {problem}{tries}. Check the URL and the receiver."
    )


def _signed(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    from standardwebhooks import Webhook

    sent_at = now()
    return {
        "content-type": "application/json",
        "user-agent": "Timon-Lab",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, sent_at, body),
    }


async def _post(url: str, body: bytes, headers: dict[str, str], local: bool) -> int:
    import httpx2

    from .pinned import Pinned

    async def allowed(host: str) -> list[IpAddress]:
        addresses = await addresses_of(host)
        for address in addresses:
            require_allowed(host, address, local=local)
        return addresses

    # Making a transport reads every root certificate.
    transport = await asyncio.to_thread(Pinned, allowed, trust_env=False)
    async with (
        httpx2.AsyncClient(transport=transport, timeout=None, trust_env=False) as client,
        client.stream("POST", url, content=body, headers=headers) as response,
    ):
        return response.status_code
