from hypothesis import given
from hypothesis import strategies as st

from timon_lab.daemon.skills.scopes import Place, places_of, resolve, ruling_on

SKILLS = ["a", "b", "c"]
NARROWNESS = {"all": 0, "project": 1, "role": 2, "agent": 3}
# The same names serve for every scope, so that a mix-up of scopes shows.
names = st.sampled_from(["x", "y"])
places = st.just(Place("all")) | st.builds(Place, st.sampled_from(["project", "role", "agent"]), names)
modes = st.sampled_from(["catalogue", "import", "exclude"])
attachments = st.dictionaries(places, st.dictionaries(st.sampled_from(SKILLS), modes))
agents = st.tuples(st.none() | names, st.none() | names, names)


def reaching(attached, agent, skill):
    targets = dict(zip(NARROWNESS, ("", *agent), strict=True))
    found = [place for place in attached if targets[place.scope] == place.target and skill in attached[place]]
    return sorted(found, key=lambda place: NARROWNESS[place.scope])


@given(attachments, agents)
def test_the_narrowest_attachment_that_reaches_the_agent_decides(attached, agent):
    rulings = resolve(attached, places_of(*agent))
    for skill in SKILLS:
        found = reaching(attached, agent, skill)
        wanted = (found[-1], attached[found[-1]][skill]) if found else None
        assert rulings.get(skill) == ruling_on(skill, attached, places_of(*agent)) == wanted


@given(attachments, agents)
def test_removing_the_deciding_attachment_uncovers_the_next_wider_one_and_nothing_else(attached, agent):
    before = resolve(attached, places_of(*agent))
    for skill, (place, _) in before.items():
        rest = {key: mode for key, mode in attached[place].items() if key != skill}
        after = resolve({**attached, place: rest}, places_of(*agent))
        uncovered = [after.pop(skill).place] if skill in after else []
        assert uncovered == reaching(attached, agent, skill)[-2:-1]
        assert after == {key: ruling for key, ruling in before.items() if key != skill}


@given(attachments, agents)
def test_neither_the_order_of_attaching_nor_letter_case_changes_the_result_or_its_order(attached, agent):
    backwards = {place: dict(reversed(modes.items())) for place, modes in reversed(attached.items())}
    shouted = [name and name.upper() for name in agent]
    assert list(resolve(backwards, places_of(*shouted)).items()) == list(
        resolve(attached, places_of(*agent)).items()
    )
