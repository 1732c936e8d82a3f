"""Typed results."""

import datetime
import json
import pickle
from dataclasses import dataclass
from typing import Literal

import pandas as pd
import pytest
from pydantic import BaseModel, field_validator

from tests.support.errors import refused
from tests.support.puppets import steps, submit


class Summary(BaseModel):
    total: int
    day: datetime.date

    @field_validator("total")
    @classmethod
    def is_even(cls, total):
        assert total % 2 == 0, "The total must be even"
        return total


@dataclass
class Point:
    x: float
    tags: list[str]


GOOD = {"total": 4, "day": "2026-01-31"}


def sent_back(lab, mission_id):
    return [part.text for part in lab.mission(mission_id).transcript().parts if part.kind == "user"][1:]


@pytest.mark.parametrize(
    ("output", "handed_in", "value"),
    [
        (Summary, GOOD, Summary(**GOOD)),
        (Summary, '{"total": 4, "day": "2026-01-31"}', Summary(**GOOD)),
        (list[Point], [{"x": 1, "tags": ["日本"]}], [Point(1.0, ["日本"])]),
        (Literal["yes", "no"], "no", "no"),
        (str, "42", "42"),
        (int | None, None, None),
        ({"type": "boolean"}, False, False),
    ],
)
def test_a_result_comes_back_as_the_type_asked_for(agent, output, handed_in, value):
    assert agent.run(steps(submit(handed_in)), output=output).value == value


def test_a_table_comes_back_as_a_dataframe_once_its_rows_agree(agent):
    rows = [{"city": "Oslo", "n": 1}, {"city": "Київ", "n": 2}]
    reply = agent.run(steps(submit([rows[0], {"town": "Bern"}]), submit(rows)), output=pd.DataFrame)
    pd.testing.assert_frame_equal(reply.value, pd.DataFrame(rows))
    assert "Each row needs the keys" in reply.text and "Київ</td>" in reply._repr_html_()


def test_the_types_own_validators_send_a_value_back(agent):
    reply = agent.run(
        steps(submit({"total": "many"}), submit(GOOD | {"total": 3}), submit(GOOD)), output=Summary
    )
    assert reply.value.total == 4
    assert "value.day: Field required" in reply.text and "The total must be even" in reply.text


def test_a_value_goes_back_twice_at_most_and_the_error_shows_what_came(agent):
    wrong = [submit(GOOD | {"total": total}) for total in (1, 3, 5)]
    with refused("invalid", r'(?s)must be even.*What came: {"total": 5') as error:
        agent.run(steps(*wrong, submit(GOOD)), output=Summary)
    reply = pickle.loads(pickle.dumps(error.value)).reply
    assert (reply.value["total"], reply.text.count("call result_submit again")) == (5, 2)


@pytest.mark.parametrize(
    "text", ['{"total": 4, "day": "2026-01-31"}', 'So:\n```JSON\n{"total": 4, "day": "2026-01-31"}\n```']
)
def test_an_agent_without_the_tool_answers_in_json(lab, agent, text):
    reply = agent.run(steps({"say": text}), output=Summary)
    assert (reply.value, sent_back(lab, reply.mission_id)) == (Summary(**GOOD), [])


def test_a_result_in_a_code_block_may_hold_a_code_block(agent):
    value = ["Use:\n```python\nx = 1\n```"]
    answer = f"So:\n```json\n{json.dumps(value)}\n```\nThat is all."
    assert agent.run(steps({"say": answer}), output=list[str]).value == value


def test_an_agent_that_only_talks_is_reminded_twice_within_the_turn(lab, agent):
    with refused("invalid", "What came: .Heard") as error:
        agent.run(steps({"say": "About four."}), output=Summary)
    reply = error.value.reply
    assert ["result_submit" in text for text in sent_back(lab, reply.mission_id)] == [True, True]
    assert lab.mission(reply.mission_id).info().turn == 1


def test_with_no_cell_waiting_the_schema_checks_the_value(lab, agent):
    mission = agent.spawn(steps(submit({"total": "many"}), submit(GOOD)), output=Summary)
    reply = mission.wait()
    assert reply.value == Summary(**GOOD) and "'many' is not of type 'integer'" in reply.text
    assert lab.mission(mission.id).wait().value == GOOD
    with refused("invalid", "must be even"):
        mission.send(steps(submit(GOOD | {"total": 3})), output=Summary).wait()
    assert "asked for no result" in mission.run(steps(submit(GOOD))).text


@pytest.mark.parametrize("output", ["Summary", ["a", "b"], pd.Series, Summary(**GOOD), {"type": "nothing"}])
def test_what_is_no_type_is_refused_before_a_mission_starts(lab, agent, output):
    with refused("invalid", "pydantic model|JSON Schema"):
        agent.run("Go", output=output)
    assert lab.missions.list(agent=agent.name) == []


def test_a_bare_choice_is_a_result_and_other_prose_is_not(agent):
    assert agent.run(steps({"say": "yes\n"}), output=Literal["yes", "no"]).value == "yes"
    with refused("invalid", "No result was handed in"):
        agent.run(steps({"say": "I was denied access."}), output=str)
