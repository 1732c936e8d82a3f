"""The driver for an OpenAI-compatible chat endpoint."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.imports import load
from timon_lab.model.backends import Backend, Capabilities, Model, Thinking
from timon_lab.model.errors import TimonError

from ..contract import Host, Interrupted, Launch
from ..credentials import GATEWAY_KEY
from ..failures import not_signed_in
from ..managed import Inspection
from ..reading import ReadRules
from .endpoint import Endpoint, KeyLookup
from .session import GatewaySession, read_messages

if TYPE_CHECKING:
    from .wire import Wire

CAPABILITIES = Capabilities(
    tools=False,
    files=False,
    permission_cards=False,
    thinking=True,
    enforcement="It has no tools and no files, so there is nothing to permit or deny. What a hosted agent "
    "does behind the endpoint is beyond Timon.",
)
THINKING = Thinking(control="levels", levels=["low", "medium", "high"])


class GatewayDriver:
    sign_in_fix = "Store its key with `timon vault put`, under the name that the gateway was given."

    def __init__(self, endpoint: Endpoint, key_named: KeyLookup) -> None:
        self.endpoint, self._key_named = endpoint, key_named

    @property
    def builtin_models(self) -> list[Model]:
        return [each.model_copy(update={"source": "builtin"}) for each in self._models(self.endpoint.models)]

    def describe(self) -> Backend:
        name, url = self.endpoint.name, self.endpoint.url
        also = f" In opencode, its models are `{name}/…`." if self.endpoint.opencode else ""
        return Backend(
            name=name,
            title=name,
            description=f"A chat endpoint at {url}, with no tools or files.{also}",
            builtin=False,
            installed=True,
            capabilities=CAPABILITIES,
        )

    def read_rules(self, cwd: Path) -> ReadRules:
        return ReadRules()

    async def install(self) -> None:
        raise TimonError("invalid", f"Timon has nothing to install for {self.endpoint.name}.")

    async def open(self, launch: Launch, host: Host) -> GatewaySession:
        wire = await self._wire(launch.environment.get(GATEWAY_KEY))
        file = launch.state_folder / f"{launch.resume or new_id()}.jsonl"
        messages = await asyncio.to_thread(read_messages, file) if launch.resume else []
        await asyncio.to_thread(file.touch, 0o600)
        return GatewaySession(wire, launch, host, launch.model or self.endpoint.models[0], file, messages)

    async def inspect(self, launch: Launch) -> Inspection:
        if not self.endpoint.listed:
            return Inspection(
                None, "Its models were named by hand, so only a message can show that it answers."
            )
        try:
            await self.models(launch)
        except Interrupted as failure:
            if failure.reason != "not_signed_in":
                raise
            return Inspection(None, None)
        return Inspection(None, "It lists its models.")

    async def models(self, launch: Launch) -> list[Model]:
        listed = self.endpoint.listed
        return self._models(
            await self.ask_models(launch.environment.get(GATEWAY_KEY)) if listed else self.endpoint.models
        )

    async def ask_models(self, key: str | None = None) -> list[str]:
        return await (await self._wire(key)).models()

    def _models(self, ids: list[str]) -> list[Model]:
        usual = self.endpoint.models[0]
        return [Model(id=each, title=each, default=each == usual, thinking=THINKING) for each in ids]

    async def _wire(self, profiles_key: str | None) -> "Wire":
        name, secret = self.endpoint.name, self.endpoint.secret
        key = profiles_key or (self._key_named(secret) if secret else None)
        if secret and not key:
            raise not_signed_in(name, f"Its key is missing: run `timon vault put {secret} --no-variable`.")
        await load(".wire", __package__)
        from .wire import Wire

        return Wire(name, self.endpoint.url, key)
