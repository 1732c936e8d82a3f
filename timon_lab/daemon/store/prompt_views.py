"""The public views of what agents were told, and of what they read."""

from .view_parts import Column, View, with_agent

_AGENT = (
    Column("agent", "a.name", "The agent's name"),
    Column("agent_id", "a.id", "Tells apart agents that had the same name"),
)
_ORDINARY = "m.origin <> 'evaluation'"
_SINCE = "now() - INTERVAL 30 DAY"

# A catalogue skill has a value in `measured`, also where it was pasted for lack of a way to read it.
_STATS = f"""(
    SELECT m.agent_id, i.key AS skill, count(*) AS offered, count(*) FILTER (i.measured) AS watched,
        coalesce(sum(r.reads) FILTER (i.measured), 0)::BIGINT AS reads,
        count(r.reads) FILTER (i.measured) AS missions_read,
        max(r.last_read_at) FILTER (i.measured) AS last_read_at
    FROM store.injections i
    JOIN store.missions m ON m.id = i.mission_id
    LEFT JOIN (
        SELECT mission_id, skill, count(*) AS reads, max(read_at) AS last_read_at
        FROM store.skill_reads WHERE read_at >= {_SINCE} GROUP BY ALL
    ) r ON r.mission_id = i.mission_id AND r.skill = i.key
    WHERE i.kind = 'skill' AND i.measured IS NOT NULL AND {_ORDINARY} AND m.id IN (
        SELECT mission_id FROM store.turns
        WHERE started_at IS NOT NULL AND coalesce(ended_at, now()) >= {_SINCE}
    )
    GROUP BY m.agent_id, i.key
) s JOIN store.agents a ON a.id = s.agent_id"""

PROMPT_VIEWS: tuple[View, ...] = (
    View(
        "injections",
        "One row per item of a mission's prompt",
        with_agent("store.injections", "i")
        + " JOIN store.texts t ON t.hash = i.hash WHERE i.position IS NOT NULL",
        (
            Column("mission_id", "i.mission_id", "The mission"),
            *_AGENT,
            Column("number", "i.position", "Its place in the prompt, from 1"),
            Column("name", "i.name", "As Agent injections lists it"),
            Column(
                "kind",
                "i.kind",
                "preamble, backend, large_reads, instructions, doc, role, skill, digest, rule, pitfall "
                "or tasks",
            ),
            Column("skill", "CASE i.kind WHEN 'skill' THEN i.key END", "The skill's ID, if it is one"),
            Column("mode", "i.mode", "catalogue or import, for a skill"),
            Column(
                "scope",
                "i.scope",
                "What brought the skill: all, project, role, agent, stage, mission or system",
            ),
            Column("measured", "i.measured", "Whether reads can be seen; NULL unless a catalogue skill"),
            Column("source", "i.source", "The file that it came from, or else where to change it"),
            Column("text", "t.text", "What the prompt held for it, with *** for a vault value"),
            Column("hash", "i.hash", "The SHA-256 of text"),
            Column("tokens", "i.tokens", "An estimate, made offline"),
            Column("read_tokens", "i.read_tokens", "What reading a catalogue skill adds; an estimate"),
            Column("origin", "m.origin", "The mission's; evaluation marks a skill's trial runs"),
            Column("started_at", "m.started_at", "When the mission started"),
        ),
    ),
    View(
        "skill_reads",
        "One row per time that an agent was seen to read a skill, outside evaluations",
        with_agent("store.skill_reads", "r") + f" WHERE {_ORDINARY}",
        (
            Column("mission_id", "r.mission_id", "The mission"),
            *_AGENT,
            Column("turn", "r.turn", "The turn, from 1"),
            Column("skill", "r.skill", "The skill's ID"),
            Column("file", "r.file", "SKILL.md, or another file of the skill"),
            Column(
                "via", "r.via", "skill_get, path (a file tool or a command) or native (the CLI's own tool)"
            ),
            Column("read_at", "r.read_at", "When it was read"),
        ),
    ),
    View(
        "skill_stats",
        "One row per agent and catalogue skill offered in the last 30 days, outside evaluations",
        _STATS,
        (
            *_AGENT,
            Column("skill", "s.skill", "The skill's ID"),
            Column("reads", "CASE WHEN s.watched > 0 THEN s.reads END", "A minimum; NULL if not measured"),
            Column(
                "missions_read",
                "CASE WHEN s.watched > 0 THEN s.missions_read END",
                "Missions that read it at least once; NULL if not measured",
            ),
            Column(
                "missions_offered",
                "CASE WHEN s.watched > 0 THEN s.watched ELSE s.offered END",
                "Missions that ran with it; if any of them was measured, only those",
            ),
            Column(
                "measured", "s.watched > 0", "False if all its missions ran on backends without skill_get"
            ),
            Column("missions_unmeasured", "s.offered - s.watched", "Missions in which no read could be seen"),
            Column("last_read_at", "s.last_read_at", "NULL if it was not seen read"),
        ),
    ),
)
