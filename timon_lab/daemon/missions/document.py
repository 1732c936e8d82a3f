"""A mission as Markdown. Whatever a person, an agent or a tool wrote is inside a fence or a code span."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from timon_lab.daemon.core.wording import backticks
from timon_lab.model.missions import Mission, Turn, Usage
from timon_lab.model.requests import Request
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import (
    EndPart,
    NoticePart,
    Part,
    PlanPart,
    RequestPart,
    TextPart,
    ToolPart,
    UserPart,
)

MARKS = {"pending": "[ ]", "in_progress": "[~]", "completed": "[x]"}


def fenced(text: str, language: str = "text") -> str:
    fence, lines = backticks(text, 3), text.removesuffix("\n")
    return f"{fence}{language}\n{lines}\n{fence}"


def span(text: str) -> str:
    line = " ".join(text.split()) or " "
    ticks, padding = backticks(line, 1), " " if "`" in line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _state(subject: Mission | Turn) -> str:
    return (f"{subject.state} ({subject.reason})" if subject.reason else subject.state).replace("_", " ")


def _spent(usage: Usage) -> str:
    read, wrote = ("unknown" if n is None else f"{n:,}" for n in (usage.input_tokens, usage.output_tokens))
    tokens = "tokens unknown" if read == wrote == "unknown" else f"{read} tokens in, {wrote} out"
    return f"{tokens}; " + ("cost unknown" if usage.cost_usd is None else f"{usage.cost_usd:.4f} USD")


def _facts(mission: Mission, backend_title: str) -> str:
    named = {
        "Mission": mission.id,
        "Agent": mission.agent,
        "Project": mission.project,
        "Backend": backend_title,
        "Model": mission.model,
        "Folder": mission.cwd,
        "Started by": mission.started_by,
    }
    facts = {name: span(value) for name, value in named.items() if value} | {
        "Started": f"{_time(mission.started_at)}, from {mission.origin}",
        "State": _state(mission),
        "Usage": _spent(mission),
    }
    return "\n".join(f"- {name}: {value}" for name, value in facts.items())


def _input(call: ToolCall) -> Iterator[str]:
    if call.command:
        yield fenced(call.command, "sh")
    elif call.arguments and not call.changes:
        yield fenced(json.dumps(call.arguments, indent=2, ensure_ascii=False), "json")
    elif not call.changes and (targets := [call.url] if call.url else call.paths):
        yield fenced("\n".join(targets))
    yield from (fenced("\n".join(change.diff_lines()), "diff") for change in call.changes)


def _card(request: Request) -> Iterator[str]:
    if request.kind == "question":
        yield "**Question**"
        yield fenced("\n".join([request.title, *(f"- {choice}" for choice in request.answers)]))
    elif request.plan:
        yield f"**Plan** for {span(request.plan.project)}"
        yield fenced(request.plan.as_text())
    else:
        yield f"**Permission** {span(request.title)}"
        yield from _input(request.call) if request.call else ()
    if request.answer is None:
        yield "Not answered yet." if request.status == "open" else "Not answered."
        return
    answered = f"Answered by {span(request.decided_by)}:" if request.decided_by else "Answered:"
    if request.kind == "question":
        yield from (answered, fenced(request.answer))
    else:
        yield f"{answered} {span(request.answer)}"
    if request.note:
        yield fenced(request.note)


def _blocks(part: Part) -> Iterator[str]:
    match part:
        case UserPart():
            yield f"**Message** from {span(part.sender)}, {_time(part.at)}"
            yield fenced(part.text + part.appendix)
        case TextPart():
            yield "**Agent**" if part.kind == "text" else "**Thinking**"
            yield fenced(part.text, "markdown")
        case NoticePart():
            yield "**Notice**"
            yield fenced(part.text)
        case PlanPart():
            yield "**Plan**"
            yield fenced("\n".join(f"{MARKS[step.status]} {step.text}" for step in part.steps))
        case ToolPart(call=call):
            yield f"**Tool call** {span(call.title or call.tool)} ({call.status})"
            yield from _input(call)
            if call.output:
                yield fenced(call.output)
        case RequestPart():
            yield from _card(part.request)
        case EndPart(outcome=turn):
            model = f"; model {span(turn.model)}" if turn.model else ""
            yield f"Turn {turn.turn} {_state(turn)}: {_spent(turn)}{model}."
            if turn.detail:
                yield fenced(turn.detail)


def document(mission: Mission, backend_title: str, parts: Iterable[Part], queued: Sequence[str]) -> str:
    blocks = [f"# Mission {span(mission.title)}", _facts(mission, backend_title)]
    turn = 0
    for part in parts:
        # A turn can have a second message: the note of a denial.
        if isinstance(part, UserPart) and part.turn != turn:
            turn = part.turn
            blocks.append(f"## Turn {turn}")
        blocks += _blocks(part)
    if queued:
        blocks += ["## Queued messages", *map(fenced, queued)]
    return "\n\n".join(blocks) + "\n"
