"""Passing a call on to the server that owns the home, and to its successor if it leaves meanwhile."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from timon_lab.daemon.core.imports import load
from timon_lab.daemon.core.principals import Origin
from timon_lab.daemon.core.visitors import Visitor
from timon_lab.home import Address
from timon_lab.model.errors import STOPPING, TimonError
from timon_lab.web import trusted_roots

if TYPE_CHECKING:
    import httpx2

    from timon_lab.daemon.wiring import Daemon

RELAY_HEADER = "Timon-Relay"
NOT_THE_OWNER = 421
TAKEOVER_SECONDS = 30.0
RETRY_SECONDS = 0.05
CUT_OFF = (
    "The server that owned the Timon home went away during this call, which may or may not have taken "
    "effect. Check before you repeat it."
)


def _visitor(given: dict[str, Any] | None) -> Visitor | None:
    if given is None:
        return None
    return Visitor(str(given["name"]), tuple(map(str, given["groups"])), given["admin"] is True)


def _origin(given: dict[str, Any] | None) -> Origin | None:
    return None if given is None else Origin(str(given["surface"])[:20], str(given["address"])[:60])


@dataclass(frozen=True)
class Via:
    """What a relaying server tells the owner."""

    root_dir: str
    account: str | None = None
    """Whose Jupyter login it checked. The owner decides what that account may do."""
    visitor: Visitor | None = None
    """What the Hub has just said of that login."""
    origin: Origin | None = None
    voucher: str | None = field(default=None, repr=False)
    """The home's token. Without it, a caller could say that it is anywhere."""

    def encode(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def decode(cls, header: str) -> "Via":
        try:
            given = json.loads(header)
            # Other keys are passed over: the two servers may be of different releases.
            root_dir, account = given["root_dir"], given.get("account")
            if isinstance(root_dir, str) and isinstance(account, str | None):
                visitor, origin = _visitor(given.get("visitor")), _origin(given.get("origin"))
                return cls(root_dir, account, visitor, origin, str(given.get("voucher")))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        raise TimonError("invalid", f"The {RELAY_HEADER} header is for Timon's own servers. Leave it out.")


@dataclass(frozen=True)
class Call:
    path: str
    """From the base URL on, which is not the same on each server."""
    body: bytes
    via: Via
    token: str | None = field(default=None, repr=False)
    """The caller's own Timon token. Without one, the home's token vouches for `via.account`."""
    method: str = "POST"
    headers: Mapping[str, str] = field(default_factory=dict)
    operation: str | None = None


@asynccontextmanager
async def send(owner: Address, call: Call) -> AsyncIterator["httpx2.Response"]:
    import httpx2

    own = {
        "Authorization": f"Bearer {call.token or owner.token}",
        RELAY_HEADER: replace(call.via, voucher=owner.token).encode(),
        "Accept-Encoding": "identity",
    }
    # Tornado read them as Latin-1, and httpx takes only ASCII as text.
    headers = [(name.encode(), value.encode("latin-1")) for name, value in {**call.headers, **own}.items()]
    # A connection per call: none waits for another, and closing it is how a hang-up reaches the owner.
    async with (
        httpx2.AsyncClient(timeout=None, trust_env=False, verify=trusted_roots()) as client,
        client.stream(call.method, owner.url + call.path, content=call.body, headers=headers) as response,
    ):
        yield response


async def deliver(
    call: Call,
    locate: Callable[[], Awaitable["Daemon | Address | None"]],
    receive: Callable[["httpx2.Response"], Awaitable[None]],
) -> "Daemon | None":
    """Hands the owner's answer to `receive`, or returns the daemon if this server is the owner by then."""
    tried: Address | None = None
    deadline, obstacle = time.monotonic() + TAKEOVER_SECONDS, "it has not announced itself"
    while True:
        owner = await locate()
        if isinstance(owner, Address):
            if (failure := await _attempt(owner, call, receive)) is None:
                return None
            obstacle = f"{owner.url}, process {owner.pid}: {failure}"
            if owner != tried:
                # From now, because a long poll may have spent most of a minute there.
                tried, deadline = owner, time.monotonic() + TAKEOVER_SECONDS
        elif owner is not None:
            return owner
        if time.monotonic() > deadline:
            raise TimonError(
                "unavailable",
                f"The server that owns the Timon home does not answer ({obstacle}). "
                "Stop it, and this one takes over.",
            )
        await asyncio.sleep(RETRY_SECONDS)


async def _attempt(
    owner: Address, call: Call, receive: Callable[["httpx2.Response"], Awaitable[None]]
) -> str | None:
    """Why the call should be sent again, if it should."""
    import httpx2

    try:
        async with send(owner, call) as response:
            if await _has_left(response, call):
                return f"it answered {response.status_code}"
            await receive(response)
            return None
    except httpx2.ConnectError as error:
        return str(error)
    except httpx2.TransportError:
        if await _only_reads(call):
            return "the connection broke"
        raise TimonError("unavailable", CUT_OFF) from None


async def _has_left(response: "httpx2.Response", call: Call) -> bool:
    if response.status_code == 503:
        return STOPPING.encode() in await response.aread()
    # A successor on the same port does not know the token of the owner before it.
    return response.status_code == NOT_THE_OWNER or (response.status_code == 401 and call.token is None)


async def _only_reads(call: Call) -> bool:
    wiring = await load("timon_lab.daemon.wiring")
    return any(each.name == call.operation and not each.writes for each in wiring.OPERATIONS)
