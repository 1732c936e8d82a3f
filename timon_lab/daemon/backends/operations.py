from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.backends import Backend, Check, Model
from timon_lab.model.errors import TimonError

from .gateway.endpoint import Endpoint, base_url
from .profiles.custom import without_arguments
from .registry import Backends


class BackendOperations:
    def __init__(self, backends: Backends) -> None:
        self._backends = backends

    @operation("backend.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Backend]:
        """List the programs that agents can run on, whether each is installed, and what it can do."""
        backends = self._backends.describe_all()
        if "agents:privileged-config" in caller.rights:
            return backends
        return [without_arguments(each) for each in backends]

    @operation("backend.add", right="agents:privileged-config", writes=True)
    async def add(self, caller: Principal, name: str, command: list[str]) -> Backend:
        """Register a program that speaks the Agent Client Protocol (ACP) as a backend.

        `command` is the program, on PATH or as an absolute path, and then its arguments. It is started
        in the agent's folder, once for each mission.
        """
        return await self._backends.add(name, command)

    @operation("backend.add_gateway", right="agents:privileged-config", writes=True)
    async def add_gateway(
        self,
        caller: Principal,
        name: str,
        url: Annotated[str, Field(max_length=1000)],
        *,
        secret: Label | None = None,
        models: list[str] | None = None,
        opencode: bool = False,
    ) -> Backend:
        """Register an OpenAI-compatible chat endpoint, such as Ollama or vLLM, as a backend.

        It has neither Timon's tools nor files. With `opencode` it is also a provider of opencode, which
        gives its models both, as NAME/MODEL. `secret` names its key in the vault. The endpoint is asked
        for its models, unless `models` names them; the first is the default.
        """
        named = [each.strip() for each in models or [] if each.strip()]
        if sum(map(len, named)) > 20_000:
            raise TimonError("quota", "Name fewer models. Any other can still be used by its name.")
        return await self._backends.add_gateway(
            Endpoint(name, base_url(url), named, not named, (secret or "").strip() or None, opencode)
        )

    @operation("backend.remove", right="agents:privileged-config", writes=True)
    async def remove(self, caller: Principal, name: str) -> None:
        """Remove a backend that you added. Agents that use it need another before they can run again."""
        await self._backends.remove(name)

    @operation("backend.install", right="agents:privileged-config", writes=True)
    async def install(self, caller: Principal, name: str) -> Backend:
        """Install the tested version of a backend's CLI into the Timon home.

        It comes from npm, and takes up to 450 MB. Nothing is fetched if that version is there already.
        """
        return await self._backends.install(name)

    @operation("backend.models", right="agents:read", callers="all")
    async def models(self, caller: Principal, name: str, *, refresh: bool = False) -> list[Model]:
        """List a backend's models and their thinking levels.

        The CLI's answer is kept for a day; `refresh` asks it again. If it cannot say, the list is a
        built-in one, with the source `builtin`.
        """
        return await self._backends.models(name, refresh=refresh)

    @operation("backend.check", right="agents:read")
    async def check(self, caller: Principal, name: str) -> list[Check]:
        """Start a backend as a mission would, and say whether it is ready. No model is called."""
        return await self._backends.check(name)
