"""Plans that an orchestrator proposes."""

from tests.support.puppets import steps


def todo(key, *after, **more):
    return {"key": key, "title": key.upper(), "type": "todo", "after": after, **more}


def proposed(agent, *each):
    mission = agent.spawn(steps(*each))
    [card] = mission.requests(timeout=60)
    return mission, card
