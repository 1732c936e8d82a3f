import asyncio
from contextlib import nullcontext
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label, Ordinal, Seconds
from timon_lab.daemon.core.operations import Brief, operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.events import Event, EventBatch
from timon_lab.model.missions import Mission, MissionState, Origin, TurnResult
from timon_lab.model.reports import MissionFacets, MissionOrder, MissionSummary
from timon_lab.model.requests import Request
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import RequestPart, ToolPart, Transcript

from .delegation import Delegation
from .finding import Selection
from .journal import whole_call_path
from .rows import no_mission, select_mission, select_parts
from .sight import hears, require_sees
from .supervisor import Missions

Phrase = Annotated[str, Field(max_length=1000)]
MissionIds = Annotated[list[str], Field(max_length=1000)]
WAIT_TOOL = Brief(
    "Wait up to 45 s for a mission that you started, and return its answer as `text`. "
    "While `state` is queued or working, call again.",
    ("mission_id",),
)


class ReadOperations:
    """Looking at missions. States come from the database, so nothing is reported before it is committed."""

    def __init__(self, missions: Missions) -> None:
        self._missions = missions
        self._around = missions.around
        self._delegation = Delegation(missions)
        self._read = missions.around.store.read

    @operation("mission.get", right="missions:read", callers="all")
    async def get(self, caller: Principal, mission_id: str) -> Mission:
        """Show a mission's state, tokens and cost. An agent sees only its own and those it started."""
        await self._missions.settle(mission_id)
        mission = await self._read(lambda connection: select_mission(connection, mission_id))
        if caller.agent_id not in (None, mission.agent_id) and not await self._delegation.started(
            caller, mission
        ):
            raise no_mission(mission_id)
        return require_sees(caller, mission)

    @operation("mission.list", right="missions:read", callers="all")
    async def list_all(
        self,
        caller: Principal,
        *,
        agent: str | None = None,
        state: MissionState | None = None,
        project: Label | None = None,
        backend: Label | None = None,
        origin: Origin | None = None,
        exclude_origin: Origin | None = None,
        exclude_origins: list[Origin] | None = None,
        since: Label | None = None,
        until: Label | None = None,
        search: Phrase | None = None,
        ids: MissionIds | None = None,
        own: bool = False,
        order: MissionOrder = "active",
        after: Label | None = None,
        limit: Count = 100,
    ) -> list[Mission]:
        """List missions, the most recently active first. An agent sees only its own and those it started.

        `own` leaves out other accounts' missions, of which you otherwise see those on the board's tasks.
        `search` finds a phrase in titles and messages, in any letter case, or a mission's ID.
        `since` and `until` bound the start: a date, an ISO time, or an age such as `12h` or `7d`.
        For the next page, pass the last ID as `after`. With `order` set to `started`, no mission
        changes its place between pages.
        """
        selection = await Selection.of(
            caller,
            self._around,
            agent=agent,
            state=state,
            project=project,
            backend=backend,
            origin=origin,
            exclude_origin=exclude_origin,
            exclude_origins=exclude_origins,
            since=since,
            until=until,
            search=search,
            ids=ids,
            own=caller.account if own else None,
        )
        return await self._read(lambda connection: selection.page(connection, order, after, limit))

    @operation("mission.summary", right="missions:read", callers="all")
    async def summary(
        self,
        caller: Principal,
        *,
        agent: str | None = None,
        state: MissionState | None = None,
        project: Label | None = None,
        backend: Label | None = None,
        origin: Origin | None = None,
        since: Label | None = None,
        until: Label | None = None,
        search: Phrase | None = None,
    ) -> MissionSummary:
        """Count the missions that pass the filters of `mission.list`, and sum their tokens and cost."""
        what = {"agent": agent, "state": state, "project": project, "backend": backend, "origin": origin}
        selection = await Selection.of(caller, self._around, **what, since=since, until=until, search=search)
        return await self._read(selection.summary)

    @operation("mission.facets", right="missions:read", callers="all")
    async def facets(self, caller: Principal) -> MissionFacets:
        """Show the agents, projects, backends and origins that have missions, deleted ones included."""
        return await self._read((await Selection.of(caller, self._around)).facets)

    @operation("mission.wait", right="missions:read", callers="all", featured=True, brief=WAIT_TOOL)
    async def wait(
        self,
        caller: Principal,
        mission_id: str,
        *,
        turn: Ordinal | None = None,
        timeout: Seconds = 45,
        kernel_id: Label | None = None,
    ) -> TurnResult:
        """Wait until a turn ends (the latest, by default), or the timeout passes, and return it as it is."""
        mission = await self.get(caller, mission_id)
        if mission_id == caller.mission_id:
            raise TimonError(
                "invalid", "That is your own mission. Pass the `id` that mission_spawn returned."
            )
        number = turn or await self._latest_turn(mission)
        live = self._missions.live.get(mission_id)
        with live.awaited_by(kernel_id) if live and kernel_id else nullcontext():
            async with self._delegation.waiting(caller, timeout) as seconds:
                result = await self._missions.wait_for_turn(mission_id, number, seconds)
        return result

    @operation("mission.transcript", right="missions:read", callers="all")
    async def transcript(
        self,
        caller: Principal,
        mission_id: str,
        *,
        turn: Ordinal | None = None,
        before: Ordinal | None = None,
        limit: Count = 200,
    ) -> Transcript:
        """Read the last parts of a mission, or of one turn: messages, thinking, tool calls and cards.

        For earlier ones, pass the first part's `seq` as `before`.
        """
        live, cursor = self._missions.live.get(mission_id), self._around.events.cursor
        streaming = live.journal.streaming() if live else None
        if live:
            await live.journal.commit()
        mission = await self.get(caller, mission_id)
        where = "mission_id = ? AND seq < ?" + (" AND turn = ?" if turn else "")
        values = [mission_id, before or 2**31, *([turn] if turn else [])]
        parts = await self._read(lambda connection: select_parts(connection, where, values, limit + 1))
        parts, more = parts[-limit:], len(parts) > limit
        if streaming and any(part.seq == streaming.seq for part in parts):
            # As it was at the cursor: deltas add to it, and nobody would wait for them after the turn's end.
            parts = [*(part for part in parts if part.seq < streaming.seq), streaming]
        return Transcript(
            mission=mission,
            backend_title=self._backend_title(mission),
            parts=parts,
            more=more,
            cursor=cursor,
        )

    @operation("mission.tool_call", right="missions:read")
    async def tool_call(self, caller: Principal, mission_id: str, seq: Ordinal) -> ToolCall:
        """Read a tool call whole, where the transcript shows it cut."""
        page = await self.transcript(caller, mission_id, before=seq + 1, limit=1)
        match page.parts:
            case [ToolPart(call=shown) | RequestPart(request=Request(call=ToolCall() as shown)) as part] if (
                part.seq == seq
            ):
                path = whole_call_path(self._around.home.mission(mission_id), seq)
                if not path.exists() or (isinstance(part, ToolPart) and not part.cut):
                    return shown
                call = await asyncio.to_thread(lambda: ToolCall.model_validate_json(path.read_bytes()))
                return call.model_copy(update={"status": shown.status})
        raise TimonError("not_found", f"Part {seq} of mission {mission_id} is not a tool call.")

    @operation("mission.events", right=None, callers="all")
    async def events(
        self,
        caller: Principal,
        mission_id: str | None = None,
        *,
        after: int | None = None,
        timeout: Seconds = 45,
    ) -> EventBatch:
        """Wait for what happens after a cursor, in one mission or anywhere.

        You are told only of what you may read. An agent names a mission that it can see.
        """
        if caller.kind == "agent" or mission_id:
            caller.require("missions:read", "Following a mission")
        if caller.kind == "agent":
            await self.get(caller, mission_id or "")
        elif mission_id:
            await self._missions.settle(mission_id)

        def wanted(event: Event) -> bool:
            return mission_id in (None, getattr(event, "mission_id", None)) and hears(caller, event)

        held = self._around.accounts.rights(caller.account)
        async with self._delegation.waiting(caller, timeout) as seconds:
            batch = await self._around.events.read(after, wanted, seconds)
        if self._around.accounts.rights(caller.account) != held:
            # They were chosen by rights that ended during the wait.
            return EventBatch(events=[], cursor=batch.cursor, reset=True)
        return batch

    def _backend_title(self, mission: Mission) -> str:
        try:
            return self._around.backends.get(mission.backend).describe().title
        except TimonError:  # It has been removed.
            return mission.backend

    async def _latest_turn(self, mission: Mission) -> int:
        """A withdrawn message is no turn to wait for."""
        if mission.queued:
            return mission.queued[-1].turn
        latest = "SELECT max(turn) AS turn FROM store.parts WHERE mission_id = ? AND kind = 'user'"
        return int((await self._around.store.rows(latest, [mission.id]))[0]["turn"])
