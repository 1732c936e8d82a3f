"""One conversation with an ACP agent. Importing this loads the ACP library, which is slow."""

import asyncio
import base64
import json
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from acp.connection import Connection
from acp.exceptions import RequestError

from timon_lab.daemon.core.background import in_background
from timon_lab.home import write_atomically
from timon_lab.model.backends import Model

from ..config_files import Json, read_settings
from ..contract import ConversationLost, Host, Image, Interrupted, Launch
from ..failures import NOT_SIGNED_IN, crashed, model_failure, not_signed_in
from .calls import object_at
from .choices import Choice, choices_in, thinking_of
from .process import AgentProcess
from .profile import Profile
from .turn import NO_ANSWER, Turn

PROTOCOL_VERSION = 1
AUTHENTICATION_REQUIRED = -32000
CLIENT = {"name": "timon-lab", "version": version("timon-lab")}


def _said(error: RequestError) -> str:
    detail = error.data if isinstance(error.data, str) else json.dumps(error.data)
    return f"{error} {detail}" if error.data else str(error)


class AcpSession:
    delivers_denial_notes = False

    def __init__(self, profile: Profile, launch: Launch, host: Host | None) -> None:
        self.id = ""
        self.version: str | None = None
        self.left_a_command = False
        self.process = AgentProcess(self._notified)
        self._profile = profile
        self._launch = launch
        self._host = host
        self._meter = profile.meter(launch)
        self._connection: Connection
        self._abilities: Json = {}
        self._choices: dict[str, Choice] = {}
        self._introduced = launch.state_folder / "introduced.json"
        self._turn: Turn | None = None
        self._metering: asyncio.Future[None] | None = None

    @classmethod
    async def spawn(
        cls,
        profile: Profile,
        launch: Launch,
        host: Host | None,
        command: list[str],
        environment: dict[str, str],
    ) -> "AcpSession":
        """Without a host, it can be asked about itself but not prompted."""
        session = cls(profile, launch, host)
        await session.process.start(command, launch.starts_in, environment)
        session._connection = Connection(session._asked, session.process)
        return session

    @property
    def alive(self) -> bool:
        return self.process.alive

    async def initialize(self) -> None:
        extensions = {"_meta": self._profile.client_meta} if self._profile.client_meta else {}
        hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": extensions, "clientInfo": CLIENT}
        answer = await self._start_up("initialize", hello)
        if answer.get("protocolVersion") != PROTOCOL_VERSION:
            raise crashed(f"{self._profile.title} does not speak version 1 of ACP.", self.process.stderr)
        self._abilities = object_at(answer, "agentCapabilities")
        self.version = object_at(answer, "agentInfo").get("version")

    async def begin(self) -> None:
        launch = self._launch
        request: Json = {"cwd": str(launch.cwd), "mcpServers": self._servers()}
        if launch.system_prompt and not self._profile.configures_prompt and self._offers("systemPrompt"):
            request["systemPrompt"] = {
                "mode": "append",
                "content": [{"type": "text", "text": launch.system_prompt}],
            }
        if launch.resume is None:
            self._introduced.unlink(missing_ok=True)
            answer = await self._start_up("session/new", request)
        else:
            answer = await self._resume({**request, "sessionId": launch.resume})
        self.id = launch.resume or str(answer.get("sessionId"))
        self._choices = choices_in(answer)
        if self._profile.signed_out_without_models and not self._titles("model"):
            raise not_signed_in(self._profile.title, self._profile.sign_in_fix)
        modes = self._titles("mode")
        if asking := next((mode for mode in self._profile.asking_modes if mode in modes), None):
            await self._choose("mode", asking)
        if not self._profile.configures_model:
            await self._choose_model()

    async def models(self) -> list[Model]:
        if "model" not in self._choices:
            return []
        offered, models = self._choices["model"], []
        for value, title in offered.titles.items():
            # An agent shows the thinking levels of its current model only.
            if offered.config_id:
                await self._choose("model", value)
            thinking = thinking_of(self._choices.get("thought_level"))
            models.append(Model(id=value, title=title, default=value == offered.current, thinking=thinking))
        return models

    async def prompt(self, text: str, images: tuple[Image, ...]) -> None:
        assert self._host is not None
        turn = Turn(self._profile, self._launch, self._host, self._meter)
        self._turn, response = turn, {}
        try:
            await asyncio.to_thread(self._meter.begin, self.id)
            content = await asyncio.to_thread(self._content, text, images)
            if not turn.cancelled:
                response = await self._request("session/prompt", {"sessionId": self.id, "prompt": content})
        except RequestError as error:
            if not turn.cancelled:
                raise self._failure(_said(error), error.code) from error
        finally:
            self._turn = None
            self.left_a_command = turn.cancelled and self._profile.keeps_commands and turn.runs_a_command
            usage = await asyncio.to_thread(self._meter.finish, response)
            model = self._choices["model"].current if "model" in self._choices else None
            self._host.usage(usage, model)
        if not turn.cancelled:
            await self._conclude(response, turn)

    async def cancel(self) -> None:
        if self._turn is not None:
            self._turn.cancelled = True
            with suppress(ConnectionError):
                await self._connection.send_notification("session/cancel", {"sessionId": self.id})

    async def close(self) -> None:
        await self._connection.close()

    def _offers(self, ability: str) -> bool:
        return object_at(self._abilities, "sessionCapabilities").get(ability) is not None

    def _titles(self, category: str) -> dict[str, str]:
        return self._choices[category].titles if category in self._choices else {}

    def _servers(self) -> list[Json]:
        return [
            {
                "type": "http",
                "name": server.name,
                "url": server.url,
                "headers": [{"name": name, "value": value} for name, value in server.headers.items()],
            }
            for server in (() if self._profile.configures_servers else self._launch.tool_servers)
        ]

    async def _resume(self, request: Json) -> Json:
        if not self._offers("resume") and not self._abilities.get("loadSession"):
            raise ConversationLost(f"{self._profile.title} cannot resume a conversation.")
        try:
            # What `session/load` replays is dropped, since no turn is running.
            return await self._request(
                "session/resume" if self._offers("resume") else "session/load", request
            )
        except RequestError as error:
            if error.code == AUTHENTICATION_REQUIRED:
                raise self._failure(_said(error), error.code) from error
            raise ConversationLost(_said(error)) from error

    async def _choose_model(self) -> None:
        name, model, thinking = self._profile.name, self._launch.model, self._launch.thinking
        if model and "model" in self._choices:
            try:
                await self._choose("model", model)
            except Interrupted as failure:
                if not self.alive:
                    raise
                advice = f"`timon backend models {name}` lists those it has."
                raise Interrupted("model_error", f"{name} refused the model {model!r}. {advice}") from failure
        if (
            thinking
            and "thought_level" in self._choices
            and thinking in self._choices["thought_level"].titles
        ):
            await self._choose("thought_level", thinking)
        elif thinking and self._host:
            self._host.notice(f"This model has no thinking level {thinking!r}, so it uses its default.")

    async def _choose(self, category: str, value: str) -> None:
        choice = self._choices[category]
        answer = await self._start_up(choice.method, {"sessionId": self.id, **choice.request(value)})
        self._choices = choices_in(answer) or {**self._choices, category: choice.chosen(value)}

    def _content(self, text: str, images: tuple[Image, ...]) -> list[Json]:
        content: list[Json] = [{"type": "text", "text": text}]
        if self._prompt_goes_first() and self.id not in read_settings(self._introduced):
            content.insert(0, {"type": "text", "text": self._launch.system_prompt + "\n\n"})
        for image in images:
            if object_at(self._abilities, "promptCapabilities").get("image"):
                data = base64.b64encode(image.path.read_bytes()).decode()
                content.append({"type": "image", "mimeType": image.media_type, "data": data})
            else:
                content.append({"type": "resource_link", "name": image.path.name, "uri": image.path.as_uri()})
        return content

    def _prompt_goes_first(self) -> bool:
        delivered = self._profile.configures_prompt or self._offers("systemPrompt")
        return bool(self._launch.system_prompt) and not delivered

    async def _conclude(self, response: Json, turn: Turn) -> None:
        if turn.error:
            raise self._failure(turn.error)
        if self._prompt_goes_first():
            await asyncio.to_thread(write_atomically, self._introduced, json.dumps({self.id: True}))
        match response.get("stopReason"):
            case "max_turn_requests":
                raise Interrupted(
                    "turn_limit", f"{self._profile.title} reached its limit of steps for one turn."
                )
            case "max_tokens":
                raise Interrupted(
                    "model_error", "The answer was cut off at the model's limit. Ask it to go on."
                )
            case "refusal":
                raise Interrupted("model_error", "The model refused to go on. Reword the request.")
            # Some CLIs end the turn this way when a call is denied, which is no failure.
            case "cancelled" if not turn.denied_a_call:
                raise Interrupted(
                    "stopped", f"{self._profile.title} gave up the turn by itself. Send a message to go on."
                )

    def _failure(self, said: str, code: int | None = None) -> Interrupted:
        profile = self._profile
        if code == AUTHENTICATION_REQUIRED:
            return not_signed_in(profile.title, profile.sign_in_fix, said)
        return model_failure(profile.title, profile.sign_in_fix, said)

    async def _start_up(self, method: str, parameters: Json) -> Json:
        try:
            return await self._request(method, parameters)
        except RequestError as error:
            said = _said(error)
            if error.code == AUTHENTICATION_REQUIRED or NOT_SIGNED_IN.search(said):
                raise self._failure(said, AUTHENTICATION_REQUIRED) from error
            raise crashed(f"{self._profile.title} could not start: {said}", self.process.stderr) from error

    async def _request(self, method: str, parameters: Json) -> Json:
        try:
            return object_at(await self._connection.send_request(method, parameters))
        except ConnectionError:
            raise crashed(f"{self._profile.title} {self.process.fate}.", self.process.stderr) from None

    def _notified(self, method: str, parameters: Any) -> None:
        if method == "session/update" and self._turn and parameters["sessionId"] == self.id:
            self._turn.update(update := parameters["update"])
            if update.get("sessionUpdate") in ("tool_call", "usage_update") and not self._metering:
                self._metering = in_background(self._report_usage(self._turn))

    async def _report_usage(self, turn: Turn) -> None:
        """In mid-turn, so that a budget can stop it."""
        try:
            usage = await asyncio.to_thread(self._meter.so_far)
        finally:
            self._metering = None
        if usage is not None and turn is self._turn and self._host is not None:
            self._host.usage(usage)

    async def _asked(self, method: str, parameters: Any, is_notification: bool) -> Json:
        if method != "session/request_permission":
            raise RequestError.method_not_found(method)
        if not object_at(parameters, "toolCall"):
            raise RequestError.invalid_params()
        return await self._turn.permission(parameters) if self._turn else NO_ANSWER
