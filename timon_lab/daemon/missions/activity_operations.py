"""Which agents are at work."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.activity import Activity

from .sight import sees
from .supervisor import Missions

# By the turns' ends, since closing an old conversation changes the mission too.
ACTIVITY = """
    WITH recent AS (
        SELECT mission_id, max(started_at) AS began_at, max(ended_at) AS ended_at FROM store.turns
        WHERE state IN ('queued', 'working') OR ended_at >= ?
            OR mission_id IN (SELECT id FROM store.missions WHERE open_requests > 0)
        GROUP BY ALL
    ), judged AS (
        SELECT m.agent_id, m.id AS mission_id, m.title, m.owner, m.task_id,
            greatest(m.started_at, r.began_at) AS began,
            CASE WHEN m.open_requests > 0 THEN 'waiting' WHEN m.state IN ('working', 'queued') THEN m.state
                WHEN m.reason = 'stopped' THEN 'stopped' WHEN m.reason IS NOT NULL THEN 'interrupted'
                ELSE 'done' END AS activity,
            list_position(['waiting', 'working', 'queued'], activity) AS urgency, r.ended_at
        FROM store.missions m JOIN recent r ON r.mission_id = m.id
        WHERE m.origin NOT IN ('reader', 'evaluation')
    )
    SELECT agent_id, mission_id, title, owner, task_id, activity AS state,
        count(urgency) OVER agent AS at_work, max(began) OVER agent AS began_at
    FROM judged WINDOW agent AS (PARTITION BY agent_id)
    QUALIFY 1 = row_number() OVER (
        PARTITION BY agent_id ORDER BY urgency NULLS LAST, if(urgency IS NULL, ended_at, began) DESC
    )
    ORDER BY urgency NULLS LAST, began_at DESC
"""


class ActivityOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around = missions, missions.around

    @operation("agent.working", right="missions:read", callers="all")
    async def working(
        self, caller: Principal, *, minutes: Annotated[float, Field(ge=0, le=100_000)] = 5
    ) -> list[Activity]:
        """List the agents that wait for a person, are working, or finished in the last `minutes`.

        The most urgent come first. You are not told which mission it is, if that is one that you may not see.
        """
        await self._missions.settle(None)
        rows = await self._around.store.rows(ACTIVITY, [now() - timedelta(minutes=minutes)])
        agents, found = {agent.id: agent for agent in self._around.agents.all()}, []
        for row in rows:
            if agent := agents.get(row["agent_id"]):
                is_another = caller.kind == "agent" and caller.agent_id != agent.id
                if is_another or not sees(caller, row["owner"], row["task_id"]):
                    row |= {"mission_id": None, "title": None}
                found.append(Activity(**row, agent=agent.name, project=agent.project))
        return found
