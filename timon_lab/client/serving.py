"""Answering an agent's calls in the cell that waits for it."""

import asyncio
import base64
import inspect
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from timon_lab.model.functions import Call, CallResult, Offer
from timon_lab.model.tools import Picture

from .functions import Tool
from .identity import Endpoint
from .outputs import Output
from .values import is_a, json_text, png_of

RESULT_CHARACTERS = 50_000
ROWS_RETURNED = 200
serving_mission: ContextVar[str | None] = ContextVar("serving_mission", default=None)
"""Set while a tool runs, so that a mission which it starts counts as handed down."""


def cut(text: str) -> str:
    if (over := len(text) - RESULT_CHARACTERS) > 0:
        half = RESULT_CHARACTERS // 2
        text = f"{text[:half]}\n[cut: {over:,} characters]\n{text[-half:]}"
    return text.encode(errors="replace").decode()


def as_picture(png: bytes) -> Picture:
    return Picture(media_type="image/png", data=base64.b64encode(png).decode())


def result_of(value: Any) -> CallResult:
    if isinstance(value, CallResult):
        return value
    if is_a(value, "pandas", "DataFrame") or is_a(value, "pandas", "Series"):
        more = f"[cut: {len(value):,} rows in all]" if len(value) > ROWS_RETURNED else ""
        return CallResult(text=cut(value.head(ROWS_RETURNED).to_csv() + more))
    if png := png_of(value):
        return CallResult(text="An image.", pictures=[as_picture(png)])
    if not isinstance(value, str) and not isinstance(value, Iterator):
        with suppress(Exception):
            return CallResult(text=cut(json_text(value, ROWS_RETURNED)))
    return CallResult(text=cut(value if isinstance(value, str) else repr(value)))


def failure_of(error: BaseException) -> CallResult:
    """With the notebook's frames, and none of Timon's."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [each for each in report.stack if Path(each.filename).parent != Path(__file__).parent][
        -5:
    ]
    return CallResult(text=cut("".join(report.format(chain=False))), failed=True)


@contextmanager
def _for_mission(mission_id: str) -> Iterator[None]:
    reset = serving_mission.set(mission_id)
    try:
        yield
    finally:
        serving_mission.reset(reset)


class Servant:
    def __init__(self, tools: list[Tool], kernel: bool, output: Output | None) -> None:
        self._tools, self._output = {each.described.name: each for each in tools}, output
        self.offer = Offer(
            functions=[each.described for each in tools],
            kernel=kernel,
            checks_results=output is not None and output.is_typed,
        )

    @property
    def is_needed(self) -> bool:
        return self.offer != Offer()

    def serve(self, call: Call, mission_id: str, url: str) -> CallResult | Awaitable[CallResult]:
        """What goes wrong in the user's or the agent's code goes back to the agent."""

        async def awaited(value: Awaitable[Any]) -> CallResult:
            try:
                with _for_mission(mission_id):
                    return result_of(await value)
            except asyncio.CancelledError as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
                return failure_of(error)
            except (Exception, SystemExit) as error:
                return failure_of(error)

        try:
            with _for_mission(mission_id):
                value = self._work(call, url)(call.arguments)
                return awaited(value) if inspect.isawaitable(value) else result_of(value)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return failure_of(error)

    def _work(self, call: Call, url: str) -> Callable[[dict[str, Any]], Any]:
        if call.kind == "function":
            return self._tools[call.name]
        if call.kind == "check":
            return self._check
        from . import namespace

        if call.kind == "inspect":
            return lambda arguments: namespace.inspect_variable(arguments.get("name"))
        return lambda arguments: namespace.run_code(arguments["code"], Endpoint(url, call.token or ""))

    def _check(self, arguments: dict[str, Any]) -> CallResult:
        assert self._output is not None
        try:
            self._output.parse(arguments.get("value"))
        except ValueError as error:
            return CallResult(text=cut(str(error)), failed=True)
        return CallResult()
