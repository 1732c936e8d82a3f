"""Writes down each time that an agent reads a skill."""

from contextlib import suppress
from pathlib import Path

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.missions.journal import Journal
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.skills.folders import MAIN
from timon_lab.daemon.store.database import insert
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.reads import Way
from timon_lab.model.tools import ToolCall

from .opening import files_at, opened_paths


class Tally:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._skills = missions, missions.around.skills

    def listen(self) -> None:
        self._skills.on_read.append(self._fetched)
        self._missions.around.on_completed_call.append(self._called)

    def _fetched(self, mission_id: str, skill: str, file: str) -> None:
        self._record(mission_id, {skill: (file, "skill_get")})

    def _called(self, mission_id: str, call: ToolCall) -> None:
        files: dict[str, tuple[str, Way]] = {}
        owner_of = self._skills.owner_of
        for path in (file for named in filter(owner_of, opened_paths(call)) for file in files_at(named)):
            if (owner := owner_of(path)) is None:
                continue
            skill, file = owner
            # A call counts once for each skill, however many of its files it opens.
            if skill not in files or file == MAIN:
                # A driver reports its CLI's skill tool as a read of the mission's copy.
                native = file == MAIN and Path(path).is_relative_to(self._skills.home.missions)
                files[skill] = file, "native" if native else "path"
        self._record(mission_id, files)

    def _record(self, mission_id: str, files: dict[str, tuple[str, Way]]) -> None:
        if not files or (conversation := self._missions.live.get(mission_id)) is None:
            return
        turn = conversation.running.number if conversation.running else conversation.mission.turn
        read = {"mission_id": mission_id, "turn": turn, "read_at": now()}
        rows = [read | {"skill": skill, "file": file, "via": via} for skill, (file, via) in files.items()]
        # Through the journal, so that a turn's reads are stored by the time that its end is.
        conversation.journal.also(lambda connection: insert(connection, "skill_reads", rows))
        if conversation.mission.origin != "evaluation":
            in_background(self._announce(conversation.journal))

    async def _announce(self, journal: Journal) -> None:
        with suppress(TimonError):
            await journal.commit()
            self._missions.around.events.publish(ChangedEvent(topic="skill_reads"))
