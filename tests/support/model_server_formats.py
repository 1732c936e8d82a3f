"""A reply as the stream of events that each provider's API would send."""

import json
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

HOLD: Any = object()
"""Stands among a reply's words, and its events, where the stream waits."""


class Tokens(NamedTuple):
    input: int
    cached: int
    """Part of `input`."""
    output: int
    thinking: int
    """Part of `output`."""


TOKENS = Tokens(input=1000, cached=300, output=50, thinking=20)
"""What every reply reports. The APIs differ on which counts include which."""


class Tool(NamedTuple):
    name: str
    type: str | None = "function"
    namespace: str | None = None


@dataclass
class Reply:
    model: str
    words: list[str]
    thought: str = ""
    tool: Tool | None = None
    arguments: Any = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:20])

    def each_word(self, event):
        return (word if word is HOLD else event(word) for word in self.words)


def offered_tools(body) -> list[Tool]:
    # Tools that a search has found are listed among the input.
    found = [
        tool for item in body.get("input", []) if isinstance(item, dict) for tool in item.get("tools", [])
    ]
    tools = []
    for entry in [*(body.get("tools") or []), *found]:
        if "functionDeclarations" in entry:
            tools += [Tool(each["name"]) for each in entry["functionDeclarations"]]
        elif entry.get("type") == "namespace":
            tools += [Tool(each["name"], each.get("type"), entry["name"]) for each in entry["tools"]]
        else:
            declared = entry.get("function") or entry.get("custom") or entry
            tools.append(Tool(declared.get("name") or entry.get("type", ""), entry.get("type")))
    return tools


def anthropic_messages(reply: Reply):
    def block(index, start, deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield delta if delta is HOLD else {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    usage = {
        "input_tokens": TOKENS.input - TOKENS.cached,
        "cache_read_input_tokens": TOKENS.cached,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "model": reply.model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    if reply.thought:
        deltas = [
            {"type": "thinking_delta", "thinking": reply.thought},
            {"type": "signature_delta", "signature": "c2ln"},
        ]
        yield from block(0, {"type": "thinking", "thinking": "", "signature": ""}, deltas)
    index = 1 if reply.thought else 0
    if reply.tool:
        start = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.tool.name, "input": {}}
        yield from block(
            index, start, [{"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}]
        )
    else:
        deltas = reply.each_word(lambda word: {"type": "text_delta", "text": word})
        yield from block(index, {"type": "text", "text": ""}, deltas)
    ending = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": TOKENS.output}}
    yield {"type": "message_stop"}


def _response_call(reply: Reply):
    call = {
        "id": f"fc_{reply.id}",
        "call_id": f"call_{reply.id}",
        "name": reply.tool.name,
        "status": "completed",
    }
    if reply.tool.namespace:
        call["namespace"] = reply.tool.namespace
    match reply.tool.type:
        case "custom":
            return {**call, "type": "custom_tool_call", "input": reply.arguments}
        case "tool_search":
            return {**call, "type": "tool_search_call", "execution": "client", "arguments": reply.arguments}
    return {**call, "type": "function_call", "arguments": json.dumps(reply.arguments)}


def openai_responses(reply: Reply):
    def item(start, deltas, **finished):
        yield {"type": "response.output_item.added", "output_index": 0, "item": start}
        for delta in deltas:
            yield delta if delta is HOLD else {"item_id": start["id"], "output_index": 0, **delta}
        yield {"type": "response.output_item.done", "output_index": 0, "item": {**start, **finished}}

    response = {"id": f"resp_{reply.id}", "object": "response", "created_at": 0, "model": reply.model}
    yield {"type": "response.created", "response": response}
    if reply.thought:
        delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": reply.thought}
        summary = [{"type": "summary_text", "text": reply.thought}]
        yield from item(
            {"id": f"rs_{reply.id}", "type": "reasoning", "summary": []}, [delta], summary=summary
        )
    if reply.tool:
        yield from item(_response_call(reply), [])
    else:
        text = "".join(word for word in reply.words if word is not HOLD)
        yield from item(
            {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "content": []},
            reply.each_word(
                lambda word: {"type": "response.output_text.delta", "content_index": 0, "delta": word}
            ),
            content=[{"type": "output_text", "text": text, "annotations": []}],
        )
    usage = {
        "input_tokens": TOKENS.input,
        "input_tokens_details": {"cached_tokens": TOKENS.cached},
        "output_tokens": TOKENS.output,
        "output_tokens_details": {"reasoning_tokens": TOKENS.thinking},
        "total_tokens": TOKENS.input + TOKENS.output,
    }
    yield {"type": "response.completed", "response": {**response, "status": "completed", "usage": usage}}


def openai_chat(reply: Reply):
    def chunk(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {
            "id": reply.id,
            "object": "chat.completion.chunk",
            "created": 0,
            "model": reply.model,
            "choices": [choice],
        }

    yield chunk({"role": "assistant", "content": ""})
    if reply.thought:
        yield chunk({"reasoning_content": reply.thought})
    if reply.tool:
        function = {"name": reply.tool.name, "arguments": json.dumps(reply.arguments)}
        yield chunk(
            {"tool_calls": [{"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}]}
        )
    yield from reply.each_word(lambda word: chunk({"content": word}))
    usage = {
        "prompt_tokens": TOKENS.input,
        "prompt_tokens_details": {"cached_tokens": TOKENS.cached},
        "completion_tokens": TOKENS.output,
        "completion_tokens_details": {"reasoning_tokens": TOKENS.thinking},
        "total_tokens": TOKENS.input + TOKENS.output,
    }
    yield {**chunk({}, "tool_calls" if reply.tool else "stop"), "usage": usage}
    yield "[DONE]"


def gemini_content(reply: Reply):
    def chunk(part, **ending):
        return {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, **ending}]}

    if reply.thought:
        yield chunk({"text": reply.thought, "thought": True})
    yield from reply.each_word(lambda word: chunk({"text": word}))
    usage = {
        "promptTokenCount": TOKENS.input,
        "cachedContentTokenCount": TOKENS.cached,
        "candidatesTokenCount": TOKENS.output - TOKENS.thinking,
        "thoughtsTokenCount": TOKENS.thinking,
        "totalTokenCount": TOKENS.input + TOKENS.output,
    }
    last = (
        {"functionCall": {"name": reply.tool.name, "args": reply.arguments}} if reply.tool else {"text": ""}
    )
    yield {**chunk(last, finishReason="STOP"), "usageMetadata": usage}


FORMATS = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini_content,
}
