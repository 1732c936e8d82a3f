"""Running workflows, and following and steering their runs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label, Seconds
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import require_sees, require_steers, sees_everyones
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.kanban.intake import plain_text
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.missions.delegation import Delegation
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent, Event
from timon_lab.model.pipelines import PipelineRun
from timon_lab.model.tools import ToolCall
from timon_lab.model.workflows import ExecutedNotebook, WorkflowRun, WorkflowRunCard

from .library import notebook_path
from .nodes import NotebookNode
from .runs import Run, StoredNode, StoredRun
from .values import checked
from .workflows import Workflows

Note = Annotated[str, Field(max_length=4000)]
R = TypeVar("R", WorkflowRun, PipelineRun)


async def at_rest(
    kanban: Kanban, caller: Principal, topic: str, read: Callable[[], Awaitable[R]], timeout: float
) -> R:
    """The run once it is no longer running, or as it is when the time is up."""
    loop, events = asyncio.get_running_loop(), kanban.missions.around.events

    def concerns(event: Event) -> bool:
        return isinstance(event, ChangedEvent) and event.topic == topic

    own = kanban.access.mission_task(caller)
    with kanban.dispatcher.lending_place(own) if own else nullcontext():
        async with Delegation(kanban.missions).waiting(caller, timeout) as seconds:
            deadline, cursor = loop.time() + seconds, events.cursor
            while (run := await read()).status == "running" and loop.time() < deadline:
                cursor = (await events.read(cursor, concerns, deadline - loop.time())).cursor
    return run


def _one_of(run: Run, nodes: list[StoredNode], name: str | None, what: str) -> StoredNode:
    found = [each for each in nodes if name in (None, each.id)]
    if len(found) == 1:
        return found[0]
    listed = f" Name the `node`: {', '.join(each.id for each in nodes)}." if nodes else ""
    lack = "more than one" if found else "no"
    named = f" named {one_line(name, 64)!r}" if name else ""
    raise TimonError("conflict", f"The run, which is {run.record.status}, has {lack} {what}{named}.{listed}")


class WorkflowRunOperations:
    def __init__(self, workflows: Workflows) -> None:
        self._workflows, self._runs, self._engine = workflows, workflows.runs, workflows.engine
        self._library, self._missions = workflows.library, workflows.missions
        self._missions.prechecks["workflow.run"] = lambda _, given: self._library.runnable(given["name"])

    @operation("workflow.run", right="workflows:run", writes=True, callers="all")
    async def run(
        self, caller: Principal, name: Label, input: dict[str, Any] | None = None, *, key: Label | None = None
    ) -> WorkflowRun:
        """Start a run of a workflow's published version, and return at once.

        A second call with the same `key` returns the first one's run. A run that an agent starts has that
        agent's rights and mode, and uses only agents that it orchestrates.
        """
        permitted = await self._permit_notebooks(caller, name, input or {}) if caller.mission_id else None
        return await self._workflows.start(caller, name, input or {}, key, permitted=permitted)

    @operation("workflow.status", right="workflows:read", callers="all")
    async def status(self, caller: Principal, run_id: Label) -> WorkflowRun:
        """Show a run, with each node's state, input and output. An agent sees the runs that it started."""
        return self._runs.whole(await self._read(caller, run_id))

    @operation("workflow.wait", right="workflows:read", callers="all")
    async def wait(self, caller: Principal, run_id: Label, *, timeout: Seconds = 45) -> WorkflowRun:
        """Wait until a run ends or waits for a person, or the timeout passes, and return it as it is."""
        return await at_rest(
            self._workflows.kanban, caller, "workflows", lambda: self.status(caller, run_id), timeout
        )

    @operation("workflow.runs", right="workflows:read", callers="all")
    async def list_runs(
        self, caller: Principal, name: Label | None = None, *, limit: Count = 50
    ) -> list[WorkflowRunCard]:
        """List the runs of a workflow, or of all, the newest first."""
        only = "" if sees_everyones(caller) else caller.account
        rows = await self._library.run_rows(name, caller.agent_id, limit, only)
        return [self._runs.card(StoredRun.model_validate_json(row["data"])) for row in rows]

    @operation("workflow.cancel", right="workflows:run", writes=True, callers="all")
    async def cancel(self, caller: Principal, run_id: Label) -> WorkflowRun:
        """Stop a run, with its kernels, missions and open tasks. What its nodes have done stays done."""
        async with self._library.changing:
            run = await self._steered(caller, run_id)
            if (live := self._engine.open.get(run.record.id)) is None:
                raise TimonError("conflict", f"The run {run.record.id} has ended already.")
            await self._engine.cancel(caller, live)
        return await self.status(caller, run_id)

    @operation("workflow.retry", right="workflows:run", writes=True)
    async def retry(self, caller: Principal, run_id: Label) -> WorkflowRun:
        """Take up a failed or cancelled run, on its own version. Nodes that are done are not repeated."""
        async with self._library.changing:
            record = (run := await self._steered(caller, run_id)).record
            if record.status not in ("failed", "cancelled") or record.id in self._engine.open:
                only = "Only a failed or cancelled run can be retried"
                raise TimonError("conflict", f"{only}, and this one is {record.status}.")
            self._workflows.require_room(self._library.runnable(record.workflow_id))
            await self._engine.retry(run)
            return self._runs.whole(run)

    @operation("workflow.approve", right="workflows:run", writes=True)
    async def approve(
        self, caller: Principal, run_id: Label, *, node: Label | None = None, note: Note = ""
    ) -> WorkflowRun:
        """Say yes to the approval that a run waits for. Name the `node` if it waits for several."""
        return await self._answer(caller, run_id, node, True, note)

    @operation("workflow.reject", right="workflows:run", writes=True)
    async def reject(
        self, caller: Principal, run_id: Label, *, node: Label | None = None, note: Note = ""
    ) -> WorkflowRun:
        """Say no to the approval that a run waits for. The nodes that follow it are skipped."""
        return await self._answer(caller, run_id, node, False, note)

    @operation("workflow.notebook", right="workflows:read")
    async def notebook(self, caller: Principal, run_id: Label, node: Label | None = None) -> ExecutedNotebook:
        """Read the executed copy of a run's notebook. Name the `node` if it has several."""
        run = await self._read(caller, run_id)
        found = _one_of(
            run, [each for each in run.nodes.values() if each.notebook], node, "executed notebook"
        )
        path = self._runs.folder(run.record.workflow_id, run.record.id) / Path(found.notebook or "").name
        text = await asyncio.to_thread(path.read_text, encoding="utf-8")
        return ExecutedNotebook(name=f"{found.id}-{run.record.id}.ipynb", text=text)

    async def _read(self, caller: Principal, run_id: str) -> Run:
        run = await self._runs.read(run_id)
        run.record.sponsor.require_is(caller, "see or stop a run that it did not start")
        require_sees(caller, run.record.sponsor.account, f"The run {run.record.id}")
        return run

    async def _steered(self, caller: Principal, run_id: str) -> Run:
        run = await self._read(caller, run_id)
        require_steers(caller, run.record.sponsor.account, f"The run {run.record.id}")
        return run

    async def _answer(
        self, caller: Principal, run_id: str, node: str | None, approved: bool, note: str
    ) -> WorkflowRun:
        if caller.kind != "user":
            raise TimonError("forbidden", "Only a person answers an approval. Ask the user.")
        async with self._library.changing:
            saved = await self._steered(caller, run_id)
            run = self._engine.open.get(saved.record.id, saved)
            waiting = [it for it in run.nodes.values() if it.kind == "approval" and it.state == "waiting"]
            await self._engine.finish_node(
                run,
                _one_of(run, waiting, node, "open approval").id,
                state="done",
                output={"approved": approved, "by": caller.name, "note": plain_text(note)},
                detail=f"{caller.name} {'approved' if approved else 'rejected'} it.",
            )
            return self._runs.whole(run)

    async def _permit_notebooks(self, caller: Principal, name: str, given: dict[str, Any]) -> int:
        """An agent may have edited them, so they are put to its rules for running a command."""
        workflow, version, definition = await self._workflows.runnable(caller, name)
        nodes = (each for each in definition.nodes.values() if isinstance(each, NotebookNode))
        if paths := [str(notebook_path(version.folder, node)) for node in nodes]:
            checked(given, definition.input, "input")
            # The first line keeps an allowed wildcard, which is meant for a shell, from matching.
            command = "\n".join([f"# The notebooks of the workflow {workflow.name}", *paths])
            title = f"Run the notebooks of {workflow.name}"
            call = ToolCall(id="workflow", tool="Bash", kind="shell", title=title, command=command)
            await (await self._missions.conversation(caller.mission_id or "")).asking.permit_own_tool(call)
        return version.number
