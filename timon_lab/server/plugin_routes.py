"""`<base_url>timon/plugins/<id>/<route>`: a plugin's route at an address of its own, with its bare result."""

from typing import Any

from pydantic_core import from_json, to_json

from timon_lab.model.errors import TimonError

from .rest import OperationHandler


class PluginRouteHandler(OperationHandler):
    async def get(self, path: str) -> None:
        given = {name: values if len(values) > 1 else values[0] for name, values in self._given().items()}
        await self._answer("plugin.read", path, given)

    async def post(self, path: str) -> None:
        await self._answer("plugin.call", path, None)

    async def _answer(self, operation: str, path: str, query: dict[str, Any] | None) -> None:
        plugin, _, route = path.partition("/")
        try:
            with self.host.serving():
                call = {"id": plugin, "route": route, "arguments": self._body() if query is None else query}
                reply = await self.while_connected(self.ask(operation, call))
        except TimonError as error:
            self.refuse(error)
        self.set_header("Content-Type", "application/json")
        self.set_header("Cache-Control", "no-store")
        self.finish(to_json(from_json(reply)["value"]))
