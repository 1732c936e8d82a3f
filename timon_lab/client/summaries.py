"""The parts of a turn in plain words."""

import json

from timon_lab.model.missions import Turn
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import EndPart, NoticePart, Part, PlanPart, RequestPart, TextPart, ToolPart

MARKS = {"pending": "☐", "in_progress": "◐", "completed": "☑"}
OUTCOMES = {
    "allow": "allowed",
    "allow_session": "allowed for this session",
    "allow_always": "always allowed",
    "deny": "denied",
    "accept": "accepted",
    "reject": "rejected",
}
FROM_THE_CACHE = "From the cache: no model was called."


def warning_line(part: Part) -> str | None:
    """What is shown even where nothing else is."""
    return part.text if isinstance(part, NoticePart) and part.warning else refusal_line(part)


def refusal_line(part: Part) -> str | None:
    """Says why Timon answered a card with no, if it did."""
    if not isinstance(part, RequestPart) or not part.request.automatic or part.request.answer == "allow":
        return None
    if part.request.kind == "question":
        return f"Nobody to ask: {part.request.title}"
    if part.request.plan:
        return f"Declined: {part.request.title}. {part.request.note}"
    return f"Denied: {part.request.title}. {part.request.note}"


def call_details(call: ToolCall) -> str:
    lines = [line for change in call.changes for line in change.diff_lines()]
    return (
        call.command
        or "\n".join(lines)
        or call.url
        or json.dumps(call.arguments or call.paths, ensure_ascii=False)
    )


def ending_line(turn: Turn) -> str:
    facts = [f"Mission {turn.mission_id}"]
    if turn.input_tokens is not None:
        facts.append(f"{turn.input_tokens:,} tokens in, {turn.output_tokens or 0:,} out")
    facts.append("cost unknown" if turn.cost_usd is None else f"{turn.cost_usd:.4f} USD")
    if turn.reason:
        facts.insert(0, f"Interrupted ({turn.reason.replace('_', ' ')}): {turn.detail}")
    return " · ".join(facts)


def part_line(part: Part) -> str | None:
    """The part as text, if a reader of the transcript wants it."""
    match part:
        case TextPart(kind="text") | NoticePart():
            return part.text
        case ToolPart(call=call):
            return f"{call.title or call.tool} ({call.status})"
        case RequestPart(request=request) if not request.automatic:
            answer = request.answer or {"open": "not answered yet", "expired": "not answered"}[request.status]
            answer = OUTCOMES.get(answer, answer) if request.kind != "question" else answer
            asked = f"{'Proposed' if request.plan else 'Asked:'} {request.title}"
            line = f"{asked} → {answer}" + (f" ({request.note})" if request.note else "")
            return f"{line}\n{request.plan.as_text()}" if request.plan else line
        case PlanPart(steps=steps):
            return "\n".join(f"{MARKS[step.status]} {step.text}" for step in steps)
        case EndPart(outcome=outcome):
            return ending_line(outcome)
    return refusal_line(part)
