import uuid
from datetime import date

import pandas
import pytest
from pydantic import BaseModel, Field

from timon_lab.daemon.backends.demo.scenes import NOTES_FILE, SCENES


class Order(BaseModel):
    share: float = Field(gt=0, le=1)
    parts: list["Order"]


@pytest.fixture
def demo(lab, tmp_path):
    name = f"demo-{uuid.uuid4().hex[:8]}"
    lab.agents.create(name, cwd=tmp_path, backend="demo", prompt="Show me around.")
    yield lab.agent(name)
    lab.missions.stop_all()


def answer(lab, mission, choice):
    [card] = mission.requests(timeout=50)
    lab.requests.answer(card.id, choice)
    return card


def test_it_says_that_it_has_no_model_and_lists_its_keywords(demo):
    text = demo.run("Hello.").text
    assert "no model" in text
    assert all(f"**{keyword}**" in text for keyword in SCENES)


def test_it_writes_only_if_allowed(lab, demo, tmp_path):
    mission = demo.spawn("write")
    answer(lab, mission, "deny")
    mission.wait()
    assert not (tmp_path / NOTES_FILE).exists()

    card = answer(lab, mission.send("write"), "allow")
    mission.wait()
    assert (tmp_path / NOTES_FILE).read_text() == card.call.changes[0].new_text


def test_it_calls_timons_tools_and_hears_an_answer(lab, demo):
    mission = demo.spawn("agents, then ask")
    answer(lab, mission, "Scatter")
    text = mission.wait().text
    assert demo.name in text
    assert "Scatter" in text


def test_it_remembers_the_conversation_after_a_kill(demo):
    mission = demo.spawn("think")
    mission.wait()
    mission.kill()
    assert mission.send("history").wait().text.endswith("1. think")


def test_it_runs_a_cell_and_repairs_a_misspelt_name(lab, demo, tmp_path):
    mission = demo.spawn("notebook")
    for _ in ("insert", "run"):
        answer(lab, mission, "allow")
    assert "450" in mission.wait().text

    path = tmp_path / "timon-demo.ipynb"
    cell = lab.notebooks.insert(path, "units = 1\nprint(unit)").cell
    lab.notebooks.run(path, cell)
    lab.mission(lab.notebooks.ask(path, cell, demo.name).mission_id).wait()
    [proposal] = lab.notebooks.consultations(path)[0].proposals
    assert proposal.new_source == "units = 1\nprint(units)"


@pytest.mark.parametrize(
    "output", [Order, list[Order], dict[str, float], tuple[bool, date], pandas.DataFrame]
)
def test_it_makes_up_a_result_of_any_shape_and_says_so(demo, output):
    assert "made up a result" in demo.run("Write and run anything", output=output).text
