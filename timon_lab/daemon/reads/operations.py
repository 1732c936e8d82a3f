from functools import cache

from timon_lab.daemon.core.arguments import Count
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import sees_everyones
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.reads import SkillRead, SkillStat

from .tally import Tally

CHOSEN = (
    "v.agent_id IN (SELECT id FROM store.agents WHERE deleted_at IS NULL)"
    " AND coalesce(v.agent_id = $1, true) AND coalesce(v.skill = $2, true)"
)


class SkillReadOperations:
    def __init__(self, missions: Missions) -> None:
        self._around = missions.around
        Tally(missions).listen()

    @operation("skill.stats", right="missions:read", callers="all")
    async def stats(
        self, caller: Principal, *, agent: str | None = None, skill: str | None = None
    ) -> list[SkillStat]:
        """Count the last 30 days' reads of each catalogue skill, for each agent that was offered it.

        Reads are a minimum. Where `measured` is false they are unknown, not zero.
        """
        skills, agents = self._around.skills, self._around.agents
        rows = await self._around.store.rows(
            f"FROM main.skill_stats v WHERE {CHOSEN} ORDER BY agent, skill", self._filters(agent, skill)
        )
        entries = await skills.refresh()

        @cache
        def catalogue(agent_id: str) -> set[str]:
            rulings = skills.received(agents.with_id(agent_id))
            return {key for key, (_, mode) in rulings if mode == "catalogue" and key in entries}

        return [SkillStat(**row, in_catalogue=row["skill"] in catalogue(row["agent_id"])) for row in rows]

    @operation("skill.reads", right="missions:read")
    async def reads(
        self, caller: Principal, *, agent: str | None = None, skill: str | None = None, limit: Count = 50
    ) -> list[SkillRead]:
        """List the latest times that agents read a skill, and in which of the missions that you see."""
        sight = sees_everyones(caller), caller.account, "kanban:read" in caller.rights
        rows = await self._around.store.rows(
            "SELECT v.*, m.title FROM main.skill_reads v JOIN store.missions m ON m.id = v.mission_id"
            f" WHERE {CHOSEN} AND ($4 OR m.owner = $5 OR $6 AND m.task_id IS NOT NULL)"
            " ORDER BY read_at DESC LIMIT $3",
            [*self._filters(agent, skill), limit, *sight],
        )
        return [SkillRead(**row) for row in rows]

    def _filters(self, agent: str | None, skill: str | None) -> list[str | None]:
        return [self._around.agents.named(agent).id if agent else None, (skill or "").strip().lower() or None]
