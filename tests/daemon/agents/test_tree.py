from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from timon_lab.cli.organisation import show_tree
from timon_lab.daemon.agents.tree import tree
from timon_lab.model.agents import Agent
from timon_lab.model.organisation import Pole, Project, Team

START = datetime(2025, 1, 1, tzinfo=UTC)
NAMES = ["ann", "bob", "cyd", "dee", "eve", "fay"]


def agent(name, age=0, **settings):
    own = {"cwd": "/", "backend": "demo", "folder": "/", "owner": "user"}
    return Agent(id=name.upper(), name=name, created_at=START - timedelta(age), **own, **settings)


def project(name, **pinned):
    return Project(name=name, folder="/", pinned=pinned, owner="user", created_at=START)


def pole(name, lead=None, projects=()):
    return Pole(id=name.upper(), name=name, colour="#000", lead=lead, projects=projects)


@st.composite
def organisations(draw):
    agents = [
        agent(
            name,
            age=draw(st.integers(0, 3)),
            role=draw(st.sampled_from([None, "coder", "Orchestrator"])),
            project=draw(st.sampled_from([None, "shop", "SHOP", "label"])),
            reports_to=draw(st.sampled_from([None, *NAMES[:place]])),
        )
        for place, name in enumerate(NAMES)
    ]
    ids = st.sampled_from([*map(str.upper, NAMES), "GONE"])
    poles = [pole("north", draw(st.none() | ids), ["shop", "gone"]), pole("south", draw(st.none() | ids))]
    return agents, [project("Shop", orchestrator=draw(ids)), project("empty")], poles, []


@given(organisations())
@settings(max_examples=100)
def test_each_agent_is_shown_once_in_its_own_project_right_after_what_holds_it(organisation):
    agents, nodes = {each.name: each for each in organisation[0]}, tree(*organisation)
    assert sorted(node.name for node in nodes if node.kind == "agent") == NAMES
    path = []
    for node in nodes:
        del path[node.depth :]
        assert (len(path), node.parent_id) == (node.depth, path[-1].id if path else None)
        if node.kind == "agent":
            holders = [each for each in path if each.kind == "project"]
            if own := agents[node.name].project:
                assert [each.name.lower() for each in holders] == [own.lower()]
            if path and path[-1].kind == "agent":
                assert path[-1].name in (node.reports_to, *(each.lead for each in holders))
        path.append(node)


def test_the_terminal_draws_the_tree_and_spells_out_the_lines_that_it_does_not_show(capsys):
    agents = [
        agent("boss", role="orchestrator", main=True),
        agent("chief", reports_to="boss"),
        agent("old", age=9, role="orchestrator", project="shop", reports_to="boss"),
        agent("pinned", project="Shop"),
        agent("helper", reports_to="old"),
        agent("writer", role="coder", project="blog", reports_to="old"),
        agent("alone"),
    ]
    poles = [pole("retail", "CHIEF", ["shop"]), pole("spare", "GONE")]
    teams = [Team(id="T", name="night", agents=["HELPER", "GONE"])]
    show_tree(
        [each.model_dump() for each in tree(agents, [project("Shop", orchestrator="PINNED")], poles, teams)]
    )
    assert capsys.readouterr().out.splitlines() == [
        "boss  (main)",
        "retail  (pole, led by chief)",
        "├─ chief  (reports to boss)",
        "└─ Shop  (project)",
        "   └─ pinned",
        "      └─ old  (orchestrator, reports to boss)",
        "         └─ helper  (team night)",
        "spare  (pole)",
        "blog  (project)",
        "└─ writer  (coder, reports to old)",
        "alone",
    ]
