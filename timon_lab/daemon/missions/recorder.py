"""Turns what a backend reports into the parts of a mission."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from timon_lab.daemon.backends.contract import Decision, Interrupted
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import masker
from timon_lab.model.missions import Turn, Usage
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import EndPart, NoticePart, Part, PlanPart, PlanStep, ToolPart, UserPart
from timon_lab.text import whole_characters

from .clipping import TOOL_CHARACTERS, clipped, plausible, whole
from .guard import Guard
from .journal import Journal
from .messages import Message
from .states import total


class Recorder:
    """The `Host` that a mission's sessions talk to."""

    def __init__(
        self,
        journal: Journal,
        decide: Callable[[ToolCall], Awaitable[Decision]],
        guard: Guard,
        started: Callable[[], None],
        listeners: Iterable[Callable[[str, ToolCall], object]],
    ) -> None:
        self._listeners = listeners
        self._journal, self._decide, self._guard, self._started = journal, decide, guard, started
        mission = journal.mission
        self.turn = Turn(
            mission_id=mission.id,
            turn=mission.turn,
            state="interrupted" if mission.reason else "done",
            reason=mission.reason,
            detail=mission.detail,
        )
        self._tools: dict[str, ToolPart] = {}
        self._denied: set[str] = set()
        self._plan: PlanPart | None = None
        self._before = Usage(), Usage()

    def begin(self, number: int) -> None:
        self._tools, self._denied, self._plan = {}, set(), None
        self.turn = Turn(mission_id=self._journal.mission.id, turn=number)
        self._change_turn(model=self._journal.mission.model)

    def start(self) -> None:
        self._change_turn(state="working", started_at=now())
        self._started()

    def adopt(self, turn: Turn, parts: Iterable[Part]) -> None:
        """Take over a turn that an earlier daemon left unfinished."""
        self.turn = turn
        self._tools = {part.call.id: part for part in parts if isinstance(part, ToolPart)}

    def message(self, message: Message) -> None:
        """A turn can hold several messages, and a session counts usage from the latest."""
        self._count_afresh()
        fields = {name: getattr(message, name) for name in ("text", "sender", "attachments", "appendix")}
        self._journal.put(UserPart(**self._place(), **fields))

    def hand_over(self, notice: str) -> None:
        """The turn goes on in another session."""
        self._end_tools()
        self._count_afresh()
        self._change_turn(model=self._journal.mission.model)
        self.notice(notice, warning=True)

    def end(self, interruption: Interrupted | None) -> None:
        self._end_tools()
        self._change_turn(
            state="interrupted" if interruption else "done",
            reason=interruption and interruption.reason,
            detail=interruption and whole_characters(interruption.detail),
            ended_at=now(),
        )
        self._journal.put(EndPart(**self._place(), outcome=self.turn))

    def text(self, chunk: str) -> None:
        self._guard.heard()
        if chunk:
            self._journal.stream("text", self.turn.turn, chunk)

    def thought(self, chunk: str) -> None:
        self._guard.heard()
        if chunk:
            self._journal.stream("thought", self.turn.turn, chunk)

    def notice(self, text: str, warning: bool = False) -> None:
        self._guard.heard()
        self._journal.put(NoticePart(**self._place(), text=whole_characters(text), warning=warning))

    def plan(self, steps: list[PlanStep]) -> None:
        self._guard.heard()
        steps = [PlanStep(text=whole_characters(step.text), status=step.status) for step in steps]
        self._plan = (self._plan or PlanPart(**self._place(), steps=[])).model_copy(update={"steps": steps})
        self._journal.put(self._plan)

    def tool(self, call: ToolCall) -> None:
        call = whole(call)
        shown = clipped(call, TOOL_CHARACTERS)
        earlier = self._tools.get(call.id)
        part = earlier or ToolPart(**self._place(), call=shown)
        cut = shown != masker.within(call)
        self._put_tool(part.model_copy(update={"cut": cut}), shown, call if cut else None)
        # CLIs may report the end of a call more than once.
        if self._tools[call.id].call.status == "completed" != (earlier and earlier.call.status):
            for listener in self._listeners:
                listener(self._journal.mission.id, call)
        self._guard.heard()
        self._guard.call_changed(call.id, call.status == "running")
        if call.status != "running":
            self._guard.between_steps()

    def progress(self) -> None:
        self._guard.heard()

    def usage(self, usage: Usage, model: str | None = None) -> None:
        usage = Usage(**{name: plausible(figure) for name, figure in usage})
        turn_before, mission_before = self._before
        self._change_turn(
            **dict(total(turn_before, usage)), model=whole_characters(model) if model else self.turn.model
        )
        self._journal.change_mission(**dict(total(mission_before, usage)))
        self._guard.heard()
        self._guard.usage_changed()

    def context(self, used: int, size: int | None) -> None:
        self._journal.change_mission(
            context_used=plausible(used), context_size=plausible(size) or self._journal.mission.context_size
        )

    async def permit(self, call: ToolCall) -> Decision:
        call = whole(call)
        if call.id not in self._tools:
            self.tool(call)
        self._guard.between_steps()
        decision = await self._decide(call)
        if not decision.allowed and (part := self._tools.get(call.id)):
            self._denied.add(call.id)
            self._put_tool(part, part.call)
        return decision

    def _count_afresh(self) -> None:
        self._before = total(self.turn, Usage()), total(self._journal.mission, Usage())

    def _end_tools(self) -> None:
        for part in self._tools.values():
            if part.call.status == "running":
                self._put_tool(part, part.call.model_copy(update={"status": "cancelled"}))
        self._tools = {}

    def _put_tool(self, part: ToolPart, call: ToolCall, whole_call: ToolCall | None = None) -> None:
        if call.id in self._denied:
            # CLIs report a denied call as failed, or never end it.
            call = call.model_copy(update={"status": "denied"})
        duration = part.duration_ms
        if duration is None and call.status != "running":
            duration = round((now() - part.at).total_seconds() * 1000)
        self._tools[call.id] = part.model_copy(update={"call": call, "duration_ms": duration})
        self._journal.put(self._tools[call.id], whole_call)

    def _place(self) -> dict[str, Any]:
        return self._journal.next_place(self.turn.turn)

    def _change_turn(self, **fields: object) -> None:
        self.turn = self.turn.model_copy(update=fields)
        self._journal.put_turn(self.turn)
