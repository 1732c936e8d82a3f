"""A conversation with an endpoint. Timon keeps the messages, and sends them all in each turn."""

import asyncio
import base64
import json
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from timon_lab.daemon.core.masking import masker
from timon_lab.model.missions import Usage
from timon_lab.text import whole_characters

from ..config_files import Json
from ..contract import ConversationLost, Host, Image, Interrupted, Launch
from ..failures import undelivered

if TYPE_CHECKING:
    from .wire import Chunk, Wire

CUT_OFF = {
    "length": "The answer was cut off at the model's limit. Ask it to go on.",
    "content_filter": "The model refused to go on. Reword the request.",
    "tool_calls": "The model asked for a tool, and a gateway has none. Use it through opencode instead.",
}


def read_messages(path: Path) -> list[Json]:
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    except (FileNotFoundError, ValueError) as error:
        raise ConversationLost from error


def _content(message: Json) -> Any:
    """Pictures are kept as paths, and one that was deleted is left out."""
    urls = [
        f"data:{media_type};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"
        for media_type, path in message.get("images", ())
        if Path(path).is_file()
    ]
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [{"type": "text", "text": message["text"]}, *pictures] if pictures else message["text"]


class GatewaySession:
    delivers_denial_notes = False
    left_a_command = False

    def __init__(
        self, wire: "Wire", launch: Launch, host: Host, model: str, file: Path, messages: list[Json]
    ) -> None:
        self.id, self.alive = file.stem, True
        self._wire, self._launch, self._host, self._model = wire, launch, host, model
        self._file, self._messages = file, messages
        self._listening: asyncio.Task[None] | None = None

    async def prompt(self, text: str, images: tuple[Image, ...]) -> None:
        asked = {
            "role": "user",
            "text": text,
            "images": [[each.media_type, str(each.path)] for each in images],
        }
        said: list[str] = []
        self._listening = listening = asyncio.create_task(self._listen(asked, said))
        try:
            await asyncio.wait([listening])
        finally:
            listening.cancel()
        # A message that got no answer is not sent again: it may be what the endpoint refuses.
        if said or listening.cancelled():
            answer = whole_characters("".join(said))
            exchange: list[Json] = [asked, {"role": "assistant", "text": answer or "(Stopped.)"}]
            self._messages += exchange
            await asyncio.to_thread(self._save, exchange)
        elif isinstance(failure := listening.exception(), Interrupted):
            raise undelivered(failure)
        if not listening.cancelled():
            listening.result()

    async def cancel(self) -> None:
        if self._listening is not None:
            self._listening.cancel()

    async def close(self) -> None:
        self.alive = False
        await self.cancel()

    async def _listen(self, asked: Json, said: list[str]) -> None:
        request, cut_off = await asyncio.to_thread(self._request, asked), None
        async with aclosing(self._wire.answer(request)) as chunks:
            async for chunk in chunks:
                cut_off = CUT_OFF.get(self._hear(chunk, said) or "", cut_off)
        if cut_off:
            raise Interrupted("model_error", cut_off)

    def _hear(self, chunk: "Chunk", said: list[str]) -> str | None:
        """Returns why the answer ends, if it does."""
        choice = chunk.choices[0] if chunk.choices else None
        if choice and (words := choice.delta or choice.message):
            self._host.thought(words.reasoning_content or words.reasoning or "")
            if text := words.content or words.refusal:
                said.append(text)
                self._host.text(text)
        if counts := chunk.usage:
            read, written, details = (
                counts.prompt_tokens,
                counts.completion_tokens,
                counts.prompt_tokens_details,
            )
            cached = details.cached_tokens if details else None
            self._host.usage(
                Usage(input_tokens=read, cached_tokens=cached, output_tokens=written), chunk.model
            )
            self._host.context((read or 0) + (written or 0), None)
        return choice.finish_reason if choice else None

    def _request(self, asked: Json) -> Json:
        messages = [{"role": "system", "text": self._launch.system_prompt}, *self._messages, asked]
        return {
            "model": self._model,
            "messages": [{"role": each["role"], "content": _content(each)} for each in messages],
            "stream": True,
            "stream_options": {"include_usage": True},
            **({"reasoning_effort": self._launch.thinking} if self._launch.thinking else {}),
        }

    def _save(self, exchange: list[Json]) -> None:
        with self._file.open("a") as file:
            file.writelines(json.dumps(masker.within(each)) + "\n" for each in exchange)
