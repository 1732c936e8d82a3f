"""Seeing one turn through, in a thread: starting it, showing it, and serving its cards and calls."""

import operator
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from timon_lab.api.blocking import Api
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import Call, CallResult
from timon_lab.model.missions import Mission
from timon_lab.model.requests import Request

from . import transport
from .errands import Errand
from .following import CardPolicy, Follower, OnRequest, Watcher, answer_arguments, unless_answered_elsewhere
from .foreground import Abandoned, Foreground, in_thread
from .replies import InvalidResult, Reply, reply_of
from .watchers import watcher_for_here

Start = Callable[..., Mission]
# Where a notebook that is being replayed from the cache has got to in a mission: the mission and its turn.
_bookmarks: dict[str, tuple[str, int | None]] = {}


def api_for(route: transport.Route) -> Api:
    return Api(partial(transport.call, route.pinned()))


def forget_bookmark(mission_id: str) -> None:
    """The mission got a new message from here, which a cached follow-up must not skip."""
    _bookmarks.pop(mission_id, None)


class Turns:
    """The turns of one `run` or `map`."""

    def __init__(
        self, route: transport.Route, errand: Errand, on_request: OnRequest, watcher: Watcher
    ) -> None:
        self.errand, self.watcher, self.foreground = errand, watcher, Foreground()
        self.api = api_for(route)
        self._route = route.for_a_turn()
        self.following = api_for(self._route)
        self._cards = CardPolicy.of(on_request, watcher)
        self._asking = threading.Lock()
        self.mission_id: str | None = None
        """The last that was started."""

    @classmethod
    def here(cls, route: transport.Route, errand: Errand, on_request: OnRequest, quiet: bool) -> "Turns":
        return cls(route, errand, on_request, watcher_for_here(route, quiet))

    def spawn(self, agent: str, prompt: str, **settings: Any) -> Reply:
        return self.only(partial(self.api.missions.spawn, agent, prompt, **self.errand.lineage | settings))

    def send(self, mission_id: str, text: str) -> Reply:
        place = _bookmarks.get(mission_id) if self.errand.cache != "off" else None
        target, after_turn = place or (mission_id, None)
        reply = self.only(partial(self.api.missions.send, target, text, after_turn=after_turn))
        if reply.mission_id != mission_id:
            _bookmarks[mission_id] = reply.mission_id, reply.turn if reply.cached else None
        return reply

    def only(self, start: Start) -> Reply:
        with self.errand.uploaded(self.api) as arguments:
            return self.one(partial(start, **arguments, cache=self.errand.cache), self.watcher)

    def one(self, start: Start, watcher: Watcher) -> Reply:
        errand = self.errand
        start = partial(
            start, unattended=self._cards.unattended, offer=errand.servant.offer, kernel_id=errand.kernel_id
        )
        if self.foreground.interrupted:
            raise Abandoned
        mission = start()
        if mission.cached:
            with suppress(InvalidResult):
                return self._replay(mission, watcher)
            # The type's validators have changed since.
            mission = start(cache="refresh")
        self.mission_id = mission.id
        forget_bookmark(mission.id)
        self._follow(mission, watcher)
        return self._reply(mission)

    def _reply(self, mission: Mission) -> Reply:
        result = self.following.missions.wait(mission.id, turn=mission.turn)
        output = self.errand.output
        reply: Reply = self.foreground.call(reply_of, result, output) if output else reply_of(result)
        reply.cached = mission.cached
        return reply

    def _replay(self, mission: Mission, watcher: Watcher) -> Reply:
        reply = self._reply(mission)
        _bookmarks[mission.id] = mission.id, mission.turn
        if watcher.shows_replays:
            transcript = self.following.missions.transcript(mission.id, turn=mission.turn, limit=1000)
            self.foreground.call(watcher.replay, transcript.model_copy(update={"mission": mission}))
        return reply

    def _follow(self, mission: Mission, watcher: Watcher) -> None:
        missions = self.following.missions
        # A map's row has a watcher of its own, which may be called from here.
        in_cell = self.foreground.call if watcher is self.watcher else operator.call
        transcript = partial(missions.transcript, mission.id, turn=mission.turn, limit=1000)
        follower = Follower(mission.turn, watcher)
        try:
            with self.foreground.stopped_by(partial(missions.stop, mission.id, turn=mission.turn)):
                in_cell(watcher.begin, mission)
                # Two, so that one request is always open, and its breaking shows that this process died.
                for _ in range(2 * self.errand.servant.is_needed):
                    in_thread(partial(self._take_calls, mission))
                while not follower.over:
                    cursor = follower.cursor
                    in_cell(
                        follower.take,
                        transcript() if cursor is None else missions.events(mission.id, after=cursor),
                    )
                    for request in follower.new_requests():
                        self._answer(request)
        finally:
            if watcher is self.watcher:
                with suppress(TimonError):
                    whole = transcript() if watcher.wants_transcript else None
                    self.foreground.at_the_end(partial(watcher.finish, whole))

    def _answer(self, request: Request) -> None:
        # One at a time, because one row's answer may cover the cards of the others.
        with self._asking, unless_answered_elsewhere():
            requests = self.following.requests
            if request.batch_id and request.id not in [each.id for each in requests.list(request.mission_id)]:
                return
            if arguments := answer_arguments(request, self.foreground.call(self._cards.ask, request)):
                requests.answer(**arguments)

    def _take_calls(self, mission: Mission) -> None:
        client, turn = self.following.client, (mission.id, mission.turn)

        def serve(call: Call) -> None:
            result = self.foreground.call(
                self.errand.servant.serve, call, mission.id, self._route.endpoint().url
            )
            try:
                client.answer_call(*turn, call.id, result)
            except TimonError as error:
                client.answer_call(*turn, call.id, CallResult(text=error.message, failed=True))

        while not (news := client.next_calls(*turn)).over:
            for call in news.calls:
                in_thread(partial(serve, call))
