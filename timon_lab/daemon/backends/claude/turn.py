"""One turn: passes Claude Code's messages and permission requests to the host."""

import asyncio
from collections import defaultdict

import claude_agent_sdk as sdk

from timon_lab.daemon.core.waiting import set_within
from timon_lab.model.missions import Usage
from timon_lab.model.tools import ToolCall

from ..config_files import Json
from ..contract import Decision, Host, Interrupted, Launch
from ..failures import model_failure, not_signed_in, out_of_turns, usage_limit
from ..tool_calls import plan_steps
from .calls import tool_call
from .facts import TITLE, sign_in_fix

ANNOUNCEMENT_SECONDS = 2
READ_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _result_text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block.get("text", f"[{block.get('type')}]") for block in content)
    return content or ""


class Turn:
    def __init__(self, host: Host, launch: Launch) -> None:
        self._host = host
        self._launch = launch
        self._calls: dict[str, ToolCall] = {}
        self._announced: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._model_calls: list[Json] = []
        self._streamed: set[str | None] = set()
        self._error: tuple[str, str] | None = None
        self._totals = Usage()
        self.model: str | None = None
        self.cancelled = False

    async def hear(self, message: sdk.Message) -> None:
        match message:
            case sdk.StreamEvent(parent_tool_use_id=None):
                self._stream(message.event)
            case sdk.AssistantMessage(error=str(kind), parent_tool_use_id=None):
                said = " ".join(block.text for block in message.content if isinstance(block, sdk.TextBlock))
                self._error = kind, said
            case sdk.AssistantMessage():
                await self._assistant(message)
            case sdk.UserMessage(content=list(blocks)):
                for block in blocks:
                    if isinstance(block, sdk.ToolResultBlock):
                        self._tool_result(block)
            case sdk.SystemMessage(subtype="compact_boundary"):
                self._host.notice("The conversation was summarised to fit the model's context.")
            case sdk.SystemMessage(subtype="api_retry", data=retry):
                self._host.notice(f"The model did not answer ({retry.get('error')}). Trying again.")

    async def permit(self, call_id: str, tool: str, given: Json) -> Decision:
        # The request overtakes the messages that came before it, which the host must hear first.
        await set_within(ANNOUNCEMENT_SECONDS, self._announced[call_id])
        call = self._calls[call_id] = await asyncio.to_thread(tool_call, call_id, tool, given, self._launch)
        decision = await self._host.permit(call)
        if not decision.allowed and not self.cancelled:
            self._report(call.model_copy(update={"status": "denied"}))
        return decision

    @property
    def context_used(self) -> int | None:
        last = self._model_calls[-1] if self._model_calls else None
        return (last and sum(last.get(name) or 0 for name in (*READ_COUNTS, "output_tokens"))) or None

    def hear_totals(self, totals: Usage) -> None:
        """The CLI's own figures so far, which have the cost and subagents but lag behind the stream."""
        self._totals = totals
        self._host.usage(self._usage(), self.model)

    def _usage(self) -> Usage:
        def total(known: int | None, *names: str) -> int:
            return max(known or 0, sum(call.get(name) or 0 for call in self._model_calls for name in names))

        return Usage(
            input_tokens=total(self._totals.input_tokens, *READ_COUNTS),
            cached_tokens=total(self._totals.cached_tokens, "cache_read_input_tokens"),
            output_tokens=total(self._totals.output_tokens, "output_tokens"),
            cost_usd=self._totals.cost_usd,
        )

    def failure(self, result: sdk.ResultMessage) -> Interrupted | None:
        if self.cancelled or not result.is_error:
            return None
        if result.subtype == "error_max_turns" and self._launch.max_turns:
            return out_of_turns(self._launch.max_turns)
        kind, said = self._error or ("unknown", result.result or " ".join(result.errors or [result.subtype]))
        if kind == "authentication_failed":
            return not_signed_in(TITLE, sign_in_fix(), said)
        if kind in ("rate_limit", "billing_error"):
            return usage_limit(TITLE, said)
        return model_failure(TITLE, sign_in_fix(), said)

    def _stream(self, event: Json) -> None:
        match event:
            case {"delta": {"type": "text_delta", "text": str(text)}} if text:
                self._host.text(text)
            case {"delta": {"type": "thinking_delta", "thinking": str(text)}} if text:
                self._host.thought(text)
            case {"type": "message_start", "message": dict(message)}:
                self.model = message.get("model")
                self._streamed.add(message.get("id"))
                self._model_calls.append(dict(message.get("usage") or {}))
            case {"type": "message_delta", "usage": dict(usage)} if self._model_calls:
                self._model_calls[-1].update({name: count for name, count in usage.items() if count})
                self._host.usage(self._usage(), self.model)

    async def _assistant(self, message: sdk.AssistantMessage) -> None:
        # A slash command's output, or an answer fetched after a stream broke, comes only whole.
        unheard = message.parent_tool_use_id is None and message.message_id not in self._streamed
        for block in message.content:
            match block:
                case sdk.TextBlock() if unheard:
                    self._host.text(block.text)
                case sdk.ToolUseBlock(name="TodoWrite", input={"todos": list(todos)}):
                    self._host.plan(plan_steps(todos))
                case sdk.ToolUseBlock() if block.id not in self._calls:
                    self._report(
                        await asyncio.to_thread(tool_call, block.id, block.name, block.input, self._launch)
                    )
                    self._announced[block.id].set()

    def _tool_result(self, block: sdk.ToolResultBlock) -> None:
        call = self._calls.pop(block.tool_use_id, None)
        if call is not None and call.status != "denied":
            status = "completed" if not block.is_error else "cancelled" if self.cancelled else "failed"
            self._host.tool(call.model_copy(update={"status": status, "output": _result_text(block.content)}))

    def _report(self, call: ToolCall) -> None:
        self._calls[call.id] = call
        self._host.tool(call)
