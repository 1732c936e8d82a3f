"""Makes what an agent sends safe to store and small enough to show."""

from typing import Any

from pydantic_core import to_json

from timon_lab.daemon.core.masking import masker
from timon_lab.model.tools import ToolCall
from timon_lab.text import whole_characters

from .states import Number

TOOL_CHARACTERS = 16_000
# A person has to see what they approve.
CARD_CHARACTERS = 200_000


def plausible(figure: Number | None) -> Number | None:
    """A count or cost that no column could hold is unknown."""
    return figure if figure is not None and 0 <= figure < 1e12 else None


def _each_text(value: Any, limit: int | None) -> Any:
    if isinstance(value, str):
        if limit is not None and len(value) > limit:
            return f"{whole_characters(value[:limit])}\n[cut: {len(value) - limit:,} more characters]"
        return whole_characters(value)
    if isinstance(value, dict):
        return {whole_characters(key): _each_text(item, limit) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, limit) for item in value]
    return value


def whole(call: ToolCall) -> ToolCall:
    fields = dict(call) | {"changes": [dict(change) for change in call.changes]}
    return ToolCall(**_each_text(fields, None))


def clipped(call: ToolCall, limit: int) -> ToolCall:
    """`call` has been through `whole`. It is masked first, so that no cut leaves half a vault value."""
    fields = _each_text(masker.within(call.model_dump()), limit)
    if len(to_json(fields["arguments"])) > 20 * limit:
        fields["arguments"] = {"cut": "The arguments are too large to show."}
    return ToolCall(**fields)
