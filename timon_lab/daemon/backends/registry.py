"""The backends of one home: those that ship with Timon, and those that people added."""

import asyncio
import re
import shlex
import shutil
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.policy import TimonPolicy, ruled_out
from timon_lab.daemon.core.policy_checks import NAME
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Row, Store, insert
from timon_lab.home import Home
from timon_lab.model.backends import Backend, Check, Model
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.policy import ProvidedBackend

from .acp.driver import AcpDriver
from .builtin import builtin_drivers
from .contract import Interrupted, Launch
from .credentials import GATEWAY, SIGN_INS, Credential, SignIn
from .gateway.driver import GatewayDriver
from .gateway.endpoint import Endpoint, KeyLookup, base_url
from .managed import ManagedDriver
from .model_cache import ModelCache
from .probes import check_driver
from .profiles.custom import Custom
from .profiles.opencode import Opencode

T = TypeVar("T")


def _mistake(problem: str) -> TimonError:
    return TimonError("invalid", f"The operator's policy has a mistake: TimonPolicy.{problem}")


class Backends:
    def __init__(
        self, home: Home, store: Store, events: EventStream, policy: TimonPolicy | None = None
    ) -> None:
        self.policy = policy or TimonPolicy()
        self._home = home
        self._store = store
        self._events = events
        self._drivers = builtin_drivers(home, self._opencode_gateways)
        self.key_named: KeyLookup = lambda name: None
        """Finds a gateway's key, once the vault is there."""
        self.on_change: list[Callable[[Backend], Awaitable[None]]] = []
        """Each is told of a backend that was installed, added or removed."""
        self._models = ModelCache(home)
        self._changing = asyncio.Lock()
        self._running: set[asyncio.Task[Any]] = set()

    async def load(self) -> None:
        provided = {name: self._provided(name) for name in self.policy.backends}
        for name in set(self.policy.allowed_backends or ()) - {*self._drivers, *provided}:
            hint = did_you_mean(name, [*self._drivers, *provided]) or " Define it in `backends`."
            raise _mistake(f"allowed_backends: there is no backend {name!r}.{hint}")
        if self.policy.allowed_backends == []:
            raise _mistake("allowed_backends: the list is empty. Name a backend, such as demo.")
        for row in await self._store.rows("SELECT name, command FROM store.backends ORDER BY name"):
            self._drivers[row["name"]] = AcpDriver(Custom(self._home, row["name"], row["command"]))
        for row in await self._store.rows("FROM store.gateways ORDER BY name"):
            self._drivers[row["name"]] = self._gateway(Endpoint(**row))
        # Last, so that none of the user's passes for the operator's by its name.
        self._drivers |= provided

    def _provided(self, name: str) -> ManagedDriver:
        entry = ProvidedBackend(**self.policy.backends[name])
        if name in self._drivers:
            raise _mistake(f"backends: {name} ships with Timon. Give yours another name.")
        if entry.command:
            return AcpDriver(Custom(self._home, name, entry.command))
        try:
            url = base_url(entry.url or "")
        except TimonError as error:
            raise _mistake(f"backends: in {name!r}, the url is wrong. {error}") from None
        return self._gateway(Endpoint(name, url, entry.models, False, entry.secret, entry.opencode))

    def refusal(self, name: str) -> TimonError | None:
        if (allowed := self.policy.allowed_backends) is None or name in allowed:
            return None
        return ruled_out(f"does not allow the backend {name}, only {', '.join(allowed)}")

    def allowed(self, name: str) -> ManagedDriver:
        """As `get`, for starting it or choosing it."""
        driver = self.get(name)
        if refusal := self.refusal(name):
            raise refusal
        return driver

    def get(self, name: str) -> ManagedDriver:
        if name not in self._drivers:
            known = ", ".join(self._drivers)
            raise TimonError("not_found", f"There is no backend named {name!r}. Choose one of: {known}.")
        return self._drivers[name]

    def describe_all(self) -> list[Backend]:
        described = [driver.describe() for driver in self._drivers.values()]
        for each in described:
            refusal = self.refusal(each.name)
            each.by_operator, each.forbidden = (
                each.name in self.policy.backends,
                refusal.message if refusal else None,
            )
        return described

    def default_name(self) -> str:
        return min(
            self.describe_all(),
            key=lambda each: (bool(each.forbidden), not each.installed, not each.capabilities.has_model),
        ).name

    @property
    def gateways(self) -> list[Endpoint]:
        return [each.endpoint for each in list(self._drivers.values()) if isinstance(each, GatewayDriver)]

    def sign_in(self, name: str) -> SignIn:
        return GATEWAY if isinstance(self.get(name), GatewayDriver) else SIGN_INS.get(name, SignIn())

    def sign_in_command(self, name: str, credential: Credential) -> str | None:
        """The one that the backend advises, made to sign in within a profile's folder."""
        command = re.search(r"`(.+?)`", self.get(name).sign_in_fix)
        if not credential.folder or not command:
            return None
        variable = credential.variable or self.sign_in(name).folder
        return f"{variable}={shlex.quote(credential.folder)} {command[1]}"

    async def add(self, name: str, command: list[str]) -> Backend:
        self._require_free(name)
        _require_runnable(command)
        driver = AcpDriver(Custom(self._home, name, command))
        return await self._register(driver, "backends", {"name": name, "command": command})

    async def add_gateway(self, endpoint: Endpoint) -> Backend:
        """With no models, it is asked for them."""
        self._require_free(endpoint.name)
        if endpoint.secret and not self.key_named(endpoint.secret):
            raise TimonError(
                "not_found",
                "`secret` must name a secret that the vault holds for everyone. "
                "Store the key first, with `timon vault put NAME --no-variable`.",
            )
        if not endpoint.models:
            by_hand = "If it has no list of models, name them with `--models`."
            try:
                endpoint = replace(endpoint, models=await self._gateway(endpoint).ask_models())
            except Interrupted as failure:
                raise TimonError("unavailable", f"{failure.detail} {by_hand}") from None
            if not endpoint.models:
                raise TimonError("unavailable", f"{endpoint.url} lists no model. Load one first. {by_hand}")
        return await self._register(self._gateway(endpoint), "gateways", asdict(endpoint))

    async def remove(self, name: str) -> None:
        async with self._changing:
            if self.get(name).describe().builtin:
                raise TimonError(
                    "invalid", f"{name} ships with Timon. Only a backend you added can be removed."
                )
            if name in self.policy.backends:
                raise ruled_out(f"provides {name}, so it cannot be removed")
            table = "gateways" if isinstance(self.get(name), GatewayDriver) else "backends"
            await self._store.execute(f"DELETE FROM store.{table} WHERE name = ?", [name])
            await self._changed(self._drivers.pop(name))

    async def install(self, name: str) -> Backend:
        driver = self.allowed(name)

        async def install_and_announce() -> None:
            await driver.install()
            await self._changed(driver)

        await self._until_closed(install_and_announce())
        return driver.describe()

    async def models(self, name: str, *, refresh: bool = False) -> list[Model]:
        return await self._until_closed(self._models.models(self.allowed(name), refresh=refresh))

    async def known_models(self, name: str) -> list[Model]:
        return await self._models.known(self.get(name))

    async def check(
        self, name: str, credential: Credential | None = None, model: str | None = None
    ) -> list[Check]:
        if refusal := self.refusal(self.get(name).describe().name):
            return [Check(name=name, status="absent", detail=refusal.message)]

        def signed_in(launch: Launch) -> Launch:
            environment = self.sign_in(name).environment(launch.environment, credential)
            return replace(launch, environment=environment, model=model)

        command = credential and self.sign_in_command(name, credential)
        fix = f"Run `{command}` in a terminal." if command else self.get(name).sign_in_fix
        return await self._until_closed(check_driver(self._home, self.get(name), signed_in, fix))

    async def checks(self) -> list[Check]:
        found = await asyncio.gather(*map(self.check, self._drivers))
        return [check for checks in found for check in checks]

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _gateway(self, endpoint: Endpoint) -> GatewayDriver:
        return GatewayDriver(endpoint, self.key_named)

    def _opencode_gateways(self) -> list[tuple[Endpoint, KeyLookup]]:
        return [
            (each, self.key_named) for each in self.gateways if each.opencode and not self.refusal(each.name)
        ]

    def _require_free(self, name: str) -> None:
        if self.policy.allowed_backends is not None:
            raise ruled_out("lists the backends that are allowed, so none can be added")
        if not NAME.fullmatch(name):
            raise TimonError(
                "invalid", f"{name!r} cannot name a backend. Use up to 64 lowercase letters, digits, - and _."
            )
        if name in self._drivers:
            raise TimonError("conflict", f"There is a backend named {name!r} already. Choose another name.")

    async def _register(self, driver: ManagedDriver, table: str, row: Row) -> Backend:
        async with self._changing:
            self._require_free(row["name"])
            await self._store.write(lambda connection: insert(connection, table, [row]))
            self._drivers[row["name"]] = driver
        await self._changed(driver)
        return driver.describe()

    async def _changed(self, driver: ManagedDriver) -> None:
        await self._models.forget(driver.describe().name)
        if isinstance(driver, GatewayDriver) and driver.endpoint.opencode:
            await self._models.forget(Opencode.name)
        for listener in self.on_change:
            await listener(driver.describe())
        self._events.publish(ChangedEvent(topic="backends"))

    async def _until_closed(self, work: Coroutine[Any, Any, T]) -> T:
        """Work that has started a process goes on if its caller leaves, and ends with the daemon."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        await asyncio.wait([task])
        if task.cancelled():
            raise TimonError.stopping()
        return task.result()


def _require_runnable(command: list[str]) -> None:
    if not command or any("\0" in word for word in command):
        raise TimonError(
            "invalid", "Give the program and its arguments: timon backend add NAME -- COMMAND..."
        )
    program = command[0]
    if "/" in program and not Path(program).is_absolute():
        raise TimonError(
            "invalid", f"Give {program} as an absolute path: it is started in each agent's folder."
        )
    if shutil.which(program) is None:
        raise TimonError(
            "invalid",
            f"{program!r} is not a program on the daemon's PATH. Give its absolute path, "
            "and each argument as a word of its own.",
        )
