"""Skills in an agent's catalogue, under fresh IDs."""

import uuid
from contextlib import contextmanager


@contextmanager
def catalogue(lab, agent, **descriptions):
    """Yields the skills in the order given, and deletes them afterwards. With no agent, none is attached."""
    tag = uuid.uuid4().hex[:6]
    skills = [lab.skills.create(f"{name}-{tag}", description=text) for name, text in descriptions.items()]
    try:
        for skill in skills if agent else ():
            lab.skills.attach(skill.id, scope="agent", target=agent)
        yield skills
    finally:
        for skill in skills:
            lab.skills.delete(skill.id)


def counts(lab, agent):
    """Reads, missions that read and missions offered, by skill. `skill.stats` and SQL must agree."""
    columns = ["skill", "measured", "reads", "missions_read", "missions_offered"]
    stats = [[getattr(each, name) for name in columns] for each in lab.skills.stats(agent=agent)]
    query = f"select {', '.join(columns)} from skill_stats where agent = ? order by skill"
    assert lab.history.query(query, [agent]).rows == stats
    return {skill: tuple(figures) if measured else None for skill, measured, *figures in stats}
