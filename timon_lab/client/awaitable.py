"""`timon_lab.connect_async()` and its handles: the blocking client's twin."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Generator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from timon_lab.api.awaitable import AsyncApi
from timon_lab.model import agents, missions
from timon_lab.model.base import Records
from timon_lab.model.errors import TimonError
from timon_lab.model.requests import Request
from timon_lab.model.transcript import Transcript

from . import async_transport
from .following import CardPolicy, Follower, OnRequest, Watcher, answer_arguments, unless_answered_elsewhere
from .replies import Reply, is_over, reply_of, waits
from .shared import Attachments, HomePath, SqlParameters, chat_widget, dataframe, route_to, sql_parameters
from .transport import Route
from .watchers import kernel_here, origin_here, watcher_for_here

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


class AsyncLab(AsyncApi):
    def __init__(self, route: Route) -> None:
        super().__init__(partial(async_transport.call, route))
        self._route = route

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
        """Run a read-only DuckDB query on the views missions, turns, messages, tool_calls and approvals."""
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
        attachments: Attachments = None,
        model: str | None = None,
        thinking: str | None = None,
    ) -> "AsyncMission":
        """Start a mission and return at once. Its cards wait for an answer from any client."""
        started = await self._lab.missions.spawn(
            self.name, prompt, attachments=attachments, model=model, thinking=thinking, origin=origin_here()
        )
        return AsyncMission(self._lab, started.id)

    async def run(
        self,
        prompt: str,
        *,
        attachments: Attachments = None,
        model: str | None = None,
        thinking: str | None = None,
        on_request: OnRequest = None,
        quiet: bool = False,
    ) -> Reply:
        """As the blocking client's `run`. Cancelling stops the turn, and `on_request` may be async."""
        start = partial(
            self._lab.missions.spawn, self.name, prompt, attachments=attachments, origin=origin_here()
        )
        return await _run_turn(self._lab, partial(start, model=model, thinking=thinking), on_request, quiet)

    def chat(self) -> "ChatWidget":
        """The chat with this agent, as a widget."""
        return chat_widget(self._lab._route, self.name)

    def __repr__(self) -> str:
        return f"<AsyncAgent {self.name}>"


class AsyncMission(_Checked):
    def __init__(self, lab: AsyncLab, mission_id: str) -> None:
        self._lab, self.id = lab, mission_id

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
        return reply_of(result)

    async def send(self, text: str, *, attachments: Attachments = None, interrupt: bool = False) -> Self:
        """Send a follow-up and return at once. It is queued behind a running turn, unless `interrupt`."""
        await self._lab.missions.send(self.id, text, attachments=attachments, interrupt=interrupt)
        return self

    async def run(
        self, text: str, *, attachments: Attachments = None, on_request: OnRequest = None, quiet: bool = False
    ) -> Reply:
        """Send a follow-up, and stream it as `AsyncAgent.run` does."""
        start = partial(self._lab.missions.send, self.id, text, attachments=attachments)
        return await _run_turn(self._lab, start, on_request, quiet)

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


async def _run_turn(
    lab: AsyncLab, start: Callable[..., Awaitable[missions.Mission]], on_request: OnRequest, quiet: bool
) -> Reply:
    watcher = watcher_for_here((await lab)._route, quiet)
    cards = CardPolicy.of(on_request, watcher)
    starting = asyncio.ensure_future(start(unattended=cards.unattended, kernel_id=kernel_here()))
    try:
        # Shielded, so that cancelling cannot lose the ID of the turn that it has to stop.
        mission = await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(TimonError):
            await _abandon(lab, await starting)
        raise
    return await _follow(AsyncLab(lab._route.for_a_turn()), mission, cards, watcher)


async def _abandon(lab: AsyncLab, mission: missions.Mission) -> None:
    await lab.missions.stop(mission.id, turn=mission.turn)


async def _follow(lab: AsyncLab, mission: missions.Mission, cards: CardPolicy, watcher: Watcher) -> Reply:
    transcript = partial(lab.missions.transcript, mission.id, turn=mission.turn, limit=1000)
    follower = Follower(mission.turn, watcher)
    try:
        watcher.begin(mission)
        while not follower.over:
            cursor = follower.cursor
            follower.take(
                await (transcript() if cursor is None else lab.missions.events(mission.id, after=cursor))
            )
            for request in follower.new_requests():
                answer = cards.ask(request)
                if arguments := answer_arguments(
                    request, await answer if inspect.isawaitable(answer) else answer
                ):
                    with unless_answered_elsewhere():
                        await lab.requests.answer(**arguments)
    except BaseException:
        with suppress(TimonError):
            await _abandon(lab, mission)
        raise
    finally:
        with suppress(TimonError):
            watcher.finish(await transcript() if watcher.wants_transcript else None)
    return reply_of(await lab.missions.wait(mission.id, turn=mission.turn))
