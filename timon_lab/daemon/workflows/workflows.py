"""The parts of workflows, put together. Whatever starts a run comes through `start`."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.ownership import steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.workflows import WorkflowRun

from .definition import Definition
from .engine import Engine
from .library import Library, StoredWorkflow, Version, definition_of
from .nodes import NotebookNode
from .performer import Performer
from .pipelines import Pipelines
from .runs import Run, Runs, StoredNode, StoredRun
from .sponsor import Sponsor
from .values import INPUT_BYTES, checked, require_small

OPEN_RUNS = 100
# These nodes only wait for a turn or a task, which counts for itself.
HANDED_ON = ("agent", "task")


class Workflows:
    def __init__(self, kanban: Kanban, post: Post, dispatch: Dispatch) -> None:
        self.missions, self.agents = kanban.missions, kanban.missions.around.agents
        self.kanban, self.pipelines = kanban, Pipelines(kanban)
        self.library = library = Library(self.agents)
        self.runs = runs = Runs(self.agents, library)
        self.performer = Performer(kanban, post, library, runs, dispatch)
        self.engine = Engine(self.missions, post, library, runs, self.performer)
        self.on_end = self.engine.on_end
        self.on_deleted: list[Callable[[StoredWorkflow], Awaitable[None]]] = []
        self._unfinished: list[Run] = []
        # First, so that a run is cancelled before its missions' ends make it fail.
        self.missions.on_stop_all.insert(0, self._stop_all)

    @property
    def busy(self) -> bool:
        """With a node of Timon's own, such as a notebook."""
        nodes = (node for run in self.engine.open.values() for node in run.nodes.values())
        return any(node.state == "running" and node.kind not in HANDED_ON for node in nodes)

    @property
    def has_work_ahead(self) -> bool:
        return any(run.record.status == "running" for run in self.engine.open.values())

    async def load(self) -> None:
        await self.pipelines.load()
        await self.library.load()
        self._unfinished = await self.runs.unfinished()

    def resume(self) -> None:
        self.pipelines.resume()
        while self._unfinished:
            self.engine.resume(self._unfinished.pop(0))

    async def close(self) -> None:
        await self.engine.close()
        await self.pipelines.close()

    async def runnable(self, caller: Principal, name: str) -> tuple[StoredWorkflow, Version, Definition]:
        """Raises if the caller could not run it now, whatever the input."""
        caller.require("workflows:run", "Running a workflow")
        if (version := (workflow := self.library.runnable(name)).published) is None:
            fix = f"A person publishes it on its page, or with `timon workflow publish {workflow.name}`."
            raise TimonError("conflict", f"{workflow.name} is only a draft. {fix}")
        definition = await definition_of(version.source)
        self.performer.require_may_run(caller, version.source, definition)
        return workflow, version, definition

    async def start(
        self,
        caller: Principal,
        name: str,
        given: Mapping[str, Any],
        key: str | None = None,
        *,
        permitted: int | None = None,
    ) -> WorkflowRun:
        """A second call with the caller's `key` returns the first one's run. `caller.chain` is carried on.

        Notebooks are code, so an agent needs the mode bypass, unless a card `permitted` this version's.
        """
        require_small(dict(given), "The input", INPUT_BYTES)
        key = key and f"{caller.agent_id or caller.account}:{key}"
        async with self.library.changing:
            if key and (earlier := await self.runs.with_key(self.library.named(name).id, key)):
                return self.runs.whole(earlier)
            workflow, version, definition = await self.runnable(caller, name)
            if permitted != version.number:
                self._require_may_run_code(caller, workflow.name, definition)
            self.require_room(workflow)
            record = StoredRun(
                id=new_id(),
                workflow_id=workflow.id,
                version=version.number,
                key=key,
                sponsor=Sponsor.of(caller, self.agents),
                input=masker.within(checked(given, definition.input, "input")),
                started_at=now(),
            )
            nodes = {name: StoredNode(id=name, kind=node.kind) for name, node in definition.nodes.items()}
            await self.engine.begin(run := Run(record, version, definition, nodes, set(nodes)))
            return self.runs.whole(run)

    async def follow_rename(self, old_name: str, new_name: str) -> None:
        if agent := self.agents.find(new_name):
            await self.pipelines.follow_rename(agent, old_name)
            async with self.library.changing:
                await self.library.follow_rename(agent, old_name)
                for source in (run.version.source for run in self.engine.open.values()):
                    source.agents = self.library.passed_to(agent, old_name, source.agents)

    def naming(self, agent: Agent) -> tuple[list[str], list[str]]:
        """The pipelines and the workflows that have this agent."""

        def has_it(workflow: StoredWorkflow) -> bool:
            published = workflow.published.source.agents if workflow.published else {}
            return agent.id in (*workflow.draft.agents.values(), *published.values())

        pipelines = [each.name for each in self.pipelines.all() if agent.id in each.agents.values()]
        return pipelines, [each.name for each in self.library.all() if has_it(each)]

    def open_runs(self, workflow: StoredWorkflow) -> list[Run]:
        return [run for run in self.engine.open.values() if run.record.workflow_id == workflow.id]

    def require_room(self, workflow: StoredWorkflow) -> None:
        self.missions.require_running()
        if len(self.open_runs(workflow)) >= OPEN_RUNS:
            raise TimonError(
                "quota", f"{OPEN_RUNS} runs of {workflow.name} are open already. Answer or cancel some."
            )

    def _require_may_run_code(self, caller: Principal, name: str, definition: Definition) -> None:
        if caller.kind != "agent" or not any(
            isinstance(it, NotebookNode) for it in definition.nodes.values()
        ):
            return
        denied = self.agents.with_id(caller.agent_id).denied_tools
        if self.agents.mode_of(caller) != "bypass" or any(rule.lower().startswith("bash") for rule in denied):
            raise TimonError(
                "forbidden",
                f"{name} runs a notebook, and {caller.name} may not run code unasked. Ask the user.",
            )

    async def _stop_all(self, caller: Principal, agent_id: str | None, project: str | None) -> None:
        """A run that only waits for an approval spends nothing, and stays."""
        if agent_id is None and project is None:
            async with self.library.changing:
                for run in list(self.engine.open.values()):
                    if not steers(caller, run.record.sponsor.account):
                        continue
                    under_way = (it for it in run.nodes.values() if it.state in ("running", "waiting"))
                    if any(each.kind != "approval" or not each.opened for each in under_way):
                        timon = Principal.system(run.record.sponsor.account)
                        await self.engine.cancel(timon, run, keep_tasks=True)
