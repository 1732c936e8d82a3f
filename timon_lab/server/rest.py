"""`<base_url>timon/api/<noun>/<verb>`: one route for every operation."""

from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from pydantic_core import from_json

from timon_lab.model.errors import TimonError

from .callers import Refusal, TimonHandler
from .passing import PassingHandler

if TYPE_CHECKING:
    from timon_lab.daemon.core.operations import Operation

BODY_BYTES = 32_000_000
JUPYTER_ARGUMENTS = ("token", "_xsrf", "no_track_activity")


def _takes_many(operation: "Operation", name: str) -> bool:
    from pydantic import TypeAdapter

    annotation = next((each.annotation for each in operation.parameters if each.name == name), str)
    schema = TypeAdapter(annotation).json_schema()
    return any(each.get("type") == "array" for each in schema.get("anyOf", [schema]))


class OperationHandler(PassingHandler):
    async def get(self, path: str) -> None:
        await self._serve(path)

    async def post(self, path: str) -> None:
        await self._serve(path)

    async def _serve(self, path: str) -> None:
        name = path.replace("/", ".")
        # With its dots escaped, no path leads out of Timon's routes on the owner.
        target = f"timon/api/{quote(path).replace('.', '%2E')}?{urlencode(self._given(), doseq=True)}"
        try:
            with self.host.serving():
                daemon = await self.daemon_or_relay(target, name)
                caller = self.caller(daemon)
                operation = daemon.dispatcher.find(name)
                arguments = self._body() if self.request.method == "POST" else self._query(operation)
                result = await self.while_connected(daemon.dispatcher.dispatch(caller, name, arguments))
        except TimonError as error:
            self.refuse(error)
        binary = isinstance(result, bytes)
        self.set_header("Content-Type", "application/octet-stream" if binary else "application/json")
        self.set_header("Cache-Control", "no-store")
        self.finish(result if binary else operation.result.dump_json(result))

    def _body(self) -> dict[str, Any]:
        if len(self.request.body) > BODY_BYTES:
            raise TimonError("quota", "A request has 32 MB at most. Name large files by their path instead.")
        try:
            arguments = from_json(self.request.body or b"{}", allow_inf_nan=False)
        except ValueError as error:
            raise TimonError("invalid", f"The body must be JSON: {error}.") from None
        if not isinstance(arguments, dict):
            raise TimonError("invalid", "The body must be a JSON object of the operation's arguments.")
        return arguments

    def _query(self, operation: "Operation") -> dict[str, Any]:
        if operation.writes:
            self.set_header("Allow", "POST")
            raise Refusal(
                TimonError("invalid", f"{operation.name} changes something, so it takes a POST."), 405
            )
        return {
            name: values if _takes_many(operation, name) else values[-1]
            for name, values in self._given().items()
        }

    def _given(self) -> dict[str, list[str]]:
        """The query's arguments, without Jupyter's. JupyterLab adds a bare timestamp to defeat caches."""
        return {
            name: self.get_query_arguments(name, strip=False)
            for name in self.request.query_arguments
            if name not in JUPYTER_ARGUMENTS and not name.isdigit()
        }


class OpenApiHandler(TimonHandler):
    async def get(self) -> None:
        from timon_lab.daemon.wiring import OPERATIONS

        from .openapi import openapi_document

        self.finish(openapi_document(OPERATIONS, self.base_url))
