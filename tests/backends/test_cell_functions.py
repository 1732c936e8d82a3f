"""Data, typed results, the notebook's tools and budgets, with the real CLIs."""

import json
import subprocess
import sys
import uuid
from datetime import date

import nbformat
import pandas as pd
import pytest
from pydantic import BaseModel

from tests.backends.dialects import DIALECTS
from tests.support.errors import refused
from tests.support.kernels import kernel_beside
from tests.support.model_server import TOKENS, Call, Say
from tests.support.server import Server

pytestmark = pytest.mark.real_cli

MILLION_ROWS = """
import numpy as np
n = np.arange(1_000_000)
big = pd.DataFrame(
    {
        0: pd.Timestamp("2020-01-01") + pd.to_timedelta(n, unit="m"),
        1: pd.Categorical.from_codes(n % 3, ["north", "south", "δύση"]),
        2: np.where(n % 10 == 0, np.nan, n),
        3: np.where(n == 999_999, "最後の行", "строка"),
    },
    index=pd.MultiIndex.from_arrays([n // 1000, n % 1000], names=["shop", None]),
)
"""
EVERY_ROW = """
SELECT count(*), count("2"), sum("2"), max("0"), count(DISTINCT (shop, level_1)),
    count(*) FILTER ("1" = 'δύση'), arg_max("3", "0") FROM big
"""


class Visit(BaseModel):
    day: date
    guests: int


@pytest.fixture
def agent(bench):
    """On default settings."""
    name = bench.lab.agents.create(f"agent-{uuid.uuid4().hex[:8]}", cwd=bench.cwd, backend=bench.name).name
    return bench.lab.agent(name)


def latest(bench, agent):
    return bench.lab.mission(bench.lab.missions.list(agent=agent.name)[0].id)


def test_the_agent_reads_data_calls_a_function_and_corrects_its_result(bench, agent):
    def seats(table: int) -> str:
        """How many sit at a table."""
        return f"SEATS_{table * 2}"

    bench.model.script(
        *bench.tool_steps("data_query", sql="SELECT 'SUM_' || sum(v) FROM t"),
        *bench.tool_steps("seats", table=4),
        *bench.tool_steps("result_submit", value={"day": "soon", "guests": 8}),
        Call("result_submit", {"value": {"day": "2026-12-31", "guests": 8}}),
        Say("Handed in."),
    )
    reply = agent.run("Plan it.", data={"t": pd.DataFrame({"v": [1, 2]})}, output=Visit, tools=[seats])
    assert reply.value == Visit(day=date(2026, 12, 31), guests=8)
    heard = bench.model.requests[-1].text
    wanted = ["SUM_3", "SEATS_8", "How many sit at a table.", "value.day: Input should be a valid date"]
    assert [each for each in wanted if each not in heard] == []


@pytest.mark.only("claude")
def test_a_result_that_stays_wrong_raises_and_shows_what_came(bench, agent):
    bench.model.script(
        *[Call("result_submit", {"value": {"guests": f"WRONG_{n}"}}) for n in range(3)], Say("I give up.")
    )
    with refused("invalid", '(?s)value.day: Field required.*What came: {"guests": "WRONG_2"}'):
        agent.run("Plan it.", output=Visit)
    assert len(bench.model.requests) == 4


