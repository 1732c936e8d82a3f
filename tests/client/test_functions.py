"""A caller's functions as an agent's tools. `tests/notebook` has them in a kernel."""

import asyncio
import datetime
import json
import subprocess
import sys
import threading
from functools import partial

import pandas as pd
import pytest

import timon_lab
from tests.support.errors import refused
from tests.support.puppets import call, steps


def price(sku: str, on: datetime.date, /, quantity: int = 1, *rest, schema: tuple = ()):
    """Look up a price."""
    return {"sku": sku, "weekday": on.isoweekday(), "total": 2.5 * quantity, "thread": threading.get_ident()}


def test_a_function_is_listed_and_called_with_typed_arguments_on_the_callers_thread(agent):
    listing = agent.run(steps(call("function_list")), tools=[price]).text
    [listed] = json.loads(listing)["items"]
    assert (listed["description"], listed["parameters"]["required"]) == ("Look up a price.", ["sku", "on"])
    reply = agent.run(steps(call("price", sku="k", on="2026-12-25", quantity="2")), tools=[price])
    assert json.loads(reply.text) == {"sku": "k", "weekday": 5, "total": 5, "thread": threading.get_ident()}


def test_what_goes_wrong_in_a_call_goes_back_to_the_agent(agent):
    script = steps(call("price", sku="k", when=1), call("divide", by=0), call("leave"), call("rows"))
    tools = {
        "price": price,
        "divide": lambda by: 1 / by,
        "leave": partial(sys.exit, 3),
        "rows": lambda: pd.Series(range(999)),
    }
    said = agent.run(script, tools=tools).text
    wanted = [
        "on: Field required",
        "when: Extra inputs",
        "ZeroDivisionError",
        "SystemExit",
        "999 rows in all",
    ]
    assert [each for each in wanted if each not in said] == [] and "timon_lab/client" not in said


def test_a_function_lasts_for_its_call_and_obeys_denied_tools(lab, agent, new_agent):
    calls, script = [], steps(call("note", text="x"))
    tools = {"note": lambda text: calls.append(text)}
    mission = lab.mission(agent.run(script, tools=tools).mission_id)
    assert "There is no tool 'note'" in mission.run(script).text
    assert "There is no tool 'note'" in new_agent(denied_tools=["note"]).run(script, tools=tools).text
    assert calls == ["x"]


def test_the_async_client_awaits_a_tool_on_its_own_loop(server, agent):
    async def scenario():
        loop = asyncio.get_running_loop()

        async def same_loop():
            return asyncio.get_running_loop() is loop

        handle = timon_lab.connect_async(server.home).agent(agent.name)
        return (await handle.run(steps(call("same_loop")), tools=[same_loop])).text

    assert asyncio.run(scenario()) == "true"


def test_an_agent_is_told_when_the_caller_has_died(server, lab, agent):
    code = "import os, sys, timon_lab; "
    code += "timon_lab.connect().agent(sys.argv[1]).run(sys.argv[2], tools={'die': lambda: os._exit(7)})"
    assert (
        subprocess.run(
            [sys.executable, "-c", code, agent.name, steps(call("die"))], env=server.env
        ).returncode
        == 7
    )
    [mission] = lab.missions.list(agent=agent.name)
    assert "no longer waiting" in lab.mission(mission.id).wait().text


def needs_a_frame(rows: pd.DataFrame): ...


def whoami(): ...


@pytest.mark.parametrize(
    ("tools", "hint"),
    [
        (price, "in a list"),
        ([lambda: 1], "cannot name a tool"),
        ([needs_a_frame], "arguments that JSON can carry"),
        ([whoami], "Rename your function"),
        ([price, price], "Rename your function"),
        ([3], "Pass f, not f"),
    ],
)
def test_what_cannot_be_a_tool_is_refused_with_the_fix(agent, tools, hint):
    with refused("invalid", hint):
        agent.run("Go", tools=tools)


def test_a_cancelled_task_in_a_tool_is_the_agents_problem_and_any_argument_name_works(agent):
    async def give_up():
        raise asyncio.CancelledError

    def double(größe: int):
        return 2 * größe

    said = agent.run(steps(call("give_up"), call("double", argument_1=21)), tools=[give_up, double]).text
    assert "CancelledError" in said and said.endswith("42")
