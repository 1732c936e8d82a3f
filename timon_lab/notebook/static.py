"""A finished turn as plain HTML, which needs no kernel."""

from html import escape

from IPython import get_ipython

from timon_lab.client.summaries import call_details, ending_line, part_line
from timon_lab.model.base import NO_MATH
from timon_lab.model.missions import Turn, TurnResult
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
DETAIL_CHARACTERS = 4000

# The turn that the running cell has shown last, so that its reply is not shown a second time below it.
_last_shown: tuple[str, int, int] | None = None


def _in_this_cell(turn: Turn) -> tuple[str, int, int]:
    return turn.mission_id, turn.turn, getattr(get_ipython(), "execution_count", 0)


def _aside(text: str) -> str:
    return f'<div {NO_MATH} style="{MUTED}">{escape(text)}</div>'


def _framed(body: str) -> str:
    return f'<div {NO_MATH} style="{FRAME}">{body}</div>'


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
    return "".join(map(_aside, (part_line(part) or "").splitlines()))


def transcript_bundle(transcript: Transcript) -> dict[str, str]:
    global _last_shown
    mission, parts = transcript.mission, transcript.parts
    if parts and isinstance(parts[-1], EndPart):
        _last_shown = _in_this_cell(parts[-1].outcome)
    heading = " · ".join(
        [mission.agent, transcript.backend_title, *(["earlier parts left out"] if transcript.more else [])]
    )
    body = _aside(heading) + "".join(map(_html, parts))
    return {
        "text/html": f'<div class="timon-transcript">{_framed(body)}</div>',
        "text/plain": "\n".join(filter(None, map(part_line, parts))),
    }


def reply_html(reply: TurnResult) -> str:
    if _last_shown == _in_this_cell(reply):
        return _aside(f"Reply: {len(reply.text):,} characters in .text")
    return _framed(markdown_html(reply.text) + _aside(ending_line(reply)))