@pytest.mark.only("claude")
def test_a_blocked_cell_serves_a_million_rows_its_functions_and_its_variables(bench, agent):
    tools = """
loop, threshold = asyncio.get_running_loop(), "THRESHOLD_7"
def lookup(sku: str): return f"PRICE_OF_{sku}"
async def fetch():
    await asyncio.sleep(0.01)
    return f"OWN_LOOP_{asyncio.get_running_loop() is loop}"
"""
    bench.model.script(
        Call("data_query", {"sql": EVERY_ROW}),
        Call("lookup", {"sku": "KETTLE"}),
        Call("fetch"),
        Call("kernel_inspect", {"name": "threshold"}),
        Say("All read."),
    )
    run = (
        f"lab.agent({agent.name!r}).run('Go.', data={{'big': big}}, tools=[lookup, fetch], kernel=True).text"
    )
    with kernel_beside(bench.server) as kernel:
        *_, shown, first, second, third = kernel.run_all(
            MILLION_ROWS, tools, run, "1 + 1", "await fetch()", "3 + 3"
        )
    assert shown.endswith("'All read.'") and (first, second, third) == ("2", "'OWN_LOOP_True'", "6")

    mission = latest(bench, agent)
    query, *others = bench.calls(mission)
    assert json.loads(query.output)["rows"] == [
        [1_000_000, 900_000, 450_000_000_000, "2021-11-25T10:39:00", 1_000_000, 333_333, "最後の行"]
    ]
    assert [each.output for each in others] == ["PRICE_OF_KETTLE", "OWN_LOOP_True", "THRESHOLD_7"]
    [sent] = bench.parts(mission, "user")
    assert len(sent.appendix) < 1000 and bench.parts(mission, "request") == []


@pytest.mark.only("claude", "opencode")
def test_a_budget_in_tokens_stops_a_turn_that_goes_on_and_on(bench, agent):
    bench.model.script(*[Call("agent_get", {"name": f"nobody-{n}"}) for n in range(30)])
    with refused("quota", "budget of mission"):
        agent.run("Loop.", budget={"tokens": 2 * TOKENS.input})
    assert 2 <= len(bench.model.requests) <= 6


@pytest.mark.only("claude")
def test_a_budget_in_money_stops_a_turn_that_goes_on_and_on(bench, agent):
    bench.model.script(Say("One call."))
    price = agent.run("Once.").cost_usd
    bench.model.script(*[Call("agent_get", {"name": f"nobody-{n}"}) for n in range(30)])
    with refused("quota", "USD"):
        agent.run("Loop.", budget={"usd": 2.5 * price})
    assert 3 <= len(bench.model.requests) <= 6


@pytest.mark.only("claude")
def test_a_cached_notebook_runs_twice_through_nbconvert_and_asks_the_model_once(backend, model, tmp_path):
    place = Server(tmp_path)
    place.env |= DIALECTS[backend].environment(model.url, place.user_home)
    cells = [
        "import pandas as pd, timon_lab\nlab = timon_lab.connect()\n"
        "lab.agents.create('a', cwd='.', backend='claude', exist_ok=True)\nagent = lab.agent('a')\n"
        "df = pd.DataFrame({'text': ['good']})\ndef rate(): return 2",
        "reply = agent.run('Count.', data={'df': df}, output=int, tools=[rate], cache=True)",
        "more = lab.mission(reply.mission_id).run('And?', cache=True)",
        "rows = agent.map(df, 'Judge {text}', output=bool, cache=True)",
        "print(reply.value, more.text, rows.value.tolist(), rows.mission_id[0])",
    ]
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), place.root / "n.ipynb"
    )

    def execute(*script):
        model.script(*script)
        command = [sys.executable, "-m", "nbconvert", "--execute", "--to=notebook", "--stdout", "n.ipynb"]
        return nbformat.reads(subprocess.check_output(command, cwd=place.root, env=place.env), 4).cells

    try:
        submitted = [[Call("result_submit", {"value": value}), Say("Done.")] for value in (41, True)]
        first = execute(*submitted[0], Say("More."), *submitted[1])
        assert len(model.requests) == 5 and place.cli("daemon", "stop").returncode == 0
        second = execute()
    finally:
        place.cli("daemon", "stop")
    assert model.requests == [] and "no model was called" in second[1].outputs[0].data["text/html"]
    assert first[-1].outputs[0].text == second[-1].outputs[0].text
    assert second[-1].outputs[0].text.startswith("41 More. [True]")
