import asyncio
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Label, Seconds
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import sees
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import BUSY
from timon_lab.model.requests import Permission, QuestionResult, Request
from timon_lab.model.transcript import Part, RequestPart

from .asking import WIDER
from .plan_cards import Admitting, PlannedTasks
from .rows import select_mission, select_parts
from .sight import require_sees
from .supervisor import Missions

Sentences = Annotated[str, Field(max_length=20_000)]
OPEN_FOR = "status = 'open' AND (? OR mission_id IN (SELECT id FROM store.missions WHERE owner = ?))"


class CardOperations:
    def __init__(self, missions: Missions, plans: Admitting) -> None:
        self._missions, self._plans = missions, plans
        self._around = missions.around

    @operation("request.list", right="missions:read")
    async def list_open(
        self, caller: Principal, mission_id: str | None = None, *, timeout: Seconds = 0
    ) -> list[Request]:
        """List the cards that wait for an answer: those that you may answer, or those of one mission.

        With a `timeout`, wait that many seconds for the first, or until the mission's turn ends.
        """

        def select(connection: Connection) -> tuple[list[Part], bool]:
            if mission_id is None:
                everyones = "others:manage" in caller.rights
                return select_parts(connection, OPEN_FOR, [everyones, caller.account]), True
            busy = require_sees(caller, select_mission(connection, mission_id)).state in BUSY
            return select_parts(connection, "status = 'open' AND mission_id = ?", [mission_id]), busy

        async for _ in self._missions.changes(mission_id, timeout, caller=True):
            parts, more_may_come = await self._around.store.read(select)
            if parts or not more_may_come:
                break
        return [part.request for part in parts if isinstance(part, RequestPart)]

    @operation("request.answer", right="missions:run", writes=True, aliases=("answer",))
    async def answer(
        self,
        caller: Principal,
        request_id: str,
        answer: Sentences,
        *,
        note: Sentences | None = None,
        tasks: PlannedTasks | None = None,
    ) -> Request:
        """Answer a card, once.

        A permission card takes allow, allow_session, allow_always or deny; a `note` tells the agent why it
        was denied. A question takes any text. A plan takes accept or reject, and `tasks` are accepted in
        place of those proposed: keep the `key` of each that stays.
        """
        mission_id, _, seq = request_id.rpartition("-")
        await self._missions.settle(mission_id)
        card = "FROM store.parts WHERE mission_id = ? AND seq::TEXT = ? AND kind = 'request'"
        query = f"SELECT data ->> '$.request.kind' AS kind {card}"
        if not (known := await self._around.store.rows(query, [mission_id, seq])):
            raise TimonError(
                "not_found", f"There is no card {request_id!r}. `timon request list` shows the open ones."
            )
        conversation = await self._missions.steered_by(caller, mission_id)
        if tasks is not None and (known[0]["kind"], answer.strip().lower()) != ("plan", "accept"):
            raise TimonError("invalid", "`tasks` go only with accepting a plan. Leave them out.")
        request = await conversation.asking.answer(
            caller,
            request_id,
            answer,
            note,
            lambda plan: self._plans.admission(caller, conversation.mission, plan, tasks),
        )
        if request.answer in WIDER:
            asking = [each for each in list(self._missions.live.values()) if each.mission.open_requests]
            for other in asking:
                other.asking.allow_what_is_remembered()
            await asyncio.gather(*(other.journal.commit() for other in asking))
        return request

    @operation("ask.question", right="missions:run", callers="agents", featured=True)
    async def ask(
        self,
        caller: Principal,
        question: Annotated[Sentences, Field(min_length=1)],
        choices: Annotated[list[Label], Field(max_length=20)] | None = None,
    ) -> QuestionResult:
        """Ask the user a plain-text question and wait. They pick one of `choices`, or write an answer."""
        conversation = await self._missions.conversation(caller.mission_id or "")
        return await conversation.asking.ask(question, choices or [])

    @operation("permission.list", right="agents:read")
    async def list_remembered(self, caller: Principal, agent: str | None = None) -> list[Permission]:
        """List what was allowed always, or for a session. Each holds for one account's missions."""
        found = self._around.permissions.of(None if agent is None else self._around.agents.named(agent).id)
        return [each for each in found if sees(caller, each.account) or "agents:manage" in caller.rights]

    @operation("permission.revoke", right="missions:run", writes=True)
    async def revoke(self, caller: Principal, permission_id: str) -> None:
        """Take back a remembered answer, so that the agent has to ask again."""
        await self._around.permissions.revoke(caller, permission_id)
