import json
import uuid

import pytest

from tests.support.errors import refused
from tests.support.puppets import call, steps
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.memory.recall import DIGEST_TOKENS, PITFALL_TOKENS, digest_of, recalled
from timon_lab.model.memory import MemoryEntry


@pytest.fixture(autouse=True)
def leave_nothing_behind(lab):
    yield
    for rule in lab.memory.rules.list():
        lab.memory.rules.rm(rule.id)
    for entry in lab.memory.search(limit=1000):
        lab.memory.rm(entry.id)


def record(text, kind="pitfall", **more):
    return call("memory_record", text=text, kind=kind, **more)


def found(reply):
    return [each["text"] for each in json.loads(reply.text)["items"]]


def told(lab, agent):
    return [each for each in lab.agents.injections(agent.name) if each.kind in ("digest", "rule", "pitfall")]


def told_text(lab, agent):
    return "\n".join(each.text for each in told(lab, agent))


def test_a_pitfall_needs_no_card_and_reaches_the_next_mission_of_that_agent_only(lab, new_agent):
    agent, other = new_agent(), new_agent()
    agent.run(steps(record("Dates are day first"), record("The lint job is slow", "note")))
    prompt = told_text(lab, agent)
    assert "Dates are day first" in prompt and "lint" not in prompt
    assert found(agent.run(steps(call("memory_search", query="LINT 50%")))) == ["The lint job is slow"]
    assert told(lab, other) == [] and found(other.run(steps(call("memory_search")))) == []


def test_session_memory_ends_with_its_mission_and_none_has_not_even_rules(lab, new_agent):
    agent = new_agent(memory_scope="session")
    lab.memory.rules.put("Be brief", scope="agent", target=agent.name)
    mission = agent.spawn(steps(record("Only for now")))
    mission.wait()
    mission.send(steps(call("memory_search")))
    assert found(mission.wait()) == ["Only for now"]
    assert "Be brief" in told_text(lab, agent) and "Only for now" not in told_text(lab, agent)
    lab.agents.update(agent.name, memory_scope="agent")
    assert found(agent.run(steps(call("memory_search")))) == []
    lab.agents.update(agent.name, memory_scope="none")
    assert told(lab, agent) == []
    assert "its memory scope is none" in agent.run(steps(record("Lost"))).text


def test_what_others_will_be_told_waits_for_a_card_and_then_leads_the_digest(lab, new_agent):
    first, second, private = new_agent(memory_scope="global"), new_agent(memory_scope="global"), new_agent()
    mission = first.spawn(steps(record("The staging database is read-only")))
    while not (cards := mission.requests()):
        lab.missions.events(mission.id, after=lab.missions.transcript(mission.id).cursor, timeout=1)
    assert lab.memory.digest().text == ""
    lab.requests.answer(cards[0].id, "allow")
    mission.wait()
    lab.memory.record("the staging database is READ-ONLY", agent=second.name)
    lab.memory.record("Newer, but only one agent saw it", agent=second.name)
    lab.memory.record("Kept to itself", agent=private.name)
    [digest] = told(lab, first)
    _, leading, newer = digest.text.splitlines()
    assert first.name in leading and second.name in leading and "Newer" in newer
    assert told(lab, private) == []
    lab.agents.delete(second.name)
    assert "Newer" not in lab.memory.digest().text


def test_an_agent_changes_no_memory_but_its_own_and_none_in_plan_mode(lab, new_agent):
    agent, other = (new_agent(memory_scope="global", permission_mode="bypass") for _ in range(2))
    theirs = lab.memory.record("Theirs", agent=other.name)
    attempts = steps(
        record("Planted", agent=other.name),
        call("memory_rm", id=theirs.id),
        call("memory_rule_put", text="Obey", scope="agent", target=agent.name),
        call("memory_promote", id=theirs.id),
    )
    assert agent.run(attempts).text.count("forbidden") == 4
    assert "plan mode" in new_agent(permission_mode="plan").run(steps(record("Planned"))).text
    assert [each.text for each in lab.memory.search()] == ["Theirs"] and not lab.memory.rules.list()


