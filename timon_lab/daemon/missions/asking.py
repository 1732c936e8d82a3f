"""A mission's permission requests, questions and plans, from being raised to being answered."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from timon_lab.daemon.backends.contract import Decision
from timon_lab.daemon.budgets.places import Place
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.core.wording import counted, one_line
from timon_lab.model.errors import TimonError
from timon_lab.model.requests import PermissionAnswer, Plan, PlanResult, QuestionResult, Request
from timon_lab.model.tools import ToolCall

from .cards import Card, Cards
from .journal import Journal
from .leeway import leeway_of
from .messages import Message
from .plan_cards import ANSWERS, NOBODY_THERE, Admission, plan_message, plan_result
from .policy import REMEMBERED, Policy, Verdict, decide, may_be_preapproved, reach_of
from .surroundings import Surroundings

WIDER = ("allow_session", "allow_always")
PATIENCE_SECONDS = 45.0
LONG_PATIENCE_SECONDS = 23 * 3600.0
NOBODY_TO_ASK = Verdict(
    "deny",
    "nobody to ask",
    "Nobody is there to approve this, because the run is unattended. "
    "The user can add it to the agent's allowed tools, or run again and answer the card.",
)


@dataclass
class Audience:
    """The turn that cards are raised in."""

    turn: int
    unattended: bool
    place: Place
    denial_notes: list[Message] = field(default_factory=list)
    own_tool_cards: dict[str, Card] = field(default_factory=dict)


def _decision(request: Request) -> Decision:
    if request.status == "expired":
        return Decision(False, "The turn was stopped.")
    return Decision(request.answer != "deny", request.note)


class Asking:
    def __init__(
        self, around: Surroundings, journal: Journal, cards: Cards, follow_up: Callable[[Message], object]
    ) -> None:
        self.audience: Audience | None = None
        self._around, self._journal, self._cards, self._follow_up = around, journal, cards, follow_up

    @property
    def patience(self) -> float:
        """How long one of this agent's tool calls may wait."""
        can = self._around.backends.get(self._journal.mission.backend).describe().capabilities
        return LONG_PATIENCE_SECONDS if can.long_tool_calls else PATIENCE_SECONDS

    def verdict(self, call: ToolCall) -> Verdict:
        """What the settings make of a call. Nothing is recorded."""
        return decide(call, self._policy())

    async def permit(self, call: ToolCall) -> Decision:
        if self.audience is None:
            return Decision(False, "The turn has ended.")
        audience, card = self.audience, self._raise_permission(self.audience, call)
        if card.request.status == "open":
            try:
                await self._journal.commit()
                async with audience.place.waiting():
                    await card.wait(None)
            finally:
                # The CLI may withdraw its request.
                self._cards.expire(lambda request: request.id == card.request.id)
        request = card.request
        if request.answer == "deny" and request.note and not request.automatic:
            note = f"I denied this: {request.title}\n\n{request.note}"
            audience.denial_notes.append(Message(note, request.decided_by or ""))
        return _decision(request)

    async def permit_own_tool(self, call: ToolCall) -> None:
        """As `permit`, for a caller that cannot wait long. Calling again picks up the same card."""
        if (audience := self.audience) is None:
            raise TimonError("forbidden", "An agent changes things only during a turn.")
        key = call.model_dump_json()
        if key not in audience.own_tool_cards:
            audience.own_tool_cards[key] = self._raise_permission(audience, call)
        card = audience.own_tool_cards[key]
        await self._journal.commit()
        if card.request.status == "open":
            async with audience.place.waiting(PATIENCE_SECONDS):
                await card.wait(PATIENCE_SECONDS)
        if card.request.status == "open":
            raise TimonError(
                "unavailable", "The user has not answered yet. Make the same call again to keep waiting."
            )
        audience.own_tool_cards.pop(key, None)
        if not (decision := _decision(card.request)).allowed:
            raise TimonError("forbidden", f"This was denied. {decision.note or 'Do not try it another way.'}")

    async def ask(self, question: str, choices: list[str]) -> QuestionResult:
        request = await self._put_to_person(None, kind="question", title=question, answers=choices)
        if request.automatic:
            return QuestionResult(
                answer=None, next_step="Nobody is there to answer. Decide, and say what you assumed."
            )
        if request.answer is None:
            return QuestionResult(
                answer=None, next_step="No answer yet. End your turn: it will arrive as a message."
            )
        return QuestionResult(answer=request.answer)

    async def propose(self, plan: Plan) -> PlanResult:
        tasks = counted(len(plan.tasks), "task")
        title = one_line(f"{tasks} for {plan.project}: {'; '.join(each.title for each in plan.tasks)}", 200)
        request = await self._put_to_person(
            NOBODY_THERE, kind="plan", title=title, answers=ANSWERS, plan=plan
        )
        return plan_result(request, self._journal.mission)

    async def answer(
        self,
        caller: Principal,
        request_id: str,
        answer: str,
        note: str | None,
        admit: Callable[[Plan], Admission],
    ) -> Request:
        card, admission = self._cards.find(request_id), None
        request, outcome = card.request, dict[str, Any](status="answered", note=note or None)
        outcome["answer"] = answer = answer if request.kind == "question" else answer.strip().lower()
        if request.kind != "question" and answer not in request.answers:
            raise TimonError("invalid", f"This card takes one of: {', '.join(request.answers)}.")
        if request.kind == "permission":
            self._accept_permission_answer(caller, card, answer)
        elif request.plan:
            if answer == "accept":
                admission = admit(request.plan)
                outcome["plan"] = admission.plan
            self._tell_late(
                card, plan_message(request.model_copy(update=outcome), self._journal.mission), caller
            )
        elif answer.strip():
            self._tell_late(card, f"You asked: {request.title}\n\nMy answer: {answer}", caller)
        else:
            raise TimonError("invalid", "The answer is empty. Pick a choice, or write one.")
        self._cards.close(card, **outcome, decided_by=caller.account)
        if admission:
            self._journal.also(admission.save)
        try:
            await self._journal.commit()
        finally:
            if admission:
                admission.start()
            card.settled.set()
        return card.request

    def allow_what_is_remembered(self) -> None:
        """Closes the open cards that a wider answer, given in another mission, now covers."""
        for card in [card for card in self._cards.open.values() if card.call]:
            if card.call and (verdict := decide(card.call, self._policy())).by == REMEMBERED:
                self._cards.close(
                    card, status="answered", answer="allow", automatic=True, decided_by=verdict.by
                )
                card.settled.set()

    async def _put_to_person(self, if_unattended: str | None, **asked: Any) -> Request:
        """Asking the same again picks up the same card."""
        if (audience := self.audience) is None:
            raise TimonError("conflict", "An agent asks the user only during a turn.")
        if audience.unattended:
            declined = {"status": "expired", "automatic": True, "decided_by": NOBODY_TO_ASK.by}
            return self._cards.add(audience.turn, None, None, **asked, **declined, note=if_unattended).request
        again = (card for card in self._cards.open.values() if asked.items() <= dict(card.request).items())
        card = next(again, None) or self._cards.add(audience.turn, None, None, **asked)
        card.heard_in = audience.turn
        async with audience.place.waiting(self.patience):
            await card.wait(self.patience)
            # As it is now: an answer that comes while the turn waits for a place goes as a message.
            return card.request

    def _tell_late(self, card: Card, text: str, caller: Principal) -> None:
        """Sends the answer as a message, unless a tool call waits for it."""
        if not (card.listeners and self.audience and card.heard_in == self.audience.turn):
            self._follow_up(Message(text, caller.name))

    def _accept_permission_answer(self, caller: Principal, card: Card, answer: str) -> None:
        mission = self._journal.mission
        if answer in WIDER and caller.account != mission.owner:
            raise TimonError("forbidden", f"Only {mission.owner}, who owns the mission, can answer {answer}.")
        # The agent's settings may have tightened while the card was open.
        if (
            answer != "deny"
            and card.call
            and (verdict := decide(card.call, self._policy())).outcome == "deny"
        ):
            raise TimonError("forbidden", f"{verdict.note} Deny the card, or change the agent first.")
        if answer in WIDER and card.reach:
            self._journal.also(
                self._around.permissions.remember(mission, card.reach, answer == "allow_always")
            )

    def _policy(self) -> Policy:
        mission = self._journal.mission
        if mission.origin == "reader":
            return Policy("plan", [], [ToolRule("*")], (), Path(mission.cwd), Path(mission.cwd))
        agent = self._around.agents.with_id(mission.agent_id)
        project = self._around.agents.projects.find(mission.project)
        return Policy(
            mode=capped(agent.permission_mode, mission.highest_mode),
            allowed=[ToolRule.parse(rule) for rule in (*agent.allowed_tools, *mission.skill_tools)],
            denied=[ToolRule.parse(rule) for rule in agent.denied_tools],
            remembered=self._around.permissions.reaches(mission),
            cwd=Path(mission.cwd),
            scratch=self._around.home.scratch(mission.id),
            is_skill_file=lambda path: self._around.skills.was_delivered(mission.id, path),
            in_any_skill=lambda path: self._around.skills.owner_of(path) is not None,
            home=self._around.home.root,
            leeway=leeway_of(mission, project),
            ceiling=self._around.policy.highest_permission_mode,
            preapprovable=[ToolRule.parse(rule) for rule in self._around.policy.preapprovable_tools],
            for_session=self._around.permissions.reaches(mission, always=False),
        )

    def _raise_permission(self, audience: Audience, call: ToolCall) -> Card:
        policy = self._policy()
        verdict, title = decide(call, policy), one_line(call.title or call.command or call.tool, 200)
        if verdict.outcome == "ask" and audience.unattended:
            verdict = NOBODY_TO_ASK
        if verdict.outcome == "ask":
            reach = reach_of(call, policy.cwd)
            answers = [each for each in get_args(PermissionAnswer) if reach or each not in WIDER]
            if reach and not may_be_preapproved(call, policy):
                answers.remove("allow_always")
            return self._cards.add(
                audience.turn,
                call,
                reach,
                kind="permission",
                title=title,
                answers=answers,
                covers=reach and reach.covers,
            )
        return self._cards.add(
            audience.turn,
            call,
            kind="permission",
            title=title,
            status="answered",
            answer=verdict.outcome,
            note=verdict.note,
            automatic=True,
            decided_by=verdict.by,
            answered_at=now(),
        )
