"""A finished turn as plain HTML, which needs no kernel."""

from html import escape
from typing import Any, cast

from IPython import get_ipython
from IPython.lib.pretty import pretty

from timon_lab.client.replies import Reply
from timon_lab.client.summaries import FROM_THE_CACHE, call_details, ending_line, part_line
from timon_lab.client.values import is_a
from timon_lab.model.base import NO_MATH
from timon_lab.model.missions import Turn
from timon_lab.model.transcript import (
    EndPart,
    Part,
    TextPart,
    ToolPart,
    Transcript,
)

from .markdown import markdown_html

MUTED = "color:var(--jp-content-font-color2,#666);font-size:var(--jp-ui-font-size1,13px);margin:4px 0"
FRAME = "border-left:3px solid var(--jp-border-color2,#ddd);padding:2px 12px"
ALARM = ";border-left-color:var(--jp-warn-color1,#f57c00)"
DETAIL_CHARACTERS = 4000

# The turn that the running cell has shown last, so that its reply is not shown a second time below it.
_last_shown: tuple[str, int, int] | None = None


def _in_this_cell(turn: Turn) -> tuple[str, int, int]:
    return turn.mission_id, turn.turn, getattr(get_ipython(), "execution_count", 0)


def aside(text: str) -> str:
    return f'<div {NO_MATH} style="{MUTED}">{escape(text)}</div>'


def framed(body: str, alarming: bool = False) -> str:
    return f'<div {NO_MATH} style="{FRAME}{ALARM if alarming else ""}">{body}</div>'


def _folded(summary: str, body: str) -> str:
    shown = body if len(body) <= DETAIL_CHARACTERS else body[:DETAIL_CHARACTERS] + "\n[cut]"
    return (
        f'<details style="{MUTED}"><summary>{escape(summary)}</summary>'
        f'<pre style="white-space:pre-wrap;margin:4px 16px">{escape(shown)}</pre></details>'
    )


def _html(part: Part) -> str:
    match part:
        case TextPart(kind="text"):
            return markdown_html(part.text)
        case TextPart(kind="thought"):
            return _folded("Thinking", part.text)
        case ToolPart(call=call):
            return _folded(part_line(part) or "", f"{call_details(call)}\n\n{call.output}".strip())
    return "".join(map(aside, (part_line(part) or "").splitlines()))


def transcript_bundle(transcript: Transcript) -> dict[str, str]:
    global _last_shown
    mission, parts = transcript.mission, transcript.parts
    if parts and isinstance(parts[-1], EndPart):
        _last_shown = _in_this_cell(parts[-1].outcome)
    heading = " · ".join(
        [mission.agent, transcript.backend_title, *(["earlier parts left out"] if transcript.more else [])]
    )
    # What a replayed turn once cost would read as a new charge.
    parts = [part for part in parts if not (mission.cached and isinstance(part, EndPart))]
    cached = [f"Mission {mission.id} · {FROM_THE_CACHE}"] * mission.cached
    body = aside(heading) + "".join([*map(_html, parts), *map(aside, cached)])
    return {
        "text/html": f'<div class="timon-transcript">{framed(body)}</div>',
        "text/plain": "\n".join([*filter(None, map(part_line, parts)), *cached]),
    }


def _value_html(value: object) -> str:
    if is_a(value, "pandas", "DataFrame"):
        return f"<div {NO_MATH}>{cast(Any, value).to_html(max_rows=20, max_cols=20)}</div>"
    shown = pretty(value)
    shown = shown if len(shown) <= DETAIL_CHARACTERS else shown[:DETAIL_CHARACTERS] + "\n[cut]"
    return (
        ""
        if value is None
        else f'<pre {NO_MATH} style="white-space:pre-wrap;margin:4px 0">{escape(shown)}</pre>'
    )


def reply_html(reply: Reply) -> str:
    value = _value_html(reply.value)
    if _last_shown == _in_this_cell(reply):
        return (
            aside("Reply, with this in .value:") + value
            if value
            else aside(f"Reply: {len(reply.text):,} characters in .text")
        )
    return framed(
        markdown_html(reply.text) + value + aside(FROM_THE_CACHE if reply.cached else ending_line(reply))
    )