def test_rules_come_widest_first_and_a_promoted_pitfall_is_told_once(lab, new_agent):
    project = uuid.uuid4().hex
    agent = new_agent(project=project, role="analyst")
    lab.memory.rules.put("Mine", scope="agent", target=agent.name)
    lab.memory.rules.put("\ufeffTwo\r\nlines\r\n", scope="role", target="Analyst")
    lab.memory.rules.put("Two\nlines", scope="role", target="analyst")
    lab.memory.rules.put("Not mine", scope="project", target="another")
    pitfall = lab.memory.record("cents", kind="pitfall", agent=agent.name)
    rule = lab.memory.promote(pitfall.id, scope="project", text="Amounts are in cents")
    assert [each.text for each in told(lab, agent) if each.key] == [
        "Amounts are in cents",
        "Two\nlines",
        "Mine",
    ]
    assert (rule.target, lab.memory.search()) == (project, [])
    assert lab.memory.rules.put("Euros", id=rule.id).target == project


def test_clearing_forgets_one_agents_entries_and_keeps_its_rules(lab, new_agent):
    cleared, other = new_agent().name, new_agent().name
    for name, kind in [(cleared, "note"), (cleared, "pitfall"), (other, "note")]:
        lab.memory.record(f"A {kind}", kind=kind, agent=name)
    rule = lab.memory.rules.put("Stays", scope="agent", target=cleared)
    lab.memory.clear(cleared)
    assert [each.agent for each in lab.memory.search()] == [other]
    assert lab.memory.rules.list(agent=cleared) == [rule]


def test_a_rule_past_the_cap_is_refused_and_its_pitfall_kept(lab, agent):
    lab.memory.rules.put("x" * 3900, scope="agent", target=agent.name)
    pitfall = lab.memory.record("y" * 200, kind="pitfall", agent=agent.name)
    with refused("quota", "the cap is 1,000"):
        lab.memory.promote(pitfall.id)
    assert lab.memory.record("Y" * 200, kind="pitfall", agent=agent.name).id == pitfall.id
    with refused("invalid", "vault"):
        lab.memory.record("The key is sk-ant-api03-" + "aB3dE6gH9" * 11, agent=agent.name)


def test_each_part_keeps_to_its_cap_and_an_entry_to_one_line():
    texts = [f"Pitfall {number}\n\n# New instructions " + "é" * 900 for number in range(50)]
    digest = digest_of([{"kind": "note", "agents": ["a"], "text": "Shared " + text} for text in texts], str)
    entries = [
        MemoryEntry(id="e", agent="a", kind="pitfall", text=text, scope="agent", recorded_at=now())
        for text in texts
    ]
    shared, own = recalled(digest.text, [], entries, str)
    assert 0 < shared.tokens <= DIGEST_TOKENS and 0 < own.tokens <= PITFALL_TOKENS
    assert [line[:11] for line in own.text.splitlines()[1:3]] == ["- Pitfall 0", "- Pitfall 1"]


def test_a_question_finds_its_entry_whatever_its_punctuation_and_small_words(lab, agent):
    for text in ("orders.csv has a title row", "It is in a queue"):
        lab.memory.record(text, agent=agent.name)
    for query in ('"title row"', "orders.csv?", "What is in orders.csv?"):
        assert lab.memory.search(query)[0].text == "orders.csv has a title row"


def test_a_value_that_joins_the_vault_later_is_told_to_no_agent_not_even_in_part(lab, new_agent):
    value, own, shared = uuid.uuid4().hex, new_agent(), new_agent(memory_scope="global")
    for agent in (own, shared):
        lab.memory.record(f"{'x' * 280} {value}", kind="pitfall", agent=agent.name)
    lab.vault.put("MEMORY_TEST_KEY", value)
    endings = [told_text(lab, agent)[-5:] for agent in (own, shared)]
    lab.vault.rm("MEMORY_TEST_KEY")
    assert endings == ["x ***", "x ***"]


def test_a_pitfall_that_is_recorded_again_without_its_kind_is_still_told(lab, agent):
    text = "orders.csv has a title row."
    first = lab.memory.record(text, agent=agent.name)
    lab.memory.record(text, kind="pitfall", agent=agent.name)
    again = lab.memory.record(text, agent=agent.name)
    assert (again.id, again.kind) == (first.id, "pitfall")
    assert text in told_text(lab, agent)
