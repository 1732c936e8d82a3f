"""The stored runs, and the deliveries that a trigger has taken."""

from collections.abc import Callable
from datetime import datetime, timedelta

from pydantic import Field

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.chains import Chain
from timon_lab.daemon.kanban.board import Board
from timon_lab.daemon.store.database import Connection
from timon_lab.model.automations import AutomationRun, AutomationStatus

from .definitions import Actor, Definition
from .rendering import Step
from .schedules import STEP_BACK

KEPT_RUNS = 200
"""Of each status, so that skipped ones never push out those that did something."""
KEPT_DELIVERIES = timedelta(days=30)


class Run(AutomationRun):
    """With what it takes to go on after a restart."""

    actor: Actor
    started_by_id: str | None = None
    steps: list[Step | None] = Field(default_factory=list)
    """One for each action, until the run ends. None where it could not be rendered."""
    trail: str = ""
    repeats_in: str | None = None
    """The first run of its chain, if it acts although its own routine or trigger led to it."""

    @property
    def handed_on(self) -> Chain:
        return Chain(self.chain, self.trail)


class History:
    def __init__(self, agents: Agents, board: Board) -> None:
        self._agents, self._store, self._board = agents, agents.store, board
        self.latest: dict[str, tuple[datetime, AutomationStatus]] = {}
        """By automation."""

    async def load(self, moment: datetime) -> list[Run]:
        """Returns the runs that have not ended."""
        latest = "max(started_at) AS started_at, arg_max(status, started_at) AS status"
        for row in await self._store.rows(
            f"SELECT automation_id, {latest} FROM store.automation_runs WHERE started_at <= ? GROUP BY 1",
            [moment + STEP_BACK],
        ):
            self.latest[row["automation_id"]] = row["started_at"], row["status"]
        unfinished = "SELECT data FROM store.automation_runs WHERE status = 'running' ORDER BY started_at"
        return [Run.model_validate_json(row["data"]) for row in await self._store.rows(unfinished)]

    def adding(self, run: AutomationRun, key: str | None) -> Callable[[Connection], None]:
        """The change that records a new run, with the `key` of its delivery."""
        row = [run.id, run.automation_id, run.status, run.started_at, run.model_dump_json()]

        def write(connection: Connection) -> None:
            connection.execute("INSERT INTO store.automation_runs VALUES (?, ?, ?, ?, ?)", row)
            connection.execute(
                "DELETE FROM store.automation_runs WHERE id IN ("
                " SELECT id FROM store.automation_runs WHERE automation_id = ? AND status <> 'running'"
                " QUALIFY row_number() OVER (PARTITION BY status ORDER BY started_at DESC) > ?)",
                [run.automation_id, KEPT_RUNS],
            )
            if key is not None:
                taken = [run.automation_id, key, run.id, run.started_at]
                connection.execute("INSERT INTO store.deliveries VALUES (?, ?, ?, ?)", taken)
                expired = run.started_at - KEPT_DELIVERIES
                connection.execute("DELETE FROM store.deliveries WHERE received_at < ?", [expired])

        return write

    async def update(self, run: Run) -> None:
        change = "UPDATE store.automation_runs SET status = ?, data = ? WHERE id = ?"
        await self._store.execute(change, [run.status, run.model_dump_json(), run.id])
        self._keep_if_latest(run)

    def note(self, run: AutomationRun) -> None:
        """Of a new run, which also displaces one that a wrong clock dated far ahead."""
        if (last := self.latest.get(run.automation_id)) and last[0] > run.started_at + STEP_BACK:
            del self.latest[run.automation_id]
        self._keep_if_latest(run)

    def _keep_if_latest(self, run: AutomationRun) -> None:
        if run.started_at >= self.latest.get(run.automation_id, (run.started_at,))[0]:
            self.latest[run.automation_id] = run.started_at, run.status

    async def taken(self, trigger: Definition, key: str) -> str | None:
        """The run that this delivery was given before."""
        query = "SELECT run_id FROM store.deliveries WHERE trigger_id = ? AND key = ?"
        return next((row["run_id"] for row in await self._store.rows(query, [trigger.id, key])), None)

    async def repeats(self, first_run: str) -> int:
        query = "SELECT count(*) AS n FROM store.automation_runs WHERE (data ->> 'repeats_in') = ?"
        return int((await self._store.rows(query, [first_run]))[0]["n"])

    async def runs(self, definition: Definition, limit: int) -> list[AutomationRun]:
        query = (
            "SELECT data FROM store.automation_runs WHERE automation_id = ? ORDER BY started_at DESC LIMIT ?"
        )
        rows = await self._store.rows(query, [definition.id, limit])
        return [self.shown(definition, Run.model_validate_json(row["data"])) for row in rows]

    def shown(self, definition: Definition, run: Run) -> AutomationRun:
        shown = AutomationRun(
            **run.model_dump(include=set(AutomationRun.model_fields)) | {"name": definition.name}
        )
        shown.started_by = self._agents.name_of(run.started_by_id) or run.started_by
        for action in shown.actions:
            task = self._board.tasks.get(action.task_id or "")
            action.task_status = task.status if task else None
        return shown
