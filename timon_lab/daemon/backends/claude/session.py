"""One conversation with Claude Code. Importing this loads the SDK, which is slow."""

import asyncio
import base64
import logging
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

import claude_agent_sdk as sdk

from timon_lab.daemon.core.background import in_background
from timon_lab.model.missions import Usage

from ..config_files import Json
from ..contract import ConversationLost, Host, Image, Interrupted, Launch
from ..failures import SHOWN_CHARACTERS, crashed
from ..usage import since
from .facts import TITLE
from .options import ASKED_TOOLS, options_for
from .own_servers import is_switched_off
from .turn import Turn

CLOSE_SECONDS = 3
log = logging.getLogger(__name__)


def _user_message(text: str, images: tuple[Image, ...]) -> Json:
    content: list[Json] = []
    for image in images:
        data = base64.b64encode(image.path.read_bytes()).decode()
        content.append(
            {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": data}}
        )
    content.append({"type": "text", "text": text})
    return {"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": None}


def _totals(models: Mapping[str, Any], cost: float | None) -> Usage:
    def total(*names: str) -> int:
        return sum(usage[name] for usage in models.values() for name in names)

    return Usage(
        input_tokens=total("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
        cached_tokens=total("cacheReadInputTokens"),
        output_tokens=total("outputTokens"),
        cost_usd=cost,
    )


async def _just(message: Json) -> AsyncIterator[Json]:
    yield message


def _ends_a_step(message: sdk.Message) -> bool:
    """A model call is over, or a tool has answered, be it a subagent's."""
    ended = isinstance(message, sdk.StreamEvent) and message.event.get("type") == "message_stop"
    return ended or isinstance(message, sdk.UserMessage)


class ClaudeSession:
    delivers_denial_notes = True
    left_a_command = False

    def __init__(self, launch: Launch, host: Host | None) -> None:
        """Without a host, it can be asked about itself but not prompted."""
        self.id = launch.resume or str(uuid.uuid4())
        self.about: Json = {}
        self._launch = launch
        self._host = host
        self._stderr = ""
        self._turn: Turn | None = None
        self._results: asyncio.Queue[sdk.ResultMessage | Interrupted] = asyncio.Queue()
        self._totals = Usage()
        self._client: sdk.ClaudeSDKClient
        self._reader: asyncio.Task[None]

    @property
    def alive(self) -> bool:
        return not self._reader.done()

    @property
    def sign_in(self) -> str | None:
        account = self.about.get("account", {})
        sources = [
            account.get(key) for key in ("subscriptionType", "apiKeySource", "tokenSource", "apiProvider")
        ]
        source = next((each for each in sources if each not in (None, "none", "firstParty")), None)
        return source and f"It has credentials ({source}). Only a model call can show that they are valid."

    async def start(self) -> None:
        options = await asyncio.to_thread(options_for, self._launch, self.id)
        options.can_use_tool, options.stderr = self._permit, self._keep_stderr
        self._client = sdk.ClaudeSDKClient(options)
        try:
            async with AsyncExitStack() as on_failure:
                await on_failure.enter_async_context(self._client)
                self.about = await self._client.get_server_info() or {}
                await self._require_asking()
                if self._launch.resume:
                    self._totals = await self._running_totals()
                on_failure.pop_all()
        except Interrupted:
            raise
        except Exception as error:  # The SDK raises plain `Exception` too.
            if "No conversation found" in f"{error} {self._stderr}":
                raise ConversationLost(str(error)) from error
            raise crashed(f"{TITLE} could not start: {error}", self._stderr) from error
        self._reader = asyncio.create_task(self._read())

    async def prompt(self, text: str, images: tuple[Image, ...]) -> None:
        assert self._host is not None
        turn = self._turn = Turn(self._host, self._launch)
        try:
            message = await asyncio.to_thread(_user_message, text, images)
            if turn.cancelled:
                return
            # If the process has gone, the reader says why.
            with suppress(sdk.ClaudeSDKError):
                await self._client.query(_just(message))
            result = await self._results.get()
        finally:
            self._turn = None
        if isinstance(result, Interrupted):
            self._results.put_nowait(result)
            raise result
        if result.session_id != self.id:
            # As after `/clear`.
            self.id = result.session_id
            self._host.notice(f"{TITLE} began a new conversation, and no longer knows the messages above.")
        self._account(result, turn, self._host)
        if failure := turn.failure(result):
            raise failure

    async def cancel(self) -> None:
        if self._turn is not None:
            self._turn.cancelled = True
            with suppress(Exception):
                await asyncio.wait_for(self._client.interrupt(), CLOSE_SECONDS)

    async def close(self) -> None:
        self._reader.cancel()
        with suppress(Exception):
            async with asyncio.timeout(CLOSE_SECONDS):
                await self._client.disconnect()

    async def _read(self) -> None:
        how = "it exited"
        try:
            async for message in self._client.receive_messages():
                if self._turn is None:
                    continue
                if isinstance(message, sdk.ResultMessage):
                    self._results.put_nowait(message)
                else:
                    await self._turn.hear(message)
                    if self._turn and _ends_a_step(message):
                        in_background(self._report_cost(self._turn))
        except Exception as error:
            log.debug("Claude Code's output ended", exc_info=True)
            how = str(error).partition("\n")[0]
        finally:
            self._results.put_nowait(crashed(f"{TITLE} has gone: {how}.", self._stderr))

    async def _report_cost(self, turn: Turn) -> None:
        """The CLI tells the cost only at the end of a turn, which is too late for a budget."""
        with suppress(Exception):
            spent = since(self._totals, await self._running_totals())
            if turn is self._turn:
                turn.hear_totals(spent)

    async def _require_asking(self) -> None:
        """The CLI silently drops a settings file with one bad value, and ours holds some of the user's."""
        settings = (await self._control("get_settings"))["effective"]
        if not set(ASKED_TOOLS) <= set(settings.get("permissions", {}).get("ask", [])):
            raise Interrupted(
                "crashed",
                f"{TITLE} did not accept the settings that make it ask, which include the provider settings "
                "in your own settings.json. Run `claude doctor` to find the value that is wrong.",
            )

    async def _running_totals(self) -> Usage:
        """After a clean exit the CLI goes on counting from where it was; after a kill it does not."""
        session = (await self._control("get_usage"))["session"]
        return _totals(session["model_usage"], session["total_cost_usd"])

    async def _control(self, request: str) -> Json:
        # The SDK, whose version is pinned, has no public method for these requests.
        assert self._client._query is not None
        return dict(await self._client._query._send_control_request({"subtype": request}))

    def _account(self, result: sdk.ResultMessage, turn: Turn, host: Host) -> None:
        models = result.model_usage or {}
        before, self._totals = self._totals, _totals(models, result.total_cost_usd)
        host.usage(since(before, self._totals), turn.model)
        if turn.context_used:
            sizes = [
                each.get("contextWindow")
                for name, each in models.items()
                if name.startswith(turn.model or "")
            ]
            host.context(turn.context_used, sizes[0] if sizes else None)

    async def _permit(
        self, tool: str, given: Json, context: sdk.ToolPermissionContext
    ) -> sdk.PermissionResult:
        if tool.startswith("mcp__") and await asyncio.to_thread(is_switched_off, self._launch, tool):
            return sdk.PermissionResultDeny(message="This server is not switched on for this agent.")
        if self._turn is None:
            return sdk.PermissionResultDeny(message="The turn has ended.")
        decision = await self._turn.permit(context.tool_use_id or uuid.uuid4().hex, tool, given)
        if decision.allowed:
            return sdk.PermissionResultAllow()
        return sdk.PermissionResultDeny(message=f"Permission was denied. {decision.note or ''}".strip())

    def _keep_stderr(self, line: str) -> None:
        self._stderr = f"{self._stderr}\n{line}"[-SHOWN_CHARACTERS:]
