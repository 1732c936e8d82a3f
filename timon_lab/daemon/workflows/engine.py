"""Moving runs on. A node's end is on disk before any that follows it starts, so none is done twice."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.inbox.senders import SYSTEM
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.errors import TimonError
from timon_lab.model.workflows import RUN_ENDED, WorkflowRun

from . import templates
from .job import Job
from .library import Library
from .performer import Performer, filled
from .progress import OVER, next_moves, scope_of, status_of
from .runs import Run, Runs, StoredNode
from .sponsor import Sponsor
from .values import OUTPUT_BYTES, checked, require_small

log = logging.getLogger(__name__)
RETRY_SECONDS = 2.0
UNDER_WAY = ("running", "waiting")


class Engine:
    def __init__(
        self, missions: Missions, post: Post, library: Library, runs: Runs, performer: Performer
    ) -> None:
        self._missions, self._agents, self._post = missions, missions.around.agents, post
        self._library, self._runs, self._performer = library, runs, performer
        self.open: dict[str, Run] = {}
        self.on_start: list[Callable[[WorkflowRun, Sponsor], None]] = []
        self.on_end: list[Callable[[WorkflowRun, Sponsor], None]] = []
        """Each is told of a run whose end is on disk, and of who started it, with their `chain`."""
        self._closed = False

    def resume(self, run: Run) -> None:
        """For one that is on disk as it stands."""
        self.open[run.record.id] = run
        self._launch(run)

    async def begin(self, run: Run) -> None:
        self._plan(run)
        await self._runs.save(run)
        for listener in self.on_start:
            listener(self._runs.whole(run), run.record.sponsor)
        self.resume(run)
        await self._conclude(run)

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*map(self._halt, self.open.values()))

    async def finish_node(self, run: Run, name: str, **fields: Any) -> None:
        run.change(name, **{"detail": None, "ended_at": now()} | masker.within(fields))
        await self._advance(run)
        await self._withdraw_notices([run.nodes[name]])

    async def cancel(self, caller: Principal, run: Run, *, keep_tasks: bool = False) -> None:
        await self._halt(run)
        if run.record.ended_at is None:
            unfinished = [each for each in run.nodes.values() if each.state not in OVER]
            stop = partial(self._performer.agent_nodes.stop, caller, keep_task=keep_tasks)
            await asyncio.gather(*map(stop, unfinished), return_exceptions=True)
            for each in unfinished:
                run.change(each.id, state="cancelled", detail=None, ended_at=each.started_at and now())
            run.record.status, run.record.ended_at = "cancelled", now()
            run.record.detail = f"{caller.name} cancelled it."
        await self._runs.save(run)
        await self._conclude(run)
        await self._withdraw_notices(list(run.nodes.values()))

    async def retry(self, run: Run) -> None:
        """What is done stays done. A skipped node is looked at again."""
        for name, node in list(run.nodes.items()):
            if node.state != "done":
                task = {"task_id": node.task_id} if self._performer.agent_nodes.has_open_task(node) else {}
                run.nodes[name] = StoredNode(id=name, kind=node.kind)
                run.change(name, **task)
        run.record.ended_at = None
        await self.begin(run)

    async def _withdraw_notices(self, nodes: list[StoredNode]) -> None:
        if notices := [each.notice for each in nodes if each.notice]:
            await self._post.notifications.withdraw(notices)

    async def _halt(self, run: Run) -> None:
        run.halted, jobs = True, list(run.jobs.values())
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)

    def _plan(self, run: Run) -> None:
        starting, skipped = next_moves(run.definition, run.nodes)
        for name in starting:
            run.change(name, state="running", started_at=now())
        for name, reason in skipped.items():
            run.change(name, state="skipped", detail=f"{reason}.")
        record, nodes = run.record, [run.nodes[name] for name in run.definition.order]
        record.status = status_of(nodes)
        cause = next((each for each in nodes if each.state == record.status and each.detail), None)
        record.detail = one_line(f"{cause.id}: {cause.detail}", 500) if cause else None
        if record.status in RUN_ENDED:
            record.ended_at = record.ended_at or now()
        if record.status == "done":
            try:
                record.outputs = self._outputs(run)
            except TimonError as error:
                record.status, record.detail = "failed", error.message

    def _outputs(self, run: Run) -> dict[str, Any]:
        """One that comes from a skipped node is null."""
        scope, definition = scope_of(run.definition, run.record.input, run.nodes), run.definition
        values = {name: output.value for name, output in definition.heading.outputs.items()}
        templates.require_room(values, scope)
        found = templates.as_value(values, scope)
        require_small(found, "The workflow's output", OUTPUT_BYTES)
        return checked(
            found, [it.model_copy(update={"required": False}) for it in definition.outputs], "output"
        )

    async def _advance(self, run: Run) -> None:
        self._plan(run)
        while True:
            try:
                await self._runs.save(run)
                break
            except TimonError:
                self._missions.require_running()
                await asyncio.sleep(RETRY_SECONDS)
        self._launch(run)
        await self._conclude(run)

    def _launch(self, run: Run) -> None:
        for name, node in run.nodes.items():
            if node.state in UNDER_WAY and name not in run.jobs and not (run.halted or self._closed):
                run.jobs[name] = in_background(self._work(run, name))

    async def _conclude(self, run: Run) -> None:
        """With a change still to be saved, whoever saves it comes here afterwards."""
        record = run.record
        if not record.ended_at or run.unsaved or run.saving.locked() or self.open.get(record.id) is not run:
            return
        del self.open[record.id]
        whole = self._runs.whole(run)
        for listener in self.on_end:
            listener(whole, record.sponsor)
        if record.status == "failed":
            title, chain = f"The workflow {whole.workflow} failed", record.sponsor.chain
            template, scope = f"{{{{detail}}}}\nRun {record.id}", {"detail": record.detail}
            body, marked = templates.as_text(template, scope), templates.as_prompt(template, scope, "the run")
            with suppress(TimonError):
                await self._post.notify_as(
                    SYSTEM.about(record.sponsor.account),
                    title,
                    body,
                    "error",
                    None,
                    None,
                    chain,
                    {"body": marked},
                    record.workflow_id,
                )

    async def _work(self, run: Run, name: str) -> None:
        try:
            if (output := await self._perform(run, run.nodes[name])) is None:
                return
            require_small(output, "The node's output", OUTPUT_BYTES)
            ending = {"state": "done", "output": output}
        except Exception as error:
            if not isinstance(error, TimonError | OSError):
                log.exception("The node %s of the run %s failed", name, run.record.id)
            said = TimonError.from_disk(error) if isinstance(error, OSError) else error
            ending = {"state": "failed", "detail": one_line(str(said) or type(said).__name__, 1000)}
        # While the daemon stops, a failure is none of the node's, and it is taken up at the next start.
        with suppress(TimonError):
            if ending["state"] == "failed":
                self._missions.require_running()
            await self.finish_node(run, name, **ending)

    async def _perform(self, run: Run, node: StoredNode) -> dict[str, Any] | None:
        if node.kind == "approval" and node.opened:
            return None
        workflow = self._library.named(run.record.workflow_id).name
        caller = run.record.sponsor.principal(self._agents, self._missions.around.accounts)
        scope = scope_of(run.definition, run.record.input, run.nodes)
        job = Job(run, workflow, node, caller, scope, partial(self._advance, run))
        await job.note(input=filled(run.definition.nodes[node.id], scope), begun=node.begun + 1)
        return await self._performer.perform(job)
