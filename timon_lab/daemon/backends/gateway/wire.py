"""The requests to an OpenAI-compatible endpoint. Imported on first use, for the sake of its HTTP client."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError

from timon_lab.web import is_local

from ..contract import Interrupted
from ..failures import not_signed_in, quoted, usage_limit

CONNECT_SECONDS = 10
BODY_BYTES = 20_000_000
SIGN_IN_FIX = "Store its key with `timon vault put`, and name that secret on the gateway or in a profile."


class Said(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class Choice(BaseModel):
    delta: Said | None = None
    message: Said | None = None
    finish_reason: str | None = None


class PromptDetails(BaseModel):
    cached_tokens: int | None = None


class Counts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None


class Chunk(BaseModel):
    """A piece of a streamed answer, or a whole one."""

    choices: list[Choice] | None = None
    model: str | None = None
    usage: Counts | None = None
    error: Any = None


class Listed(BaseModel):
    id: str = Field(max_length=200)


class Listing(BaseModel):
    data: list[Listed] | None


class Wire:
    def __init__(self, name: str, url: str, key: str | None) -> None:
        self._name, self._url, self._key = name, url, key

    async def models(self) -> list[str]:
        async with self._request("GET", "/models", read_seconds=CONNECT_SECONDS) as response:
            return [each.id for each in Listing.model_validate_json(await _body(response)).data or []]

    async def answer(self, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        """With no time limit: a local model may take minutes to load, and missions watch for silence."""
        async with self._request("POST", "/chat/completions", request) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                whole = self._chunk(await _body(response))
                yield whole
                finished = bool(whole.choices)
            else:
                finished = False
                async for event in httpx2.EventSource(response):
                    if event.data.strip() == "[DONE]":
                        return
                    if event.data:
                        chunk = self._chunk(event.data)
                        finished |= any(each.finish_reason for each in chunk.choices or [])
                        yield chunk
        if not finished:
            raise self._failed("ended its answer before it was complete. Send a message to go on.")

    def _chunk(self, text: str | bytes) -> Chunk:
        # Unlike pydantic's parser, this one takes half of a character that is split over two chunks.
        chunk = Chunk.model_validate(json.loads(text))
        if chunk.error:
            code = chunk.error.get("code") if isinstance(chunk.error, dict) else None
            raise self._refusal(code, _message(chunk.error))
        return chunk

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, body: object = None, read_seconds: float | None = None
    ) -> AsyncIterator[httpx2.Response]:
        if self._key and not (self._key.isascii() and self._key.isprintable()):
            raise not_signed_in(self._name, "Its key has characters that a header cannot. Store it again.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # Making a client reads the system's certificates. It follows no redirect, so the key stays here.
        client = await asyncio.to_thread(
            httpx2.AsyncClient,
            timeout=httpx2.Timeout(CONNECT_SECONDS, read=read_seconds),
            trust_env=not is_local(self._url),
        )
        try:
            async with (
                client,
                client.stream(method, self._url + path, json=body, headers=headers) as response,
            ):
                if not response.is_success:
                    said = _error_text(await _body(response))
                    raise self._refusal(
                        response.status_code, f"HTTP {response.status_code} for {path}: {said}"
                    )
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            why = str(error) or type(error).__name__
            raise self._failed(f"cannot be reached at {self._url} ({why}). Check that it runs.") from None
        except (ValidationError, ValueError, RecursionError):
            raise self._failed(f"does not answer as an OpenAI-compatible API at {self._url}.") from None

    def _refusal(self, status: object, said: str) -> Interrupted:
        if status in (401, 403):
            return not_signed_in(self._name, SIGN_IN_FIX, said)
        if status in (402, 429):
            return usage_limit(self._name, said)
        return self._failed(f"gave no answer: {quoted(said)}")

    def _failed(self, what: str) -> Interrupted:
        return Interrupted("model_error", f"{self._name} {what}")


async def _body(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > BODY_BYTES:
            raise Interrupted("model_error", f"The endpoint's answer is over {BODY_BYTES / 1e6:g} MB.")
    return bytes(body)


def _error_text(body: bytes) -> str:
    try:
        return _message(json.loads(body))
    except ValueError:
        return body.decode(errors="replace")


def _message(error: Any) -> str:
    if isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        return _message(inner)
    return str(error)
