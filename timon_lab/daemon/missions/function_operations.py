"""An agent's side of a waiting cell: its functions, its kernel, its data and the result it wants."""

import asyncio
from contextlib import nullcontext
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import CallResult, Function
from timon_lab.model.system import Table
from timon_lab.model.tools import ToolCall

from .asking import PATIENCE_SECONDS
from .cell_link import GONE, STILL_RUNNING, Pending
from .conversation import Conversation
from .judge import is_denied
from .running import RunningTurn
from .supervisor import Missions
from .tables import Tables


def _kernel_function(name: str, description: str, argument: str, required: bool) -> Function:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}}
    return Function(
        name=name, description=description, parameters=parameters | {"required": [argument] * required}
    )


RUN = _kernel_function(
    "kernel_run",
    "Run Python in the namespace of the notebook that waits for you. Returns what it prints, its last "
    "expression and its figures. The user may be asked first.",
    "code",
    required=True,
)
INSPECT = _kernel_function(
    "kernel_inspect",
    "Show a variable of the notebook that waits for you, or with no name, list them all.",
    "name",
    required=False,
)
KERNEL_FUNCTIONS = (RUN, INSPECT)


class FunctionOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around = missions, missions.around
        self._tables = Tables()

    @operation(
        "result.submit", right="missions:run", writes=True, callers="agents", featured=True, judged=False
    )
    async def submit(
        self, caller: Principal, value: dict[str, Any] | list[Any] | str | bool | int | float | None
    ) -> None:
        """Hand in the result that the message asked for, as JSON that fits its schema."""
        conversation = await self._conversation(caller)
        if (running := conversation.running) is None or running.desk is None:
            raise TimonError("conflict", "This message asked for no result. Answer it in text.")
        # Only a check by the waiting cell can take long.
        by_cell = running.message.offer.checks_results
        try:
            async with (
                running.place.waiting(PATIENCE_SECONDS) if by_cell else nullcontext(),
                asyncio.timeout(conversation.asking.patience),
            ):
                await running.desk.submit(value)
        except TimeoutError:
            raise TimonError("unavailable", STILL_RUNNING) from None

    @operation("data.query", right="missions:run", callers="agents", featured=True)
    async def query(self, caller: Principal, sql: Annotated[str, Field(max_length=100_000)]) -> Table:
        """Run a read-only DuckDB query over all rows of the tables attached to this conversation."""
        return await self._tables.query(self._around.home.scratch(caller.mission_id or ""), sql)

    @operation("function.list", right="missions:run", callers="agents")
    async def list_all(self, caller: Principal) -> list[Function]:
        """List the functions that the waiting notebook offers in this turn."""
        if (running := (await self._conversation(caller)).running) is None:
            return []
        offer, agent = running.message.offer, self._around.agents.with_id(caller.agent_id)
        offered = [*offer.functions, *(KERNEL_FUNCTIONS if offer.kernel else ())]
        return [each for each in offered if not is_denied(agent, "timon", each.name)]

    @operation("function.call", right="missions:run", writes=True, callers="agents", judged=False)
    async def call(self, caller: Principal, name: str, arguments: dict[str, Any] | None = None) -> CallResult:
        """Call one of the waiting notebook's functions."""
        conversation, arguments = await self._conversation(caller), arguments or {}
        names = [each.name for each in await self.list_all(caller)]
        if name not in names or (running := conversation.running) is None:
            raise TimonError("not_found", f"This turn has no function {name!r}.{did_you_mean(name, names)}")
        pending = running.link.unheard(name, arguments)
        if pending is None and name == RUN.name:
            pending = await self._start_code(caller, conversation, running, arguments)
        elif pending is None:
            kind = "inspect" if name == INSPECT.name else "function"
            pending = running.link.add(kind=kind, name=name, arguments=arguments)
        async with running.place.waiting(conversation.asking.patience):
            result = await running.link.result(pending, conversation.asking.patience)
        if result is None:
            raise TimonError("unavailable", GONE)
        return result

    async def _start_code(
        self, caller: Principal, conversation: Conversation, running: RunningTurn, arguments: dict[str, Any]
    ) -> Pending:
        if not isinstance(code := arguments.get("code"), str):
            raise TimonError("invalid", "Pass `code` as a string.")
        # The first line keeps a rule such as Bash(echo *) from covering `echo = !rm x`.
        command = f"# Python, in the notebook's kernel\n{code}"
        tool, title = f"mcp__timon__{RUN.name}", f"Run in the kernel: {one_line(code, 150)}"
        await conversation.asking.permit_own_tool(
            ToolCall(id=tool, tool=tool, kind="shell", title=title, command=command)
        )
        if running.halt is not None or running is not conversation.running:
            raise TimonError("unavailable", GONE)
        running.tokens.append(token := self._around.tokens.issue(caller))
        return running.link.add(kind="run", name=RUN.name, arguments=arguments, token=token)

    async def _conversation(self, caller: Principal) -> Conversation:
        return await self._missions.conversation(caller.mission_id or "")
