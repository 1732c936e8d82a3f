import json

import pytest
from nbformat.v4 import new_code_cell, new_output

from tests.daemon.notebooks.desk import PIXEL, sources, tool, write_notebook
from tests.support.errors import refused
from tests.support.puppets import said, steps
from tests.support.server import until
from timon_lab.daemon.notebooks.briefing import code_blocks


@pytest.fixture
def ask(lab, path):
    """Asks about the second cell, and returns the answer and the open proposals."""

    def ask(agent, *script):
        asked = lab.notebooks.ask(path, "show", agent.name, steps(*script))
        text = lab.mission(asked.mission_id).wait(timeout=60).text
        [now] = lab.notebooks.consultations(path)
        return text, [each for each in now.proposals if each.status == "open"]

    return ask


@pytest.mark.parametrize("mode", ["plan", "ask", "accept-edits", "bypass"])
def test_a_change_waits_for_a_person_in_every_mode(lab, new_agent, ask, path, mode):
    script = [tool("edit", path, cell="show", source=each) for each in ("first try", "units")]
    text, [proposal] = ask(new_agent(permission_mode=mode), *script, tool("run", path, cell="show"))
    assert "waits for the user" in text
    assert sources(path) == ["units = 120", "print(units)"]

    lab.notebooks.accept(proposal.id)
    assert sources(path) == ["units = 120", "units"]
    with refused("conflict", "already accepted"):
        lab.notebooks.reject(proposal.id)


def test_the_agent_gets_the_cell_its_pictures_and_what_became_of_its_changes(lab, agent, ask, path):
    error = new_output("error", ename="KeyError", evalue="", traceback=["KeyError: 'month'"])
    plot = new_output("display_data", {"image/png": PIXEL})
    write_notebook(path, show=new_code_cell("plot(sales)", outputs=[plot, error]))
    _, [proposal] = ask(agent, tool("delete", path, cell="show"))
    lab.notebooks.reject(proposal.id)

    blocks = json.loads(ask(agent, {"report": "blocks"})[0])
    for fact in (str(path), "plot(sales)", "KeyError: 'month'", "cell show is rejected"):
        assert fact in blocks[0]["text"]
    assert blocks[1]["data"] == PIXEL
    assert len(lab.missions.list(agent=agent.name)) == 1 and sources(path) == ["plot(sales)"]


def test_a_cell_edited_meanwhile_is_replaced_only_by_who_has_seen_it(lab, agent, ask, path):
    ask(agent, {"say": "Try:\n\n```python\nunits\n```"})
    [proposal] = until(lambda: lab.notebooks.consultations(path)[0].proposals, "the answer's code")
    assert proposal.from_text
    write_notebook(path, show="print(units, 2)")
    with refused("conflict", "changed since"):
        lab.notebooks.accept(proposal.id)
    lab.notebooks.accept(proposal.id, old_source="print(units, 2)", new_source="units, 2")
    assert sources(path) == ["units, 2"]


def test_proposed_cells_keep_their_order_whichever_is_accepted_first(lab, agent, ask, path):
    _, [first] = ask(agent, tool("insert", path, source="a", after="load"))
    script = [
        tool("insert", path, source="b", after=first.cell),
        tool("edit", path, cell=first.cell, source="A"),
    ]
    _, proposals = ask(agent, *script)
    for proposal in reversed(proposals):
        lab.notebooks.accept(proposal.id)
    assert sources(path) == ["units = 120", "A", "b", "print(units)"]


def test_a_consultation_follows_its_notebook_to_a_new_name(lab, agent, ask, path):
    ask(agent, tool("insert", path, source="a"))
    mission = lab.mission(lab.notebooks.consultations(path)[0].mission_id)
    moved = path.rename(path.with_name("moved.ipynb"))
    assert lab.notebooks.consultations(write_notebook(path.with_name("other.ipynb"), x="1")) == []
    assert "proposed" in mission.send(steps(tool("edit", moved, cell="show", source="b"))).wait().text
    assert f"is now {moved}" in mission.send(steps(tool("insert", path, source="c"))).wait().text

    for proposal in lab.notebooks.consultations(moved.rename(path))[0].proposals:
        lab.notebooks.accept(proposal.id)
    assert sources(path) == ["units = 120", "b", "a"]


def test_dismissing_stops_the_agent_and_drops_its_proposals(lab, agent, path):
    script = steps(tool("edit", path, cell="show", source="units"), {"hold": "cancel"})
    mission = lab.mission(lab.notebooks.ask(path, "show", agent.name, script).mission_id)
    said(lab, mission, "proposed")
    [proposal] = lab.notebooks.consultations(path)[0].proposals
    lab.notebooks.dismiss(mission.id)
    assert (mission.state, lab.notebooks.consultations(path)) == ("interrupted", [])
    with refused("not_found", "dismissed"):
        lab.notebooks.accept(proposal.id)


@pytest.mark.parametrize(
    ("answer", "blocks"),
    [
        ("```py\na\n```\nprints\n```\n1\n```", ["a"]),
        ("1. Do:\n   ```\n   if a:\n       b\n   ```", ["if a:\n    b"]),
        ("```sh\npip install pandas\n```", []),
    ],
)
def test_only_code_in_the_cells_language_is_taken_from_an_answer(answer, blocks):
    assert code_blocks(answer, "python") == blocks
