import json

from tests.support.puppets import call, shell, steps, turn


def test_an_agent_is_listed_once_by_its_most_urgent_mission_until_minutes_after_the_last(
    lab, agent, new_agent
):
    def doing(**window):
        found = [each for each in lab.agents.working(**window) if each.agent == agent.name]
        return [(each.state, each.at_work, each.mission_id) for each in found]

    assert doing() == []
    asking = agent.spawn(steps(shell("make")))
    asking.requests(timeout=50)
    busy = agent.spawn(steps({"hold": "cancel"}))
    assert doing(minutes=0) == [("waiting", 2, asking.id)]

    other = new_agent()
    seen = json.loads(other.run(steps(call("agent_working"))).text)["items"]
    missions = {each["agent"]: (each["state"], bool(each["mission_id"] or each["title"])) for each in seen}
    assert (missions[agent.name], missions[other.name]) == (("waiting", False), ("working", True))

    asking.stop()
    assert doing() == [("working", 1, busy.id)]
    busy.stop()
    assert doing() == [("stopped", 0, busy.id)]
    turn(asking, {"say": "Done."})
    lab.missions.close(busy.id)
    assert doing() == [("done", 0, asking.id)]
    assert doing(minutes=0) == []
