"""`timon_lab.connect()` and its handles."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from timon_lab.api.blocking import Api
from timon_lab.model import agents, missions
from timon_lab.model.base import Records
from timon_lab.model.prompt import Injection
from timon_lab.model.requests import Request
from timon_lab.model.transcript import Transcript

from . import transport
from .errands import AnyBudget, Cache, Errand, budget_of
from .following import OnRequest
from .foreground import interrupted_as
from .functions import Tools
from .outputs import Output
from .parcels import Data
from .replies import Reply, is_over, reply_of
from .runs import Pipelines, Workflows
from .shared import (
    Attachments,
    HomePath,
    SqlParameters,
    Widgets,
    chat_widget,
    dataframe,
    route_to,
    sql_parameters,
)
from .skills import Skills
from .tasks import Tasks
from .turns import Turns, api_for, forget_bookmark
from .waits import waits
from .watchers import kernel_here

if TYPE_CHECKING:
    import pandas

    from timon_lab.notebook.widget import ChatWidget


def connect(home: HomePath = None, *, url: str | None = None, token: str | None = None) -> "Lab":
    """Reach the daemon of a Timon home (`TIMON_HOME`, or ~/.timon), starting it if need be.

    With `url` and `token`, reach the Jupyter server at that address instead.
    """
    route = route_to(home, url, token)
    route.endpoint()
    return Lab(route)


class Lab(Api, Widgets):
    """Every operation, as `lab.agents.create(...)`, and handles for everyday work."""

    skills: Skills
    tasks: Tasks
    pipelines: Pipelines
    workflows: Workflows

    def __init__(self, route: transport.Route) -> None:
        super().__init__(partial(transport.call, route))
        self._route = route
        self.skills = Skills(self._call, route)
        self.tasks = Tasks(self._call)
        self.pipelines, self.workflows = Pipelines(self._call), Workflows(self._call)

    def agent(self, name: str) -> "Agent":
        """A handle for running a saved agent."""
        return Agent(self, self.agents.get(name).name)

    def mission(self, mission_id: str) -> "Mission":
        """A handle for a mission that exists."""
        return Mission(self, self.missions.get(mission_id).id)

    def sql(self, query: str, params: SqlParameters = None) -> "pandas.DataFrame":
        """Run a read-only DuckDB query on the public views. `view_columns` lists and explains them."""
        return dataframe(self.history.arrow(query, sql_parameters(params)))

    def chat(self, agent: str) -> "ChatWidget":
        """The chat with an agent, as a widget."""
        return chat_widget(self._route, self.agents.get(agent).name)

    def __repr__(self) -> str:
        return f"<Timon Lab at {self._route.endpoint().url}>"


class Agent:
    def __init__(self, lab: Lab, name: str) -> None:
        self._lab, self.name = lab, name

    def info(self) -> agents.Agent:
        """Its settings, read afresh."""
        return self._lab.agents.get(self.name)

    def spawn(
        self,
        prompt: str,
        *,
        data: Data = None,
        output: Any = None,
        budget: AnyBudget = None,
        attachments: Attachments = None,
        model: str | None = None,
        thinking: str | None = None,
        skills: list[str] | None = None,
    ) -> "Mission":
        """Start a mission and return at once. Its cards wait for an answer from any client."""
        errand, api = Errand(attachments, data, output), api_for(self._lab._route)
        start = partial(
            api.missions.spawn,
            self.name,
            prompt,
            model=model,
            thinking=thinking,
            budget=budget_of(budget),
            skills=skills,
        )
        started = errand.post(api, partial(start, **errand.lineage))
        return Mission(self._lab, started.id, {started.turn: errand.output})

    def run(
        self,
        prompt: str,
        *,
        data: Data = None,
        output: Any = None,
        tools: Tools = None,
        kernel: bool = False,
        cache: Cache = False,
        budget: AnyBudget = None,
        attachments: Attachments = None,
        model: str | None = None,
        thinking: str | None = None,
        on_request: OnRequest = None,
        quiet: bool = False,
    ) -> Reply:
        """Start a mission, stream it into the cell and return the reply. An interrupt stops the turn.

        `data` hands over whole objects by name. `output` is the type of the reply's `value`. `tools` are
        functions that the agent may call, and `kernel` lets it run code here. With `cache`, a reply recorded
        for the same call is returned. `budget` is such as {"tokens": 50_000} or {"usd": 0.5}.

        Cards show in the cell, and are denied where there is nobody to ask. `on_request` changes that: a
        function from a card to its answer, "wait" for any client's answer, or "deny". `quiet` shows nothing.
        """
        turns = Turns.here(
            self._lab._route, Errand(attachments, data, output, tools, kernel, cache), on_request, quiet
        )
        work = partial(
            turns.spawn, self.name, prompt, model=model, thinking=thinking, budget=budget_of(budget)
        )
        return run_in_cell(turns, work)

    def map(
        self,
        rows: "pandas.DataFrame | pandas.Series[Any]",
        prompt: str,
        *,
        output: Any = None,
        concurrency: int = 4,
        budget: AnyBudget = None,
        data: Data = None,
        tools: Tools = None,
        cache: Cache = False,
        resume: bool = True,
        model: str | None = None,
        thinking: str | None = None,
        on_request: OnRequest = None,
        quiet: bool = False,
    ) -> "pandas.DataFrame":
        """Run a mission for each row, with the row's values in the prompt's {columns}.

        Returns a DataFrame on the same index: the result's fields, `mission_id` and `error`. `budget` is for
        all rows together. After an interrupt or failures, another run does only the rows that are missing,
        unless `resume` is off. The other arguments are those of `run`.
        """
        from .mapping import Map, Pace

        errand, pace = (
            Errand(None, data, output, tools, cache=cache),
            Pace(concurrency, budget_of(budget), resume),
        )
        job = Map(
            self._lab._route,
            self.name,
            rows,
            prompt,
            errand,
            pace,
            on_request,
            quiet,
            model=model,
            thinking=thinking,
        )
        with interrupted_as(lambda: f"The map was stopped: {job.progress.headline}."):
            return job.foreground.run(job.work)

    def chat(self) -> "ChatWidget":
        """The chat with this agent, as a widget."""
        return chat_widget(self._lab._route, self.name)

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def _repr_html_(self) -> str:
        return self.info()._repr_html_()


class Mission:
    def __init__(self, lab: Lab, mission_id: str, outputs: dict[int, Output | None] | None = None) -> None:
        self._lab, self.id, self._outputs = lab, mission_id, outputs or {}

    def info(self) -> missions.Mission:
        """Its state, tokens and cost, read afresh."""
        return self._lab.missions.get(self.id)

    @property
    def state(self) -> missions.MissionState:
        return self.info().state

    @property
    def reason(self) -> missions.Reason | None:
        """Why its last turn was interrupted, if it was."""
        return self.info().reason

    def wait(self, timeout: float | None = None) -> Reply:
        """The reply to the latest message, once its turn ends. Raises if it is interrupted or time is up."""
        turn = None
        for seconds in waits(timeout):
            result = self._lab.missions.wait(self.id, turn=turn, timeout=seconds, kernel_id=kernel_here())
            turn = result.turn
            if is_over(result):
                break
        return reply_of(result, self._outputs.get(result.turn))

    def send(
        self,
        text: str,
        *,
        data: Data = None,
        output: Any = None,
        attachments: Attachments = None,
        interrupt: bool = False,
    ) -> Self:
        """Send a follow-up and return at once. It is queued behind a running turn, unless `interrupt`."""
        errand, api = Errand(attachments, data, output), api_for(self._lab._route)
        sent = errand.post(api, partial(api.missions.send, self.id, text, interrupt=interrupt))
        forget_bookmark(self.id)
        self._outputs[sent.turn] = errand.output
        return self

    def run(
        self,
        text: str,
        *,
        data: Data = None,
        output: Any = None,
        tools: Tools = None,
        kernel: bool = False,
        cache: Cache = False,
        attachments: Attachments = None,
        on_request: OnRequest = None,
        quiet: bool = False,
    ) -> Reply:
        """Send a follow-up, and stream it as `Agent.run` does."""
        turns = Turns.here(
            self._lab._route, Errand(attachments, data, output, tools, kernel, cache), on_request, quiet
        )
        reply = run_in_cell(turns, partial(turns.send, self.id, text))
        # With `cache`, the conversation may have branched.
        self.id, self._outputs = reply.mission_id, {reply.turn: turns.errand.output}
        return reply

    def renew(
        self, text: str, *, data: Data = None, output: Any = None, attachments: Attachments = None
    ) -> "Mission":
        """As `send`, in a new mission that has the agent's present prompt and this one's history."""
        errand, api = Errand(attachments, data, output), api_for(self._lab._route)
        started = errand.post(api, partial(api.missions.renew, self.id, text))
        return Mission(self._lab, started.id, {started.turn: errand.output})

    def injections(self) -> Records[Injection]:
        """All that it was told before its first message."""
        return self._lab.missions.injections(self.id)

    def requests(self, timeout: float = 0) -> Records[Request]:
        """The open cards. With a `timeout`, wait that long for one, or until the turn ends."""
        for seconds in waits(timeout):
            if (
                cards := self._lab.requests.list(self.id, timeout=seconds)
            ) or self.state not in missions.BUSY:
                break
        return cards

    def transcript(self) -> Transcript:
        """Its last 1,000 parts: messages, thinking, tool calls and cards."""
        return self._lab.missions.transcript(self.id, limit=1000)

    def export(self) -> str:
        """All of it, as Markdown."""
        return self._lab.missions.export(self.id).text

    def stop(self) -> None:
        """End the running turn."""
        self._lab.missions.stop(self.id)

    def kill(self) -> None:
        """End the turn, the queue and every process that the mission started."""
        self._lab.missions.kill(self.id)

    def close(self) -> None:
        """Kill it and mark it closed. A message reopens it."""
        self._lab.missions.close(self.id)

    def chat(self) -> "ChatWidget":
        """This conversation, as a widget."""
        return chat_widget(self._lab._route, self.info().agent, self.id)

    def __repr__(self) -> str:
        return f"<Mission {self.id}>"

    def _repr_html_(self) -> str:
        return Records(missions.Mission, [self.info()])._repr_html_()


def run_in_cell(turns: Turns, work: Callable[[], Reply]) -> Reply:
    with interrupted_as(
        lambda: f"Mission {turns.mission_id} was stopped." if turns.mission_id else "Nothing was sent."
    ):
        return turns.foreground.run(work)
