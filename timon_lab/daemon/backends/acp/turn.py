"""One turn: passes an agent's updates and permission requests to the host."""

from timon_lab.model.tools import ToolCall, ToolStatus

from ..config_files import Json
from ..contract import Host, Launch
from ..tool_calls import as_title, mcp_parts, plan_steps, text_of
from .calls import AcpCall, objects
from .meter import Meter
from .profile import Profile

NO_ANSWER: Json = {"outcome": {"outcome": "cancelled"}}


class Turn:
    def __init__(self, profile: Profile, launch: Launch, host: Host, meter: Meter) -> None:
        self._profile = profile
        self._launch = launch
        self._host = host
        self._meter = meter
        self._calls: dict[str, AcpCall] = {}
        self._allowed: dict[str, object] = {}
        self._last_notice = ""
        self._failed = False
        self.cancelled = False
        self.denied_a_call = False
        self.error: str | None = None
        """An error that the CLI sent as text, unless the model spoke again after it."""

    @property
    def runs_a_command(self) -> bool:
        begun = (call for call in self._calls.values() if not call.asked or call.id in self._allowed)
        return any(call.command and call.status == "running" for call in map(self._normalised, begun))

    def update(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}} if text:
                self._say(text, update)
            case {"sessionUpdate": "agent_message_chunk", "content": {"type": str(kind)} as sent} if (
                kind != "text"
            ):
                named = text_of(sent.get("uri")) or text_of(sent.get("mimeType")) or kind
                self._host.notice(f"The agent sent something that Timon does not show: {as_title(named)}")
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}} if text:
                self._host.thought(text)
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str()}:
                self._call_changed(update)
            case {"sessionUpdate": "plan", "entries": list(entries)}:
                self._host.plan(plan_steps(entries))
            case {"sessionUpdate": "usage_update", "used": int(used)}:
                size = update.get("size")
                self._host.context(used, size if isinstance(size, int) and size else None)
                self._meter.observe(update)
            case _ if self._profile.reports_failure(update):
                self._failed = True
                self.error = self._last_notice or "It gave no reason."

    async def permission(self, request: Json) -> Json:
        call = self._merged(request["toolCall"])
        call.asked = True
        asked = self._normalised(call)
        self._host.tool(asked)
        allowed = not self.cancelled and await self._decide(asked)
        if self.cancelled:
            return NO_ANSWER
        # "Always" means something different in each CLI, so Timon remembers wider answers itself.
        wanted = "allow_once" if allowed else "reject_once"
        option = next((each for each in objects(request.get("options")) if each.get("kind") == wanted), None)
        if allowed and option is None:
            self._host.notice(
                f"{self._profile.title} offered no way to allow this only once, so it was refused."
            )
        if not allowed or option is None:
            call.status = "denied"
            self.denied_a_call = True
            self._host.tool(self._normalised(call))
        return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}} if option else NO_ANSWER

    async def _decide(self, call: ToolCall) -> bool:
        # A CLI may ask twice about one call: for the folder that it reaches, and then for the command.
        reach = call.model_dump(exclude={"title", "output", "status"})
        if self._is_timons(call) or (call.command and self._allowed.get(call.id) == reach):
            return True
        decision = await self._host.permit(call)
        if decision.allowed:
            self._allowed[call.id] = reach
        return decision.allowed

    def _call_changed(self, update: Json) -> None:
        call = self._merged(update)
        entries = self._profile.plan(call)
        if entries:
            self._host.plan(plan_steps(entries))
        # Reporting all of a command's output again for each line of it would take quadratic time.
        elif entries is None and update.keys() - {"sessionUpdate", "toolCallId", "_meta"}:
            self._host.tool(self._normalised(call))
        else:
            self._host.progress()

    def _say(self, text: str, update: Json) -> None:
        match self._profile.voice(text, update):
            case "model":
                self._not_fatal()
                self._host.text(text)
            case "notice" if self._failed:
                self.error = text.strip()
            case "notice":
                self._last_notice = text.strip()
                self._host.notice(self._last_notice)
            case "error":
                self._not_fatal()
                self.error = text.strip()

    def _not_fatal(self) -> None:
        if self.error is not None:
            self._host.notice(self.error)
            self.error = None

    def _merged(self, update: Json) -> AcpCall:
        call_id = text_of(update.get("toolCallId")) or f"unnamed-{len(self._calls)}"
        call = self._calls.setdefault(call_id, AcpCall(call_id))
        call.merge(update)
        return call

    def _normalised(self, call: AcpCall) -> ToolCall:
        known = self._profile.tool_call(call, self._launch)
        known.status = self._status(call)
        known.output = known.output or call.output
        return known

    def _status(self, call: AcpCall) -> ToolStatus:
        if call.status == "failed" or (call.status == "completed" and self._profile.failed(call)):
            return "cancelled" if self.cancelled else "failed"
        return call.status

    def _is_timons(self, call: ToolCall) -> bool:
        parts = mcp_parts(call.tool) if call.kind == "mcp" else None
        return parts is not None and any(server.name == parts[0] for server in self._launch.tool_servers)
