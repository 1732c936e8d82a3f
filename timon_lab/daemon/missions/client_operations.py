"""What a client needs behind `data=`, `tools=` and `map`."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.budgets.ledger import require_measurable
from timon_lab.daemon.core.arguments import Label, Ordinal, Seconds
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import require_steers, steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.budgets import Budget
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import Batch, CallResult, Calls, Offer, Upload
from timon_lab.model.missions import Attachment, Prompt, RecordedTurn

from .cell_link import CellLink
from .messages import Order, decoded
from .starting import Setup, Starter
from .supervisor import Missions


class ClientOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around = missions, missions.around

    @operation("client.upload", right="missions:run", writes=True)
    async def upload(self, caller: Principal, data: str, *, upload_id: str | None = None) -> Upload:
        """Start a file to attach to messages, or add to its end. `data` is base64."""
        uploads = self._around.uploads
        return await asyncio.to_thread(lambda: uploads.append(upload_id, decoded(data, "the upload")))

    @operation("client.drop_upload", right="missions:run", writes=True)
    async def drop_upload(self, caller: Principal, upload_id: str) -> None:
        """Let go of an upload. Missions keep their copies."""
        await asyncio.to_thread(self._around.uploads.drop, upload_id)

    @operation("client.next_calls", right="missions:run")
    async def next_calls(
        self, caller: Principal, mission_id: str, turn: Ordinal, *, timeout: Seconds = 45
    ) -> Calls:
        """Wait for an agent's calls to what you offered with a message. Each is given out once."""
        link = self._link(caller, mission_id, turn)
        return await link.next_calls(timeout) if link else Calls(calls=[], over=True)

    @operation("client.answer_call", right="missions:run", writes=True)
    async def answer_call(
        self, caller: Principal, mission_id: str, turn: Ordinal, call_id: str, result: CallResult
    ) -> None:
        """Give an agent the result of its call."""
        link = self._link(caller, mission_id, turn)
        if link and (call := link.answer(call_id, result)) and call.token:
            self._around.tokens.revoke(call.token)

    @operation("client.recorded", right="missions:run")
    async def recorded(
        self,
        caller: Principal,
        agent: str,
        prompts: Annotated[list[Prompt], Field(max_length=1000)],
        *,
        attachments: list[Attachment] | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        output_schema: dict[str, Any] | None = None,
        offer: Offer | None = None,
    ) -> list[RecordedTurn]:
        """Look up many prompts in the cache, as `mission.spawn` would, and start nothing."""
        order = partial(
            Order, attachments=attachments or [], output_schema=output_schema, offer=offer or Offer()
        )
        orders = {}
        for position, prompt in enumerate(prompts):
            with suppress(TimonError):  # What cannot be sent was never recorded.
                orders[position] = order(prompt.text, variant=prompt.variant)
        setup = Setup(model=model, thinking=thinking)
        return await Starter(self._missions).recorded(caller, self._around.agents.named(agent), orders, setup)

    @operation("client.open_batch", right="missions:run", writes=True)
    async def open_batch(self, caller: Principal, agent: str, *, budget: Budget | None = None) -> Batch:
        """Begin a map: missions that share a budget and "Allow for this session", and keep no process."""
        saved = self._around.agents.named(agent)
        require_measurable(budget or Budget(), self._around.backends.allowed(saved.backend).describe())
        return Batch(id=self._around.ledger.open_batch(saved, budget or Budget(), caller.account))

    @operation("client.close_batch", right="missions:run", writes=True)
    async def close_batch(self, caller: Principal, batch_id: str) -> None:
        """End a map, and kill its missions that still run."""
        if batch := self._around.ledger.batches.get(batch_id):
            require_steers(caller, batch.owner, "The map")
        self._around.ledger.batches.pop(batch_id, None)
        self._around.permissions.end_session(batch_id, caller)
        await self._missions.kill_where(lambda it: it.batch_id == batch_id and steers(caller, it.owner))

    def _link(self, caller: Principal, mission_id: str, turn: int) -> CellLink | None:
        if (conversation := self._missions.live.get(mission_id)) is None:
            return None
        if caller.account != conversation.mission.owner:
            raise TimonError("forbidden", f"Only {conversation.mission.owner} serves this mission's calls.")
        return conversation.links.get(turn)
