"""`timon_lab.connect_async()` and its handles: the blocking client's twin."""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from timon_lab.api.awaitable import AsyncApi
from timon_lab.model import agents, missions
from timon_lab.model.base import Records
from timon_lab.model.prompt import Injection
from timon_lab.model.requests import Request
from timon_lab.model.transcript import Transcript

from . import async_transport
from .errands import AnyBudget, Cache, Errand, budget_of
from .following import OnRequest
from .functions import Tools
from .outputs import Output
from .parcels import Data
from .replies import Reply, is_over, reply_of
from .runs import AsyncPipelines, AsyncWorkflows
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
from .skills import AsyncSkills
from .tasks import AsyncTasks
from .transport import Route
from .turns import Turns, api_for, forget_bookmark
from .waits import waits
from .watchers import kernel_here

if TYPE_CHECKING:
    import pandas

    from timon_lab.notebook.widget import ChatWidget


def connect_async(home: HomePath = None, *, url: str | None = None, token: str | None = None) -> "AsyncLab":
    """As `connect`, for a client whose calls are awaited. Awaiting it connects now, not at the first call."""
    return AsyncLab(route_to(home, url, token))


class _Checked:
    """A handle is made without a call. Awaiting it checks that what it names exists."""

    info: Callable[[], Awaitable[object]]

    def __await__(self) -> Generator[Any, None, Self]:
        yield from self.info().__await__()
        return self


class AsyncLab(AsyncApi, Widgets):
    skills: AsyncSkills
    tasks: AsyncTasks
    pipelines: AsyncPipelines
    workflows: AsyncWorkflows

    def __init__(self, route: Route) -> None:
        super().__init__(partial(async_transport.call, route))
        self._route = route
        self.skills = AsyncSkills(self._call, route)
        self.tasks = AsyncTasks(self._call)
        self.pipelines, self.workflows = AsyncPipelines(self._call), AsyncWorkflows(self._call)

    def __await__(self) -> Generator[Any, None, Self]:
        yield from asyncio.to_thread(self._route.endpoint).__await__()
        return self

    def agent(self, name: str) -> "AsyncAgent":
        """A handle for running a saved agent."""
        return AsyncAgent(self, name)

    def mission(self, mission_id: str) -> "AsyncMission":
        """A handle for a mission that exists."""
        return AsyncMission(self, mission_id)

    async def sql(self, query: str, params: SqlParameters = None) -> "pandas.DataFrame":
        """Run a read-only DuckDB query on the public views. `view_columns` lists and explains them."""
        return await asyncio.to_thread(dataframe, await self.history.arrow(query, sql_parameters(params)))

    def chat(self, agent: str) -> "ChatWidget":
        """The chat with an agent, as a widget."""
        return chat_widget(self._route, agent.lower())

    def __repr__(self) -> str:
        return f"<Timon Lab, awaitable, for {self._route.home.root}>"


class AsyncAgent(_Checked):
    def __init__(self, lab: AsyncLab, name: str) -> None:
        self._lab, self.name = lab, name.lower()

    async def info(self) -> agents.Agent:
        """Its settings, read afresh."""
        return await self._lab.agents.get(self.name)

    async def spawn(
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
    ) -> "AsyncMission":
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
        started = await asyncio.to_thread(errand.post, api, partial(start, **errand.lineage))
        return AsyncMission(self._lab, started.id, {started.turn: errand.output})

    async def run(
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
        """As the blocking client's `run`. Cancelling stops the turn."""
        turns = Turns.here(
            self._lab._route, Errand(attachments, data, output, tools, kernel, cache), on_request, quiet
        )
        work = partial(
            turns.spawn, self.name, prompt, model=model, thinking=thinking, budget=budget_of(budget)
        )
        return await turns.foreground.run_async(work)

    async def map(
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
        """As the blocking client's `map`."""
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
        return await job.foreground.run_async(job.work)

    def chat(self) -> "ChatWidget":
        """The chat with this agent, as a widget."""
        return chat_widget(self._lab._route, self.name)

    def __repr__(self) -> str:
        return f"<AsyncAgent {self.name}>"


class AsyncMission(_Checked):
    def __init__(
        self, lab: AsyncLab, mission_id: str, outputs: dict[int, Output | None] | None = None
    ) -> None:
        self._lab, self.id, self._outputs = lab, mission_id, outputs or {}

    async def info(self) -> missions.Mission:
        """Its state, tokens and cost, read afresh."""
        return await self._lab.missions.get(self.id)

    @property
    async def state(self) -> missions.MissionState:
        return (await self.info()).state

    @property
    async def reason(self) -> missions.Reason | None:
        """Why its last turn was interrupted, if it was."""
        return (await self.info()).reason

    async def wait(self, timeout: float | None = None) -> Reply:
        """The reply to the latest message, once its turn ends. Raises if it is interrupted or time is up."""
        turn = None
        for seconds in waits(timeout):
            result = await self._lab.missions.wait(
                self.id, turn=turn, timeout=seconds, kernel_id=kernel_here()
            )
            turn = result.turn
            if is_over(result):
                break
        return reply_of(result, self._outputs.get(result.turn))

    async def send(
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
        sent = await asyncio.to_thread(
            errand.post, api, partial(api.missions.send, self.id, text, interrupt=interrupt)
        )
        forget_bookmark(self.id)
        self._outputs[sent.turn] = errand.output
        return self

    async def run(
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
        """Send a follow-up, and stream it as `AsyncAgent.run` does."""
        turns = Turns.here(
            self._lab._route, Errand(attachments, data, output, tools, kernel, cache), on_request, quiet
        )
        reply = await turns.foreground.run_async(partial(turns.send, self.id, text))
        # With `cache`, the conversation may have branched.
        self.id, self._outputs = reply.mission_id, {reply.turn: turns.errand.output}
        return reply

    async def renew(
        self, text: str, *, data: Data = None, output: Any = None, attachments: Attachments = None
    ) -> "AsyncMission":
        """As `send`, in a new mission that has the agent's present prompt and this one's history."""
        errand, api = Errand(attachments, data, output), api_for(self._lab._route)
        started = await asyncio.to_thread(errand.post, api, partial(api.missions.renew, self.id, text))
        return AsyncMission(self._lab, started.id, {started.turn: errand.output})

    async def injections(self) -> Records[Injection]:
        """All that it was told before its first message."""
        return await self._lab.missions.injections(self.id)

    async def requests(self, timeout: float = 0) -> Records[Request]:
        """The open cards. With a `timeout`, wait that long for one, or until the turn ends."""
        for seconds in waits(timeout):
            if cards := await self._lab.requests.list(self.id, timeout=seconds):
                break
            if await self.state not in missions.BUSY:
                break
        return cards

    async def transcript(self) -> Transcript:
        """Its last 1,000 parts: messages, thinking, tool calls and cards."""
        return await self._lab.missions.transcript(self.id, limit=1000)

    async def export(self) -> str:
        """All of it, as Markdown."""
        return (await self._lab.missions.export(self.id)).text

    async def stop(self) -> None:
        """End the running turn."""
        await self._lab.missions.stop(self.id)

    async def kill(self) -> None:
        """End the turn, the queue and every process that the mission started."""
        await self._lab.missions.kill(self.id)

    async def close(self) -> None:
        """Kill it and mark it closed. A message reopens it."""
        await self._lab.missions.close(self.id)

    async def chat(self) -> "ChatWidget":
        """This conversation, as a widget."""
        return chat_widget(self._lab._route, (await self.info()).agent, self.id)

    def __repr__(self) -> str:
        return f"<AsyncMission {self.id}>"
