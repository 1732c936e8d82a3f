from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from timon_lab.daemon.agents.chart import leads_of, objection, orchestrated, orchestrators_of, reports_of

NAMES = ["ann", "bob", "cyd", "dee", "eve", "fay"]
names = st.sampled_from(NAMES)


@st.composite
def charts(draw):
    """Each reports to an earlier one, if to anyone, so there is no cycle."""
    return {
        name: SimpleNamespace(
            role=draw(st.sampled_from([None, None, "coder", "orchestrator", "Orchestrator"])),
            reports_to=draw(st.sampled_from([None, *NAMES[:place]])),
            orchestrates=draw(st.none() | st.none() | st.lists(st.sampled_from([*NAMES, "gone"]))),
        )
        for place, name in enumerate(NAMES)
    }


@given(charts(), names, names)
def test_one_orchestrates_another_exactly_as_the_rules_say(chart, name, target):
    seat, above = chart[name], target
    while above not in (None, name):
        above = chart[above].reports_to
    if seat.orchestrates is not None:
        expected = target in (name, *seat.orchestrates)
    else:
        expected = above == name or seat.role in ("orchestrator", "Orchestrator")
    assert (target in orchestrated(chart, name)) == expected
    assert orchestrated(chart, name) <= set(NAMES)


@given(charts(), names, names)
def test_an_objection_names_both_agents_the_rule_and_the_way_out(chart, name, target):
    why = objection(chart, name, target)
    assert (why is None) == (target in orchestrated(chart, name))
    if why:
        rule = "reporting lines" if chart[name].orchestrates is None else "hand-set list"
        assert all(part in why for part in (name, target, rule, "A person can"))
        # It never suggests a line that would be refused as a cycle.
        assert not (f"make {target} report" in why and target in leads_of(chart, name))


@given(st.fixed_dictionaries(dict.fromkeys(NAMES, st.none() | names)), names, names)
def test_looking_up_and_looking_down_agree_even_on_a_cycle(lines, name, other):
    chart = {each: SimpleNamespace(reports_to=lead) for each, lead in lines.items()}
    assert (name in leads_of(chart, other)) == (other in reports_of(chart, name))


@given(charts(), names)
def test_those_above_an_agent_are_those_that_orchestrate_it(chart, name):
    assert orchestrators_of(chart, name) == {each for each in chart if name in orchestrated(chart, each)} - {
        name
    }
