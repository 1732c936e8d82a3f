"""`timon_lab.connect()` and its handles."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Self

from timon_lab.api.blocking import Api
from timon_lab.model import agents, missions
from timon_lab.model.base import Records
from timon_lab.model.errors import TimonError
from timon_lab.model.requests import Request
from timon_lab.model.transcript import Transcript

from . import transport
from .following import CardPolicy, Follower, OnRequest, Watcher, answer_arguments, unless_answered_elsewhere
from .replies import Reply, is_over, reply_of, waits
from .shared import Attachments, HomePath, SqlParameters, chat_widget, dataframe, route_to, sql_parameters
from .watchers import kernel_here, origin_here, watcher_for_here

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


class Lab(Api):
    """Every operation, as `lab.agents.create(...)`, and handles for everyday work."""

    def __init__(self, route: transport.Route) -> None:
        super().__init__(partial(transport.call, route))
        self._route = route

    def agent(self, name: str) -> "Agent":
        """A handle for running a saved agent."""
        return Agent(self, self.agents.get(name).name)

    def mission(self, mission_id: str) -> "Mission":
        """A handle for a mission that exists."""
        return Mission(self, self.missions.get(mission_id).id)

    def sql(self, query: str, params: SqlParameters = None) -> "pandas.DataFrame":
        """Run a read-only DuckDB query on the views missions, turns, messages, tool_calls and approvals."""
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
        attachments: Attachments = None,
        model: str | None = None,
        thinking: str | None = None,
    ) -> "Mission":
        """Start a mission and return at once. Its cards wait for an answer from any client."""
        started = self._lab.missions.spawn(
            self.name, prompt, attachments=attachments, model=model, thinking=thinking, origin=origin_here()
        )
        return Mission(self._lab, started.id)

    def run(
        self,
        prompt: str,
        *,
        attachments: Attachments = None,
        model: str | None = None,
        thinking: str | None = None,
        on_request: OnRequest = None,
        quiet: bool = False,
    ) -> Reply:
        """Start a mission, stream it into the cell and return the reply. An interrupt stops the turn.

        Cards show in the cell, and are denied where there is nobody to ask. `on_request` changes that: a
        function from a card to its answer, "wait" for any client's answer, or "deny". `quiet` shows nothing.
        """
        start = partial(
            self._lab.missions.spawn, self.name, prompt, attachments=attachments, origin=origin_here()
        )
        start = partial(start, model=model, thinking=thinking)
        return run_turn(self._lab, start, on_request, watcher_for_here(self._lab._route, quiet))

    def chat(self) -> "ChatWidget":
        """The chat with this agent, as a widget."""
        return chat_widget(self._lab._route, self.name)

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def _repr_html_(self) -> str:
        return self.info()._repr_html_()


class Mission:
    def __init__(self, lab: Lab, mission_id: str) -> None:
        self._lab, self.id = lab, mission_id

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
        return reply_of(result)

    def send(self, text: str, *, attachments: Attachments = None, interrupt: bool = False) -> Self:
        """Send a follow-up and return at once. It is queued behind a running turn, unless `interrupt`."""
        self._lab.missions.send(self.id, text, attachments=attachments, interrupt=interrupt)
        return self

    def run(
        self, text: str, *, attachments: Attachments = None, on_request: OnRequest = None, quiet: bool = False
    ) -> Reply:
        """Send a follow-up, and stream it as `Agent.run` does."""
        start = partial(self._lab.missions.send, self.id, text, attachments=attachments)
        return run_turn(self._lab, start, on_request, watcher_for_here(self._lab._route, quiet))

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


def run_turn(
    lab: Lab, start: Callable[..., missions.Mission], on_request: OnRequest, watcher: Watcher
) -> Reply:
    cards = CardPolicy.of(on_request, watcher)
    with ThreadPoolExecutor(1) as pool:
        # In a thread, so that an interrupt cannot lose the ID of the turn that it has to stop.
        starting = pool.submit(start, unattended=cards.unattended, kernel_id=kernel_here())
        try:
            mission = starting.result()
        except KeyboardInterrupt:
            with suppress(TimonError):
                _abandon(lab, starting.result())
            raise
    try:
        return _follow(Lab(lab._route.for_a_turn()), mission, cards, watcher)
    except KeyboardInterrupt:
        # A new one, without the frames of the socket that was being read.
        raise KeyboardInterrupt(f"Mission {mission.id} was stopped.") from None


def _abandon(lab: Lab, mission: missions.Mission) -> None:
    """Nobody is following any more, so the agent must not go on spending."""
    lab.missions.stop(mission.id, turn=mission.turn)


def _follow(lab: Lab, mission: missions.Mission, cards: CardPolicy, watcher: Watcher) -> Reply:
    transcript = partial(lab.missions.transcript, mission.id, turn=mission.turn, limit=1000)
    follower = Follower(mission.turn, watcher)
    try:
        watcher.begin(mission)
        while not follower.over:
            cursor = follower.cursor
            follower.take(transcript() if cursor is None else lab.missions.events(mission.id, after=cursor))
            for request in follower.new_requests():
                if arguments := answer_arguments(request, cards.ask(request)):
                    with unless_answered_elsewhere():
                        lab.requests.answer(**arguments)
    except BaseException:
        with suppress(TimonError):
            _abandon(lab, mission)
        raise
    finally:
        with suppress(TimonError):
            watcher.finish(transcript() if watcher.wants_transcript else None)
    return reply_of(lab.missions.wait(mission.id, turn=mission.turn))
