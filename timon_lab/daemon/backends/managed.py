"""What the registry needs from a driver, beyond what a mission does."""

from dataclasses import dataclass
from typing import Protocol

from timon_lab.model.backends import Model

from .contract import Driver, Launch


@dataclass(frozen=True)
class Inspection:
    """What a CLI says of itself once started, without calling a model."""

    version: str | None
    sign_in: str | None
    """What is known of the sign-in. None if the CLI has no credentials."""


class ManagedDriver(Driver, Protocol):
    @property
    def builtin_models(self) -> list[Model]: ...

    @property
    def sign_in_fix(self) -> str: ...

    async def install(self) -> None:
        """Raises `TimonError`."""

    async def inspect(self, launch: Launch) -> Inspection:
        """Raises `Interrupted`."""

    async def models(self, launch: Launch) -> list[Model]:
        """Raises `Interrupted`."""
