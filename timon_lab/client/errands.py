"""What goes with a prompt: data, the type of the result, tools, and whether the cache may answer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import ValidationError

from timon_lab.api.blocking import Api
from timon_lab.model.budgets import Budget
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Attachment, Caching, Mission

from .functions import Tools, tools_of
from .outputs import Output, problems_of
from .parcels import Data, pack
from .serving import Servant, serving_mission
from .watchers import kernel_here, origin_here

Cache = bool | Literal["refresh"]
AnyBudget = Budget | Mapping[str, float] | None


def budget_of(budget: AnyBudget) -> Budget | None:
    try:
        return None if budget is None else Budget.model_validate(budget)
    except ValidationError as error:
        fix = 'Write such as budget={"tokens": 50_000, "usd": 0.5, "runs": 10}.'
        raise TimonError("invalid", f"{problems_of(error, 'budget')}. {fix}") from None


class Errand:
    """Made on the caller's thread, which owns the objects in it."""

    def __init__(
        self,
        attachments: list[Attachment] | None = None,
        data: Data = None,
        output: Any = None,
        tools: Tools = None,
        kernel: bool = False,
        cache: Cache = False,
    ) -> None:
        if cache not in (True, False, "refresh"):
            raise TimonError("invalid", 'cache takes True, False or "refresh".')
        self.cache: Caching = "refresh" if cache == "refresh" else "use" if cache else "off"
        self.output = None if output is None else Output(output)
        self.servant = Servant(tools_of(tools), kernel, self.output)
        self.lineage: dict[str, Any] = {"origin": origin_here(), "parent_id": serving_mission.get()}
        self.kernel_id = kernel_here()
        self._attachments, self._parcels = attachments or [], pack(data)

    @contextmanager
    def uploaded(self, api: Api) -> Iterator[dict[str, Any]]:
        """Yields the arguments for `mission.spawn` and `mission.send`."""
        uploads: list[str] = []
        try:
            sent = [parcel.send(api, uploads.append) for parcel in self._parcels]
            yield {
                "attachments": [*self._attachments, *sent],
                "output_schema": self.output and self.output.schema,
            }
        finally:
            for upload_id in uploads:
                with suppress(TimonError):
                    api.client.drop_upload(upload_id)

    def post(self, api: Api, start: Callable[..., Mission]) -> Mission:
        """Send it, with nobody waiting."""
        with self.uploaded(api) as arguments:
            return start(**arguments)
