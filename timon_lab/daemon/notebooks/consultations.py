"""Asking an agent about a cell. Whatever its mode, its changes to that notebook wait for a person."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.starting import Setup, Starter
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellChange, Consultation, Proposal, StoredCell

from .briefing import brief, code_blocks
from .cells import Place, find, position
from .documents import Documents, Written
from .memory import ReadMemory

KEPT = 100
PROPOSALS = 50


@dataclass
class Sitting:
    shown: Consultation
    asker: Place
    agent: Place
    cell_ids: set[str] = field(default_factory=set)
    """By these the notebook is known under another name."""
    former_paths: set[Path] = field(default_factory=set)
    watches: list[asyncio.Future[None]] = field(default_factory=list)

    def open_for(self, cell_id: str) -> Proposal | None:
        proposals = self.shown.proposals
        return next((each for each in proposals if (each.cell, each.status) == (cell_id, "open")), None)


class Consultations:
    def __init__(self, missions: Missions, documents: Documents, memory: ReadMemory) -> None:
        self._missions, self._documents, self._memory = missions, documents, memory
        self._starter = Starter(missions)
        self._sittings: dict[str, Sitting] = {}
        self._asking = asyncio.Lock()

    def at(self, place: Place) -> list[Consultation]:
        return [each.shown for each in self._sittings.values() if each.asker.key == place.key]

    def of(self, caller: Principal) -> list[Sitting]:
        """An agent's own, or all that a person began."""
        sittings = self._sittings.values()
        if caller.mission_id:
            return [each for each in sittings if each.shown.mission_id == caller.mission_id]
        return [each for each in sittings if each.asker.caller.account == caller.account]

    def of_agent(self, place: Place) -> Sitting | None:
        sitting = self._sittings.get(place.caller.mission_id or "")
        return sitting if sitting and sitting.agent.path == place.path else None

    async def ask(self, place: Place, cell_id: str, agent_name: str, question: str) -> Consultation:
        around, caller = self._missions.around, place.caller
        agent = around.agents.named(agent_name)
        tools = around.backends.get(agent.backend).describe().capabilities.tools
        snapshot = await self._documents.read(place, outputs_from=cell_id)
        cell, name = find(snapshot, cell_id), f"{position(snapshot, cell_id) + 1} of {place.path.name}"
        text = question.strip() or f"Fix cell {name}."
        async with self._asking:
            last = next(
                (self._sittings[each.mission_id] for each in self.at(place) if each.cell == cell_id), None
            )
            if last and last.agent.caller.agent_id == agent.id:
                attachments = brief(place, cell, f"Cell {name}", tools, last.shown.proposals)
                mission = await self._starter.send(
                    caller, last.shown.mission_id, Order(text, attachments), interrupt=False, after_turn=None
                )
                sitting, last.shown.turn = last, mission.turn
            else:
                attachments = brief(place, cell, f"Cell {name}", tools, [])
                mission = await self._starter.spawn(caller, agent, Order(text, attachments), Setup("cell"))
                shown = Consultation(
                    mission_id=mission.id,
                    turn=mission.turn,
                    agent=agent.name,
                    path=str(place.path),
                    cell=cell_id,
                )
                as_agent = Place(caller.as_agent(agent.name, agent.id, mission.id), place.path)
                sitting = self._sittings[mission.id] = Sitting(shown, place, as_agent)
                if last or len(self._sittings) > KEPT:
                    await self.dismiss(last or next(iter(self._sittings.values())))
        sitting.cell_ids = {each.id for each in snapshot.cells}
        self._memory.note(sitting.agent, cell.id, cell.source)
        language = snapshot.language if cell.type == "code" else cell.type
        watch = self._take_code_from_answer(sitting, mission.turn, cell, language, not question.strip())
        sitting.watches.append(in_background(watch))
        self._documents.refresh(place)
        return sitting.shown

    def propose(self, sitting: Sitting, turn: int, change: CellChange, from_text: bool = False) -> None:
        """It takes the place of an open proposal for the same cell."""
        proposals, replaced = sitting.shown.proposals, sitting.open_for(change.cell)
        proposal = Proposal(**dict(change), id=new_id(), turn=turn, from_text=from_text)
        if replaced:
            proposals[proposals.index(replaced)] = proposal
        elif sum(each.status == "open" for each in proposals) >= PROPOSALS:
            raise TimonError("quota", f"{PROPOSALS} changes wait for the user already. End your turn.")
        else:
            proposals.append(proposal)
        self._documents.refresh(sitting.asker)

    def withdraw(self, sitting: Sitting, proposal: Proposal) -> None:
        for each in sitting.shown.proposals:
            if each.after == proposal.cell:
                each.after = proposal.after
        sitting.shown.proposals.remove(proposal)
        self._documents.refresh(sitting.asker)

    async def accept(
        self, caller: Principal, proposal_id: str, old: str | None, new: str | None
    ) -> tuple[str, Written]:
        """The cell's ID, and how far the change got."""
        sitting, proposal = self._open(caller, proposal_id)
        change = CellChange(**proposal.model_dump(include=set(CellChange.model_fields)))
        if old is not None and change.old_source is not None:
            change.old_source = old
        if new is not None and change.new_source is not None:
            change.new_source = new
        # Before the wait, so that a second click finds it answered.
        proposal.status = "accepted"
        try:
            if change.after:
                change.after = await self._anchor(sitting, change.after)
            written = await self._documents.change(sitting.asker, change)
        except BaseException:
            proposal.status = "open"
            self._documents.refresh(sitting.asker)
            raise
        self._memory.note(sitting.agent, proposal.cell, proposal.new_source or "")
        return proposal.cell, written

    def reject(self, caller: Principal, proposal_id: str) -> None:
        sitting, proposal = self._open(caller, proposal_id)
        proposal.status = "rejected"
        self._documents.refresh(sitting.asker)

    def named(self, caller: Principal, mission_id: str) -> Sitting:
        sitting = self._sittings.get(mission_id)
        if sitting is None or sitting.asker.caller.account != caller.account:
            raise TimonError("not_found", f"Mission {mission_id!r} is no consultation, or it was dismissed.")
        return sitting

    async def dismiss(self, sitting: Sitting) -> None:
        # First, or the agent's next change would be made without a diff.
        conversation = await self._missions.conversation(sitting.shown.mission_id)
        await conversation.kill()
        self._sittings.pop(sitting.shown.mission_id, None)
        for watch in sitting.watches:
            watch.cancel()
        self._documents.refresh(sitting.asker)

    def close(self) -> None:
        for sitting in self._sittings.values():
            for watch in sitting.watches:
                watch.cancel()

    def _open(self, caller: Principal, proposal_id: str) -> tuple[Sitting, Proposal]:
        for sitting in self._sittings.values():
            for proposal in sitting.shown.proposals:
                if (proposal.id, sitting.asker.caller.account) == (proposal_id, caller.account):
                    if proposal.status != "open":
                        raise TimonError("conflict", f"This change is already {proposal.status}.")
                    return sitting, proposal
        raise TimonError(
            "not_found", f"There is no proposal {proposal_id!r}: it was replaced or dismissed. Ask again."
        )

    async def _anchor(self, sitting: Sitting, after: str | None) -> str | None:
        """The cell that a new one should follow may be only proposed, or deleted since."""
        present = {cell.id for cell in (await self._documents.read(sitting.asker)).cells}
        above = {each.cell: each.after for each in sitting.shown.proposals if each.old_source is None}
        while after and after not in present:
            after = above.pop(after, sitting.shown.cell if sitting.shown.cell in present else None)
        return after

    async def _take_code_from_answer(
        self, sitting: Sitting, number: int, cell: StoredCell, language: str, fixing: bool
    ) -> None:
        with suppress(TimonError):
            turn = await self._missions.wait_for_turn(sitting.shown.mission_id, number, math.inf)
            if turn.state != "done" or any(each.turn == number for each in sitting.shown.proposals):
                return
            blocks = await asyncio.to_thread(code_blocks, turn.text, language)
            # Several blocks in the answer to a question are examples. In a fix, the last is the result.
            if blocks and (fixing or len(blocks) == 1) and blocks[-1] != cell.source and cell.editable:
                change = CellChange(
                    cell=cell.id, type=cell.type, old_source=cell.source, new_source=blocks[-1]
                )
                self.propose(sitting, number, change, from_text=True)
